/* Puts new messages and their lists straight into the collector's oldest generation.
 *
 * A message of numbers and text is in a cycle only if it is given a value that it cannot send.
 * Going over each in two young collections would cost as much as decoding it. A full collection
 * still sees it like any other object. */
#ifndef TW_GENERATIONS_H
#define TW_GENERATIONS_H

#include "interpreter.h"

/* Some 3.14 releases collect in increments, and have no oldest generation. */
#define TW_GENERATIONS (TW_INTERNALS && PY_MINOR_VERSION != 14)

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

static tw_link *tw_oldest;

TW_INLINE tw_link *tw_link_of(PyObject *object) { return (tw_link *)object - 1; }

static int tw_find_oldest_generation(void) {
    if (!TW_GENERATIONS) return 0;
    PyObject *newest = PyList_New(0);
    if (!newest) return -1;
    /* The last object of the youngest generation leads to its head, and the other two follow. */
    tw_oldest = &((tw_generation *)tw_link_of(newest)->next)[2].head;
    Py_DECREF(newest);
    return 0;
}

TW_INLINE void tw_join_oldest(PyObject *object) {
    tw_link *link = tw_link_of(object), *last = (tw_link *)tw_oldest->previous;
    link->next = tw_oldest;
    link->previous = (uintptr_t)last;
    last->next = link;
    tw_oldest->previous = (uintptr_t)link;
}

TW_INLINE void tw_leave_generation(PyObject *object) {
    tw_link *link = tw_link_of(object), *next = link->next;
    if (tw_unlikely(!next)) return;
    tw_link *previous = (tw_link *)(link->previous & ~TW_LINK_FLAGS);
    previous->next = next;
    next->previous = (next->previous & TW_LINK_FLAGS) | (uintptr_t)previous;
}

/* For a list that has just been made. */
TW_INLINE void tw_make_old(PyObject *object) {
    if (TW_GENERATIONS) tw_leave_generation(object), tw_join_oldest(object);
}

#endif
