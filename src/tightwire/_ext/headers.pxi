# Declarations of the C that the other parts use.

cimport cython
from cpython.buffer cimport PyObject_CheckBuffer, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.dict cimport PyDict_Copy, PyDict_Next
from cpython.exc cimport PyErr_Clear
from cpython.long cimport PyLong_AsUnsignedLongLongMask
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cpython.number cimport PyNumber_Index
from cpython.object cimport Py_TYPE, PyObject, PyObject_RichCompareBool, PyTypeObject, Py_EQ
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.float cimport FLT_MAX
from libc.math cimport (
    INFINITY, NAN, copysign, fabs, floor, fmod, frexp, isfinite, isinf, isnan, ldexp, nextafterf,
    signbit, sqrt
)
from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy, memmove, memset


cdef extern from "Python.h":
    ctypedef struct PyMemberDef:
        Py_ssize_t offset

    ctypedef struct PyMemberDescrObject:
        PyMemberDef* d_member

    ctypedef object (*vectorcallfunc)(object, PyObject* const*, size_t, PyObject*)

    ctypedef struct PyMethodDef:
        void* ml_meth
        int ml_flags

    ctypedef struct PyMethodDescrObject:
        PyMethodDef* d_method

    ctypedef struct PyCFunctionObject:
        PyMethodDef* m_ml

    enum:
        METH_FASTCALL
        METH_KEYWORDS

    PyTypeObject PyMemberDescr_Type

    void release "Py_XDECREF"(PyObject*)
    object PyDescr_NewMethod(PyTypeObject*, PyMethodDef*)
    int _PyBytes_Resize(PyObject**, Py_ssize_t) except -1
    PyObject* new_bytes "PyBytes_FromStringAndSize"(const char*, Py_ssize_t) except NULL
    bytes PyBytes_FromObject(object)
    int PyFloat_Pack2(double, char*, int little_endian) except -1
    double PyFloat_Unpack2(const char*, int little_endian) except? -1
    PyObject** PySequence_Fast_ITEMS(object)
    Py_ssize_t Py_SIZE(object)
    Py_ssize_t Py_REFCNT(PyObject*)
    bint Py_EnterRecursiveCall(const char* where) except *
    void Py_LeaveRecursiveCall()
    Py_ssize_t PyDict_GET_SIZE(PyObject*)
    int PyDict_SetItem(PyObject*, object, object) except -1
    str PyUnicode_New(Py_ssize_t, Py_UCS4)
    bint PyUnicode_IS_COMPACT_ASCII(object)
    void* PyUnicode_DATA(object)
    Py_ssize_t PyUnicode_GET_LENGTH(object)
    const char* PyUnicode_AsUTF8AndSize(object, Py_ssize_t*) except NULL
    str PyUnicode_DecodeUTF8(const char*, Py_ssize_t, const char*)
    Py_ssize_t PyVectorcall_NARGS(size_t)
    bint PyType_IsSubtype(PyTypeObject*, PyTypeObject*)


cdef extern from "structmember.h":
    pass


cdef extern from "tracebacks.h":
    pass


cdef extern from "bits.h" nogil:
    enum:
        TW_WORD_BITS
        TW_SLACK

    bint likely "tw_likely"(bint)
    bint unlikely "tw_unlikely"(bint)
    int tw_bit_length(uint64_t)
    uint64_t tw_load(const uint8_t*)
    void tw_store(uint8_t*, uint64_t)
    uint64_t tw_mask(int bits)
    uint64_t tw_swap(uint64_t, int bits)
    uint8_t tw_earlier_bits(int phase, bint msb)
    void tw_append(uint8_t*, int64_t pos, uint64_t, int bits, bint msb)
    void tw_overwrite(uint8_t*, int64_t pos, uint64_t, int bits, bint msb)
    uint64_t tw_peek(const uint8_t*, int64_t size, int64_t pos, int bits, bint msb)
    void tw_append_bytes(uint8_t*, int64_t pos, const uint8_t*, int64_t count, bint msb)
    void tw_peek_bytes(const uint8_t*, int64_t pos, uint8_t*, int64_t count, bint msb)
    void tw_splice(uint8_t*, const uint8_t*, int64_t start, int64_t stop, bint msb)
    uint64_t tw_meta_size(uint64_t, int width, bint msb)
    int tw_parse_meta_size(uint64_t word, int most_bits, bint msb, uint64_t* value)
    void tw_copy(uint8_t*, const uint8_t*, int64_t count)
    bint tw_is_ascii(const uint8_t*, int64_t count)


cdef extern from "objects.h":
    const bint TW_INTERNALS

    int tw_make_ready_ints() except -1
    int tw_find_oldest_generation() except -1
    bint tw_small_int(object, int64_t*)
    bint tw_long_int(object, bint is_signed, uint64_t*)
    object tw_new_int(int64_t)
    bytes tw_new_bytes(const uint8_t*, Py_ssize_t)
    object tw_new_float(double)
    list tw_new_list(Py_ssize_t room)
    int tw_add_item(object items, object item) except -1
    tuple tw_new_tuple(Py_ssize_t)
    void tw_show_tuple(object)
    object tw_new_message(PyTypeObject*)
    PyObject** tw_slot(object holder, Py_ssize_t offset)
    void tw_adopt_class(
        PyTypeObject*, PyTypeObject* base, vectorcallfunc, size_t fields, bint may_cycle
    )
    bint tw_same_construction(PyTypeObject*, PyTypeObject*)


