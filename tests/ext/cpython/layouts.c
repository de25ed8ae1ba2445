/* Compiles only if the layouts that the core assumes are those of CPython's private headers. */
#define Py_BUILD_CORE_MODULE
#include "dicts.h"
#include "objects.h"

#if TW_INTERNALS
#include "internal/pycore_dict.h"
#include "internal/pycore_long.h"

#define HOLDS(truth) _Static_assert(truth, #truth)
#define SAME_MEMBER(ours, theirs)                                              \
    HOLDS(offsetof(tw_dict_keys, ours) == offsetof(PyDictKeysObject, theirs)); \
    HOLDS(sizeof((tw_dict_keys *)0)->ours == sizeof((PyDictKeysObject *)0)->theirs)

SAME_MEMBER(log2_index_bytes, dk_log2_index_bytes);
SAME_MEMBER(kind, dk_kind);
SAME_MEMBER(entries, dk_nentries);
HOLDS(sizeof(tw_dict_keys) == offsetof(PyDictKeysObject, dk_indices));
HOLDS(TW_TEXT_KEYS == DICT_KEYS_UNICODE);
HOLDS(sizeof(PyDictUnicodeEntry) == 2 * sizeof(PyObject *));
HOLDS(offsetof(PyDictUnicodeEntry, me_key) == 0);

/* The interpreter takes each small int to be the only one of its value, so no pool may make one. */
HOLDS(TW_LOWEST_READY_INT <= -_PY_NSMALLNEGINTS);
HOLDS(TW_LOWEST_READY_INT + TW_READY_INTS >= _PY_NSMALLPOSINTS);
#if PY_VERSION_HEX >= 0x030C0000
HOLDS(SIGN_MASK == 3 && SIGN_ZERO == 1 && SIGN_NEGATIVE == 2 && NON_SIZE_BITS == 3);
#endif

#if PY_MINOR_VERSION != 14
#include "internal/pycore_gc.h"
#include "internal/pycore_interp.h"

HOLDS(sizeof(tw_link) == sizeof(PyGC_Head));
HOLDS(offsetof(tw_link, previous) == offsetof(PyGC_Head, _gc_prev));
HOLDS(TW_LINK_FLAGS == (uintptr_t)~_PyGC_PREV_MASK && TW_FINALIZED == _PyGC_PREV_MASK_FINALIZED);
HOLDS(sizeof((struct _gc_runtime_state *)0)->generations == 3 * sizeof(tw_generation));
#endif
#endif
