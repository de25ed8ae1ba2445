/* Reads, makes and frees ints, floats and messages without calling into the interpreter.
 *
 * Decoding is bound by allocation. So a dying message leaves itself, and the ints and floats that
 * only it held, in small pools from which the next ones are made. The GIL guards the pools.
 *
 * A count of 1 is only ever read through a reference that a slot or a pool owns. From 3.14 the
 * interpreter's stack holds uncounted references, but each borrows from a counted one, so such an
 * object's count is at least 2. An argument's count would prove nothing. */
#ifndef TW_OBJECTS_H
#define TW_OBJECTS_H

#include "interpreter.h"

#include "bits.h"
#include "generations.h"

/* Pools would hide errors from a sanitizer, and skip the bookkeeping of special builds. */
#if !TW_INTERNALS || defined(TW_NO_POOLS) || defined(__SANITIZE_ADDRESS__) || \
    defined(Py_REF_DEBUG) || defined(Py_TRACE_REFS)
#define TW_POOLS 0
#else
#define TW_POOLS 1
#endif

#define TW_POOLED_NUMBERS 4096 /* of each type: 128 KiB */
#define TW_POOLED_MESSAGES 512 /* of each size */
#define TW_POOLED_SLOTS 32     /* larger messages are not pooled */
#define TW_KEPT_BYTES 255      /* nor larger results kept */
#define TW_LOWEST_READY_INT (-256)
#define TW_READY_INTS (256 + 4096)

typedef struct {
    Py_ssize_t count;
    PyObject *items[TW_POOLED_NUMBERS];
} tw_pool;

#if TW_POOLS
static tw_pool tw_floats, tw_ints;
/* Linked through `ob_type`, with every slot NULL. */
static struct {
    PyObject *first;
    Py_ssize_t count;
} tw_messages[TW_POOLED_SLOTS + 1];
#endif

static PyObject *tw_ready_ints[TW_READY_INTS];

static int tw_make_ready_ints(void) {
    for (int i = 0; i < TW_READY_INTS; i++) {
        if (!(tw_ready_ints[i] = PyLong_FromLong(i + TW_LOWEST_READY_INT))) return -1;
    }
    return 0;
}

#if TW_INTERNALS && PY_VERSION_HEX >= 0x030C0000
#define TW_TAG(o) (((PyLongObject *)(o))->long_value.lv_tag)
#define TW_DIGITS(o) (((PyLongObject *)(o))->long_value.ob_digit)
#define TW_SIGNED_SIZE(o) ((1 - (Py_ssize_t)(TW_TAG(o) & 3)) * (Py_ssize_t)(TW_TAG(o) >> 3))
#define TW_SET_ONE_DIGIT(o, negative) (TW_TAG(o) = 8 | (uintptr_t)(negative) << 1)
#elif TW_INTERNALS
#define TW_DIGITS(o) (((PyLongObject *)(o))->ob_digit)
#define TW_SIGNED_SIZE(o) Py_SIZE(o)
#define TW_SET_ONE_DIGIT(o, negative) Py_SET_SIZE(o, 1 - 2 * (negative))
#endif

/* Gives the value of a plain int of up to two digits (60 bits), or returns 0. */
TW_INLINE int tw_small_int(PyObject *object, int64_t *value) {
    if (tw_unlikely(!PyLong_CheckExact(object))) return 0;
#if TW_INTERNALS
    int64_t size = TW_SIGNED_SIZE(object);
    if (tw_likely((uint64_t)(size + 1) <= 2)) {
        *value = size * (int64_t)TW_DIGITS(object)[0];
        return 1;
    }
    if (size != 2 && size != -2) return 0;
    *value = size / 2 * ((int64_t)TW_DIGITS(object)[1] << PyLong_SHIFT | TW_DIGITS(object)[0]);
    return 1;
#else
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow && *value > -((int64_t)1 << 60) && *value < (int64_t)1 << 60;
#endif
}

