/* Makes text and bytes. Python shares those of no and one element, so they go its way. */
#ifndef TW_STRINGS_H
#define TW_STRINGS_H

#include "memory.h"

#if TW_INTERNALS

#define tw_ascii(text) ((uint8_t *)((PyASCIIObject *)(text) + 1))

/* ASCII text to be filled in, with room up to the end of the word that holds its NUL. */
TW_INLINE PyObject *tw_blank_text(Py_ssize_t size) {
    PyASCIIObject *text = tw_allocate(NULL, sizeof *text + (size_t)(size | 7) + 1);
    if (tw_unlikely(!text)) return NULL;
    *text =
        (PyASCIIObject){.length = size, .hash = -1, .state = {.kind = 1, .compact = 1, .ascii = 1}};
#if PY_VERSION_HEX < 0x030C0000
    text->state.ready = 1;
#endif
    return tw_as_object(text, &PyUnicode_Type);
}

TW_INLINE PyObject *tw_new_bytes(const uint8_t *data, Py_ssize_t size) {
    if (tw_unlikely(size < 2)) return PyBytes_FromStringAndSize((const char *)data, size);
    PyBytesObject *bytes = tw_allocate(NULL, offsetof(PyBytesObject, ob_sval) + (size_t)size + 1);
    if (tw_unlikely(!bytes)) return NULL;
    Py_SET_SIZE(tw_as_object(bytes, &PyBytes_Type), size);
    *(Py_hash_t *)((PyVarObject *)bytes + 1) = -1;
    tw_copy((uint8_t *)bytes->ob_sval, data, size);
    bytes->ob_sval[size] = 0;
    return (PyObject *)bytes;
}

#else

#define tw_ascii PyUnicode_1BYTE_DATA
#define tw_blank_text(size) PyUnicode_New(size, 127)
#define tw_new_bytes(data, size) PyBytes_FromStringAndSize((const char *)(data), size)

#endif

/* From UTF-8. */
TW_INLINE PyObject *tw_new_text(const uint8_t *data, Py_ssize_t size) {
    if (size < 2 || !tw_is_ascii(data, size))
        return PyUnicode_DecodeUTF8((const char *)data, size, NULL);
    PyObject *text = tw_blank_text(size);
    if (tw_unlikely(!text)) return NULL;
    tw_copy(tw_ascii(text), data, size);
    tw_ascii(text)[size] = 0;
    return text;
}

/* The hash of a plain str, which cannot fail. */
TW_INLINE Py_hash_t tw_text_hash(PyObject *text) {
#if TW_INTERNALS
    Py_hash_t kept = ((PyASCIIObject *)text)->hash;
    if (tw_likely(kept != -1)) return kept;
#endif
    return PyObject_Hash(text);
}

#endif
