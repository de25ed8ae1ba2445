/* Makes lists and tuples.
 *
 * The collector hands any container to heap profilers, and Python crashes on one with empty slots.
 * So a list is only as long as what it holds so far, and a tuple is hidden until it is full. */
#ifndef TW_CONTAINERS_H
#define TW_CONTAINERS_H

#include "interpreter.h"

TW_INLINE PyObject *tw_new_list(Py_ssize_t room) {
    PyListObject *list = (PyListObject *)PyList_New(0);
    /* Without the room, it grows as usual. */
    if (TW_INTERNALS && room && list && (list->ob_item = PyMem_New(PyObject *, room)))
        list->allocated = room;
    return (PyObject *)list;
}

/* Takes the caller's reference, even if it fails. */
TW_INLINE int tw_give_item(PyObject *list, PyObject *item) {
    Py_ssize_t size = PyList_GET_SIZE(list);
    if (!TW_INTERNALS || tw_unlikely(size == ((PyListObject *)list)->allocated)) {
        int status = PyList_Append(list, item);
        Py_DECREF(item);
        return status;
    }
    ((PyListObject *)list)->ob_item[size] = item;
    Py_SET_SIZE(list, size + 1);
    return 0;
}

TW_INLINE int tw_add_item(PyObject *list, PyObject *item) {
    return tw_give_item(list, Py_NewRef(item));
}

TW_INLINE PyObject *tw_new_tuple(Py_ssize_t count) {
    PyObject *tuple = PyTuple_New(count);
    if (tw_likely(tuple && count)) PyObject_GC_UnTrack(tuple);
    return tuple;
}

/* One that holds no container stays hidden, as the collector itself would soon make it. */
TW_INLINE void tw_show_tuple(PyObject *tuple) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++) {
        if (PyType_IS_GC(Py_TYPE(PyTuple_GET_ITEM(tuple, i)))) {
            PyObject_GC_Track(tuple);
            return;
        }
    }
}

#endif
