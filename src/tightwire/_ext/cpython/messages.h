/* Makes and frees messages. */
#ifndef TW_MESSAGES_H
#define TW_MESSAGES_H

#include "generations.h"
#include "numbers.h"
#include "threads.h"

TW_INLINE size_t tw_slot_count(PyTypeObject *type) {
    return ((size_t)type->tp_basicsize - sizeof(PyObject)) / sizeof(PyObject *);
}

#if TW_INTERNALS

#define TW_POOLED_SLOTS 32 /* larger messages are not pooled */

/* A class has this if, and only if, its instances start in the oldest generation. */
static int tw_traverse_message(PyObject *self, visitproc visit, void *arg) {
    PyTypeObject *own = Py_TYPE(self);
    /* A subclass's ordinary function has visited all that the subclass added. */
    while (own->tp_traverse != tw_traverse_message) own = own->tp_base;
    PyObject **slots = tw_slot(self, sizeof(PyObject));
    for (size_t i = 0, count = tw_slot_count(own); i < count; i++) {
        if (slots[i] && PyType_IS_GC(Py_TYPE(slots[i]))) Py_VISIT(slots[i]);
    }
    Py_VISIT(Py_TYPE(self));
    return 0;
}

/* Freeing a long chain of messages would overflow the C stack, so deep links wait their turn. */
TW_APART void tw_release_nested(PyObject *object) {
    static int depth;
    static PyObject **waiting;
    static size_t count, capacity;
    if (depth >= 32) {
        if (count == capacity) {
            PyObject **grown = PyMem_Realloc(waiting, (2 * capacity + 16) * sizeof *waiting);
            if (grown) waiting = grown, capacity = 2 * capacity + 16;
        }
        if (count < capacity) {
            waiting[count++] = object;
            return;
        }
    }
    depth++;
    Py_DECREF(object);
    while (depth == 1 && count) {
        object = waiting[--count];
        Py_DECREF(object);
    }
    depth--;
}

/* A count of 1 is read only through a reference that a slot owns. From 3.14 the interpreter's
 * stack holds uncounted references, but each borrows from a counted one. */
TW_INLINE void tw_release(PyObject *object) {
    if (Py_REFCNT(object) != 1) {
        Py_DECREF(object);
    } else if (PyFloat_CheckExact(object)) {
        tw_free(&tw_floats, object, sizeof(PyFloatObject));
    } else if (PyLong_CheckExact(object) && (size_t)(TW_SIGNED_SIZE(object) + 1) <= 2) {
        tw_free(&tw_ints, object, TW_INT_BYTES);
    } else if (PyUnicode_CheckExact(object)) {
        Py_DECREF(object);
    } else {
        tw_release_nested(object);
    }
}

TW_INLINE int tw_starts_old(PyTypeObject *type) {
    return TW_GENERATIONS && type->tp_traverse == tw_traverse_message;
}

TW_INLINE tw_pool *tw_message_pool(PyTypeObject *type) {
    static tw_pool pools[TW_POOLED_SLOTS + 1];
    return tw_slot_count(type) <= TW_POOLED_SLOTS ? &pools[tw_slot_count(type)] : NULL;
}

/* The destructor of a message class whose instances hold nothing but their fields. */
TW_APART void tw_free_message(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self), *own = type;
    if (tw_unlikely(type->tp_dealloc != tw_free_message)) {
        /* A subclass's ordinary destructor has dealt with all that the subclass added. */
        while (own->tp_dealloc != tw_free_message) own = own->tp_base;
    } else if (tw_unlikely(type->tp_finalize) && PyObject_CallFinalizerFromDealloc(self) < 0) {
        return;
    }
    int is_old = tw_starts_old(type);
    is_old ? tw_leave_generation(self) : PyObject_GC_UnTrack(self);
    PyObject **slots = tw_slot(self, sizeof(PyObject));
    for (size_t i = 0, count = tw_slot_count(own); i < count; i++) {
        if (tw_likely(slots[i])) tw_release(slots[i]);
    }
    if (is_old) {
        tw_free(tw_message_pool(type), tw_link_of(self),
                sizeof(tw_link) + (size_t)type->tp_basicsize);
    } else {
        type->tp_free(self);
    }
    Py_DECREF(type);
}

/* A message whose every slot must be set, to NULL at least, before it is shown or freed. */
TW_INLINE PyObject *tw_blank_message(PyTypeObject *type) {
    if (tw_unlikely(!tw_starts_old(type))) return type->tp_alloc(type, 0);
    tw_link *link = tw_allocate(tw_message_pool(type), sizeof *link + (size_t)type->tp_basicsize);
    if (tw_unlikely(!link)) return NULL;
    *link = (tw_link){0};
    return tw_as_object(link + 1, (PyTypeObject *)Py_NewRef(type));
}

TW_INLINE void tw_show_message(PyObject *self) {
    if (tw_likely(tw_starts_old(Py_TYPE(self)))) tw_join_oldest(self);
}

#else

#define tw_blank_message(type) (type)->tp_alloc(type, 0)
#define tw_show_message(self) ((void)(self))

#endif

/* A message with every slot NULL. */
TW_INLINE PyObject *tw_new_message(PyTypeObject *type) {
    PyObject *self = tw_blank_message(type);
    if (tw_unlikely(!self)) return NULL;
    memset(tw_slot(self, sizeof(PyObject)), 0, tw_slot_count(type) * sizeof(PyObject *));
    tw_show_message(self);
    return self;
}

/* An abstract class takes the ordinary way, where Python refuses it. */
TW_INLINE int tw_same_construction(PyTypeObject *type, PyTypeObject *base) {
    return type->tp_new == base->tp_new && type->tp_init == base->tp_init &&
           !PyType_HasFeature(type, Py_TPFLAGS_IS_ABSTRACT);
}

/* Gives a new subclass of `base` the fast constructor and destructor. */
static void tw_adopt_class(PyTypeObject *type, PyTypeObject *base, vectorcallfunc construct,
                           size_t fields, int may_cycle) {
    /* A class that lists a mixin first inherits object's, and Python then forbids the base's. */
    if (type->tp_new == PyBaseObject_Type.tp_new) type->tp_new = base->tp_new;
    type->tp_vectorcall = construct;
#if TW_INTERNALS
    /* Before 3.12, a metaclass that is written in Python does not inherit this. */
    PyTypeObject *meta = Py_TYPE(type);
    if (meta->tp_call == PyType_Type.tp_call) {
        meta->tp_vectorcall_offset = offsetof(PyTypeObject, tp_vectorcall);
        meta->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    }
    if (type->tp_dictoffset || type->tp_weaklistoffset || tw_slot_count(type) != fields) return;
    type->tp_dealloc = tw_free_message;
    if (!may_cycle) type->tp_traverse = tw_traverse_message;
#else
    (void)fields, (void)may_cycle;
#endif
}

#endif