/* Gives a plain int that fits the signed, or else the unsigned, 64-bit integers, or returns 0. */
TW_INLINE int tw_long_int(PyObject *object, int is_signed, uint64_t *value) {
    int64_t small;
    if (tw_small_int(object, &small)) return *value = (uint64_t)small, small >= 0 || is_signed;
    if (!PyLong_CheckExact(object)) return 0;
    *value = is_signed ? (uint64_t)PyLong_AsLongLong(object) : PyLong_AsUnsignedLongLong(object);
    if (*value != ~(uint64_t)0 || !PyErr_Occurred()) return 1;
    PyErr_Clear();
    return 0;
}

TW_INLINE PyObject *tw_new_int(int64_t value) {
    uint64_t ready = (uint64_t)value - (uint64_t)TW_LOWEST_READY_INT;
    if (ready < TW_READY_INTS) return Py_NewRef(tw_ready_ints[ready]);
#if TW_POOLS
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    if (tw_likely(magnitude < PyLong_BASE && tw_ints.count)) {
        PyObject *object = tw_ints.items[--tw_ints.count];
        TW_SET_ONE_DIGIT(object, value < 0);
        TW_DIGITS(object)[0] = (digit)magnitude;
        return object;
    }
#endif
    return PyLong_FromLongLong(value);
}

TW_INLINE PyObject *tw_new_float(double value) {
#if TW_POOLS
    if (tw_likely(tw_floats.count)) {
        PyObject *object = tw_floats.items[--tw_floats.count];
        ((PyFloatObject *)object)->ob_fval = value;
        return object;
    }
#endif
    return PyFloat_FromDouble(value);
}

/* A packet is usually sent and dropped before the next is made. So the last result of each size
 * is kept, and written over if nobody else holds it any more. */
TW_INLINE PyObject *tw_new_bytes(const uint8_t *data, Py_ssize_t size) {
#if TW_POOLS
    static PyObject *kept[TW_KEPT_BYTES / 16 + 1];
    if (size < 2 || size > TW_KEPT_BYTES) {
        return PyBytes_FromStringAndSize((const char *)data, size);
    }
    /* With the header, each capacity is just what the allocator would hand out anyway. */
    PyObject **bytes = &kept[size / 16];
    if (!*bytes || Py_REFCNT(*bytes) != 1) {
        Py_XSETREF(*bytes, PyBytes_FromStringAndSize(NULL, size | 15));
        if (tw_unlikely(!*bytes)) return NULL;
    }
    Py_SET_SIZE(*bytes, size);
    _Py_COMP_DIAG_PUSH
    _Py_COMP_DIAG_IGNORE_DEPR_DECLS
    ((PyBytesObject *)*bytes)->ob_shash = -1;
    _Py_COMP_DIAG_POP
    tw_copy((uint8_t *)PyBytes_AS_STRING(*bytes), data, size);
    PyBytes_AS_STRING(*bytes)[size] = 0;
    return Py_NewRef(*bytes);
#else
    return PyBytes_FromStringAndSize((const char *)data, size);
#endif
}

/* The characters of a compact ASCII string. */
TW_INLINE uint8_t *tw_ascii_data(PyObject *text) {
#if TW_INTERNALS
    return (uint8_t *)((PyASCIIObject *)text + 1);
#else
    return PyUnicode_1BYTE_DATA(text);
#endif
}

/* From UTF-8. Python shares the strings of no and one character, so those go its way. */
TW_INLINE PyObject *tw_new_text(const uint8_t *data, Py_ssize_t size) {
    if (size < 2 || !tw_is_ascii(data, size))
        return PyUnicode_DecodeUTF8((const char *)data, size, NULL);
    PyObject *text = PyUnicode_New(size, 127);
    if (tw_likely(text)) tw_copy(tw_ascii_data(text), data, size);
    return text;
}

/* The collector hands any container to heap profilers, and Python crashes on one with empty slots.
 * So a list is only as long as what it holds so far, and a tuple is hidden until it is full. */

TW_INLINE PyObject *tw_new_list(Py_ssize_t room) {
    PyObject *list = PyList_New(room);
    if (tw_likely(list)) Py_SET_SIZE(list, 0);
    return list;
}

