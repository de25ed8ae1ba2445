/* Puts a new message straight into the collector's oldest generation.
 *
 * A message of numbers and text is in a cycle only if it is given a value that it cannot send.
 * Going over each in two young collections would cost as much as decoding it. A full collection
 * still sees it like any other object. */
#ifndef TW_GENERATIONS_H
#define TW_GENERATIONS_H

#include "interpreter.h"

#include "bits.h"

/* Some 3.14 releases collect in increments, and have no oldest generation. */
#if TW_INTERNALS && PY_MINOR_VERSION != 14

/* CPython's private PyGC_Head, which lies just before an object, and struct gc_generation. */
typedef struct tw_link {
    struct tw_link *next;
    uintptr_t previous; /* with two flags in its low bits */
} tw_link;

typedef struct {
    tw_link head;
    int threshold, count;
} tw_generation;

#define TW_LINK_FLAGS ((uintptr_t)3)
#define TW_FINALIZED ((uintptr_t)1)

static tw_link *tw_oldest;

static int tw_find_oldest_generation(void) {
    PyObject *newest = PyList_New(0);
    if (!newest) return -1;
    /* The last object of the youngest generation leads to its head, and the other two follow. */
    tw_oldest = &((tw_generation *)((tw_link *)newest - 1)->next)[2].head;
    Py_DECREF(newest);
    return 0;
}

TW_INLINE void tw_track(PyObject *object, int as_old) {
    if (tw_unlikely(!as_old)) {
        PyObject_GC_Track(object);
        return;
    }
    tw_link *link = (tw_link *)object - 1, *last = (tw_link *)tw_oldest->previous;
    link->next = tw_oldest;
    link->previous = (uintptr_t)last;
    last->next = link;
    tw_oldest->previous = (uintptr_t)link;
}

TW_INLINE void tw_untrack(PyObject *object, int as_old) {
    if (tw_unlikely(!as_old)) {
        PyObject_GC_UnTrack(object);
        return;
    }
    tw_link *link = (tw_link *)object - 1, *next = link->next;
    if (tw_unlikely(!next)) return;
    tw_link *previous = (tw_link *)(link->previous & ~TW_LINK_FLAGS);
    previous->next = next;
    next->previous = (next->previous & TW_LINK_FLAGS) | (uintptr_t)previous;
    link->next = NULL;
    link->previous &= TW_FINALIZED;
}

#else

static int tw_find_oldest_generation(void) { return 0; }
#define tw_track(object, as_old) PyObject_GC_Track(object)
#define tw_untrack(object, as_old) PyObject_GC_UnTrack(object)

#endif

#endif
