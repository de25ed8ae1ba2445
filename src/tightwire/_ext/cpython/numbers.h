/* Reads and makes ints and floats. */
#ifndef TW_NUMBERS_H
#define TW_NUMBERS_H

#include "memory.h"

#if TW_INTERNALS

#if PY_VERSION_HEX >= 0x030C0000
#define TW_TAG(o) (((PyLongObject *)(o))->long_value.lv_tag)
#define TW_DIGITS(o) (((PyLongObject *)(o))->long_value.ob_digit)
#define TW_SIGNED_SIZE(o) ((1 - (Py_ssize_t)(TW_TAG(o) & 3)) * (Py_ssize_t)(TW_TAG(o) >> 3))
#define TW_SET_ONE_DIGIT(o, negative) (TW_TAG(o) = 8 | (uintptr_t)(negative) << 1)
#else
#define TW_DIGITS(o) (((PyLongObject *)(o))->ob_digit)
#define TW_SIGNED_SIZE(o) Py_SIZE(o)
#define TW_SET_ONE_DIGIT(o, negative) Py_SET_SIZE(o, 1 - 2 * (negative))
#endif

/* Of one digit. The interpreter may allocate no more, though its struct has padding. */
#define TW_INT_BYTES (sizeof(PyVarObject) + sizeof(digit))

static tw_pool tw_ints, tw_floats;

/* Gives the value of a plain int of up to two digits (60 bits), or returns 0. */
TW_INLINE int tw_small_int(PyObject *object, int64_t *value) {
    if (tw_unlikely(!PyLong_CheckExact(object))) return 0;
    int64_t size = TW_SIGNED_SIZE(object);
    if (tw_likely((uint64_t)(size + 1) <= 2)) {
        *value = size * (int64_t)TW_DIGITS(object)[0];
        return 1;
    }
    if (size != 2 && size != -2) return 0;
    *value = size / 2 * ((int64_t)TW_DIGITS(object)[1] << PyLong_SHIFT | TW_DIGITS(object)[0]);
    return 1;
}

/* Not for one of the small ints that the interpreter takes to be unique. */
TW_INLINE PyObject *tw_make_int(int64_t value) {
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    if (tw_unlikely(magnitude >= PyLong_BASE)) return PyLong_FromLongLong(value);
    PyObject *object = tw_allocate(&tw_ints, TW_INT_BYTES);
    if (tw_unlikely(!object)) return NULL;
    TW_SET_ONE_DIGIT(tw_as_object(object, &PyLong_Type), value < 0);
    TW_DIGITS(object)[0] = (digit)magnitude;
    return object;
}

TW_INLINE PyObject *tw_new_float(double value) {
    PyFloatObject *object = tw_allocate(&tw_floats, sizeof(PyFloatObject));
    if (tw_unlikely(!object)) return NULL;
    object->ob_fval = value;
    return tw_as_object(object, &PyFloat_Type);
}

#else

TW_INLINE int tw_small_int(PyObject *object, int64_t *value) {
    if (tw_unlikely(!PyLong_CheckExact(object))) return 0;
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow && *value > -((int64_t)1 << 60) && *value < (int64_t)1 << 60;
}

#define tw_make_int PyLong_FromLongLong
#define tw_new_float PyFloat_FromDouble

#endif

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

/* These are made once, when first needed. Without the GIL, threads would fight over their counts.
 */
#define TW_LOWEST_SHARED_INT (-256)
#define TW_SHARED_INTS (TW_THREADED ? 0 : 256 + 4096)

static PyObject *tw_shared_ints[TW_SHARED_INTS + 1];

TW_INLINE PyObject *tw_new_int(int64_t value) {
    uint64_t at = (uint64_t)value - (uint64_t)TW_LOWEST_SHARED_INT;
    if (TW_THREADED || at >= TW_SHARED_INTS) return tw_make_int(value);
    if (tw_unlikely(!tw_shared_ints[at]) && !(tw_shared_ints[at] = PyLong_FromLongLong(value)))
        return NULL;
    return Py_NewRef(tw_shared_ints[at]);
}

#endif