/* Takes the caller's reference, even if it fails. */
TW_INLINE int tw_give_item(PyObject *list, PyObject *item) {
    Py_ssize_t size = PyList_GET_SIZE(list);
    if (tw_unlikely(size == ((PyListObject *)list)->allocated)) {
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

/* The slot at a byte offset in a message or a tuple. */
TW_INLINE PyObject **tw_slot(PyObject *holder, Py_ssize_t offset) {
    return (PyObject **)((char *)holder + offset);
}

TW_INLINE size_t tw_slot_count(PyTypeObject *type) {
    return ((size_t)type->tp_basicsize - sizeof(PyObject)) / sizeof(PyObject *);
}

#if TW_INTERNALS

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
static void tw_release_nested(PyObject *object) {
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

TW_INLINE void tw_release(PyObject *object) {
    if (Py_REFCNT(object) != 1) {
        Py_DECREF(object);
#if TW_POOLS
    } else if (PyFloat_CheckExact(object) && tw_floats.count < TW_POOLED_NUMBERS) {
        tw_floats.items[tw_floats.count++] = object;
    } else if (PyLong_CheckExact(object) && tw_ints.count < TW_POOLED_NUMBERS &&
               (size_t)(TW_SIGNED_SIZE(object) + 1) <= 2) {
        tw_ints.items[tw_ints.count++] = object;
#endif
    } else {
        tw_release_nested(object);
    }
}

/* The destructor of a message class whose instances hold nothing but their fields. */
static void tw_free_message(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self), *own = type;
    if (tw_unlikely(type->tp_dealloc != tw_free_message)) {
        /* A subclass's ordinary destructor has dealt with all that the subclass added. */
        while (own->tp_dealloc != tw_free_message) own = own->tp_base;
    } else if (tw_unlikely(type->tp_finalize) && PyObject_CallFinalizerFromDealloc(self) < 0) {
        return;
    }
    tw_untrack(self, type->tp_traverse == tw_traverse_message);
    size_t count = tw_slot_count(own);
    PyObject **slots = tw_slot(self, sizeof(PyObject));
    for (size_t i = 0; i < count; i++) {
        PyObject *item = slots[i];
        slots[i] = NULL;
        if (tw_likely(item)) tw_release(item);
    }
#if TW_POOLS
    if (own == type && !type->tp_finalize && count <= TW_POOLED_SLOTS &&
        tw_messages[count].count < TW_POOLED_MESSAGES) {
        Py_SET_TYPE(self, (PyTypeObject *)tw_messages[count].first);
        tw_messages[count].first = self;
        tw_messages[count].count++;
        Py_DECREF(type);
        return;
    }
#endif
    type->tp_free(self);
    Py_DECREF(type);
}

#endif

/* A message with every slot NULL. */
TW_INLINE PyObject *tw_new_message(PyTypeObject *type) {
#if TW_INTERNALS
    if (tw_unlikely(type->tp_dealloc != tw_free_message)) return type->tp_alloc(type, 0);
    PyObject *self;
    size_t count = tw_slot_count(type);
#if TW_POOLS
    if (count <= TW_POOLED_SLOTS && (self = tw_messages[count].first)) {
        tw_messages[count].first = (PyObject *)Py_TYPE(self);
        tw_messages[count].count--;
        Py_SET_TYPE(self, (PyTypeObject *)Py_NewRef(type));
        Py_SET_REFCNT(self, 1);
    } else
#endif
    {
        if (tw_unlikely(!(self = PyObject_GC_New(PyObject, type)))) return NULL;
        memset(tw_slot(self, sizeof(PyObject)), 0, count * sizeof(PyObject *));
    }
    tw_track(self, type->tp_traverse == tw_traverse_message);
    return self;
#else
    return type->tp_alloc(type, 0);
#endif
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
#if TW_INTERNALS
    PyTypeObject *meta = Py_TYPE(type);
    type->tp_vectorcall = construct;
    if (meta->tp_call == PyType_Type.tp_call) {
        meta->tp_vectorcall_offset = offsetof(PyTypeObject, tp_vectorcall);
        meta->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    }
    if (type->tp_dictoffset || type->tp_weaklistoffset || tw_slot_count(type) != fields) return;
    type->tp_dealloc = tw_free_message;
    if (!may_cycle) type->tp_traverse = tw_traverse_message;
#else
    (void)construct, (void)fields, (void)may_cycle;
#endif
}

#endif
