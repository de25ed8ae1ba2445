/* Compiles only if the layouts that the core assumes are those of CPython's private headers. */
#define Py_BUILD_CORE_MODULE
#include "cpython/messages.h"

#if TW_INTERNALS
#include "internal/pycore_long.h"

#define HOLDS(truth) _Static_assert(truth, #truth)

/* The interpreter takes each small int to be the only one of its value, so no pool may make one. */
HOLDS(TW_LOWEST_SHARED_INT <= -_PY_NSMALLNEGINTS);
HOLDS(TW_LOWEST_SHARED_INT + TW_SHARED_INTS >= _PY_NSMALLPOSINTS);
HOLDS(sizeof(PyLongObject) == TW_INT_BYTES + sizeof(digit) && PyLong_SHIFT == 30);
HOLDS(offsetof(PyBytesObject, ob_sval) == sizeof(PyVarObject) + sizeof(Py_hash_t));
#if PY_VERSION_HEX >= 0x030C0000
HOLDS(SIGN_MASK == 3 && SIGN_ZERO == 1 && SIGN_NEGATIVE == 2 && NON_SIZE_BITS == 3);
#endif

#if TW_GENERATIONS
#include "internal/pycore_gc.h"
#include "internal/pycore_interp.h"

HOLDS(sizeof(tw_link) == sizeof(PyGC_Head));
HOLDS(offsetof(tw_link, previous) == offsetof(PyGC_Head, _gc_prev));
HOLDS(TW_LINK_FLAGS == (uintptr_t)~_PyGC_PREV_MASK);
HOLDS(sizeof((struct _gc_runtime_state *)0)->generations == 3 * sizeof(tw_generation));
#endif
#endif