cdef extern from "quick.h":
    enum:
        TW_SLOW
        TW_INT
        TW_BOOL
        TW_STEPPED
        TW_ANGLE
        TW_MEMBER
        TW_F32
        TW_TEXT
        TW_BYTES
        TW_VARINT
        TW_F64
        TW_LONG_INT
        TW_OPTIONAL
        TW_RECORD
        TW_LIST
        TW_MOST_ITEMS

    ctypedef struct tw_member:
        PyObject* member
        int64_t number

    ctypedef struct tw_quick:
        uint8_t kind, wide, bits, levels, is_signed, shift, run, run_bits
        uint32_t offset, last_bucket
        uint64_t mask, sign_bit, span, numbered, if_true
        int64_t bias, lo, shortest, longest
        const tw_quick* inner
        PyTypeObject* cls
        Py_ssize_t count
        int words, record_bits
        double least, most, numerator, denominator
        tw_member* by_address
        PyObject** by_number
        void* codec

    tw_member* tw_find_member(const tw_quick*, object)
    int64_t tw_steps(const tw_quick*, double)
    double tw_from_steps(const tw_quick*, int64_t)
    bint tw_plain_float(object, double*)
    bint tw_quick_encode(const tw_quick*, PyObject*, uint64_t* code)
    PyObject* tw_quick_decode(const tw_quick*, uint64_t code)


cdef extern from "quick_batch.h":
    enum:
        TW_BATCH_WORDS
        TW_BATCH_LEVELS

    bint tw_takes_batches(const tw_quick*, Py_ssize_t count)
    Py_ssize_t tw_write_batches(
        const tw_quick*, PyObject**, Py_ssize_t, uint8_t*, int64_t*, int64_t, bint
    )


cdef extern from "quick_write.h":
    enum:
        TW_SMALL_BUFFER

    PyObject* tw_encode_whole(const tw_quick*, PyObject*, bint msb)
    bint tw_write_value(const tw_quick*, object, uint8_t*, int64_t* pos, int64_t room, bint msb)
    bint tw_write_event(
        uint64_t id, int id_bits, const tw_quick*, PyObject*, uint8_t*, int64_t*, int64_t, bint
    )
    const tw_quick* tw_write_fields(const tw_quick*, object, uint8_t*, int64_t*, int64_t, bint)
    Py_ssize_t tw_write_items(
        const tw_quick*, PyObject**, Py_ssize_t, uint8_t*, int64_t*, int64_t, bint
    )
    bint tw_write_entries(
        const tw_quick*, const tw_quick*, object, uint8_t*, int64_t*, int64_t, bint
    )


cdef extern from "quick_read.h":
    PyObject* tw_read_value(
        const tw_quick*, const uint8_t*, int64_t size, int64_t* pos, int64_t end, bint msb
    )
    PyObject* tw_read_event(const tw_quick*, const uint8_t*, int64_t, int64_t*, int64_t, bint)
    const tw_quick* tw_read_fields(
        const tw_quick*, object, const uint8_t*, int64_t, int64_t*, int64_t, bint
    )
    Py_ssize_t tw_read_items(
        const tw_quick*, object, Py_ssize_t, const uint8_t*, int64_t, int64_t*, int64_t, bint
    )


cdef extern from "dicts.h":
    PyObject** tw_value_slot(PyObject* items, Py_ssize_t index, object key)
    int tw_replace_value(PyObject* items, PyObject** slot, object key, object value) except -1


cdef extern from "tags.h":
    enum:
        TW_TAG_POSITIVE, TW_TAG_NEGATIVE, TW_TAG_TEXT, TW_TAG_REFERENCE, TW_TAG_BYTES
        TW_TAG_LIST, TW_TAG_TUPLE, TW_TAG_DICT
        TW_TAG_BITS, TW_SCALAR_BITS, TW_SHORT_SIZES, TW_SHORT_TEXT

    ctypedef struct tw_string_slot:
        PyObject* text
        Py_ssize_t number

    ctypedef struct tw_strings:
        tw_string_slot* slots
        size_t mask

    tw_string_slot* tw_find_string(const tw_strings*, PyObject* text)
    void tw_keep_string(tw_string_slot*, object text, Py_ssize_t number, bint msb)
    int64_t tw_write_sized(uint8_t*, int64_t pos, int tag, uint64_t size, bint msb)
    int tw_payload_bits(int tag)


cdef inline void* allocate(size_t count, size_t size) except NULL:
    cdef void* memory = PyMem_Calloc(count, size)
    if memory == NULL:
        raise MemoryError
    return memory


cdef inline object steal(PyObject* owned):
    cdef object value = <object>owned
    release(owned)
    return value


cdef inline uint8_t* bytes_data(object data) noexcept:
    return <uint8_t*>PyBytes_AS_STRING(data)


tw_make_ready_ints()
tw_find_oldest_generation()
