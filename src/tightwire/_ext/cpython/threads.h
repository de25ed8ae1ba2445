/* Reading what another thread may be changing. With the GIL, none of this costs anything. */
#ifndef TW_THREADS_H
#define TW_THREADS_H

#include "interpreter.h"

/* The slot at a byte offset in a message or a tuple, for whoever is still making it. */
TW_INLINE PyObject **tw_slot(PyObject *holder, Py_ssize_t offset) {
    return (PyObject **)((char *)holder + offset);
}

#if TW_THREADED
#include <stdatomic.h>

/* For a pointer that is set once, after all that it leads to. */
#define tw_published(at) atomic_load_explicit((void *_Atomic *)(at), memory_order_acquire)
#define tw_publish(at, value) \
    atomic_store_explicit((void *_Atomic *)(at), value, memory_order_release)
/* Gives the count from before. */
#define tw_count(at, change) atomic_fetch_add((_Atomic size_t *)(at), (size_t)(change))

/* A slot's value, or NULL if it is empty. It stays alive until `tw_let_go`. */
TW_INLINE PyObject *tw_field(PyObject *holder, Py_ssize_t offset) {
    PyMemberDef member = {"", Py_T_OBJECT_EX, offset, 0, NULL};
    PyObject *value = PyMember_GetOne((const char *)holder, &member);
    if (tw_unlikely(!value)) PyErr_Clear();
    return value;
}

/* A list, tuple or dict whose contents no other thread can change, until `tw_let_go`. */
TW_INLINE PyObject *tw_hold(PyObject *items) {
    if (PyTuple_Check(items)) return Py_NewRef(items);
    return PyList_Check(items) ? PyList_GetSlice(items, 0, PY_SSIZE_T_MAX) : PyDict_Copy(items);
}

#define tw_let_go Py_XDECREF

/* For what lives as long as its module anyway, so that threads do not fight over its count. */
TW_INLINE void tw_make_immortal(PyObject *object) {
    if (_Py_IsOwnedByCurrentThread(object)) Py_SET_REFCNT(object, (Py_ssize_t)UINT32_MAX + 1);
}

#else

#define tw_published(at) ((void *)*(at))
#define tw_publish(at, value) (*(at) = (value))
#define tw_count(at, change) ((*(at) += (size_t)(change)) - (size_t)(change))
#define tw_field(holder, offset) (*tw_slot(holder, offset))
#define tw_hold(items) (items)
#define tw_let_go(value) ((void)(value))
#define tw_make_immortal(object) ((void)(object))

#endif

/* In a critical section on the slot's object. Gives what the slot held. */
TW_INLINE PyObject *tw_exchange(PyObject **slot, PyObject *value) {
    PyObject *old = *slot;
    tw_publish(slot, value);
    return old;
}

#endif
