/* Says whether the core may lean on CPython's internals, or must keep to its documented C API. */
#ifndef TW_INTERPRETER_H
#define TW_INTERPRETER_H

#include <Python.h>

#include "bits/bits.h"

#ifdef Py_GIL_DISABLED
#define TW_THREADED 1
#else
#define TW_THREADED 0
#endif

/* To admit a new version, read each use of TW_INTERNALS against its source, and run the tests:
 * tests/ext/cpython/layouts.c compares the layouts with its private headers. A free-threaded build
 * lays out objects differently, and a debug build counts them.
 * -DTW_INTERNALS=0 opts out anywhere. */
#ifndef TW_INTERNALS
#if PY_VERSION_HEX < 0x03100000 && !TW_THREADED && !defined(Py_REF_DEBUG) && !defined(Py_TRACE_REFS)
#define TW_INTERNALS 1
#else
#define TW_INTERNALS 0
#endif
#endif

#endif
