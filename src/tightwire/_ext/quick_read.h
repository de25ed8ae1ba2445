/* The fast path of decoding: runs of fields and items.
 *
 * Each function stops at the first value that it declines, with the source just before that value
 * and no exception set. The value's codec then finds out what is wrong. */
#ifndef TW_QUICK_READ_H
#define TW_QUICK_READ_H

#include "quick.h"

typedef struct {
    const uint8_t *data;
    int64_t size, pos, end;
    int msb;
} tw_source;

TW_INLINE int tw_take(tw_source *source, int bits, uint64_t *value) {
    if (tw_unlikely(source->end - source->pos < bits)) return 0;
    *value = tw_peek(source->data, source->size, source->pos, bits, source->msb);
    source->pos += bits;
    return 1;
}

TW_INLINE int tw_take_long(tw_source *source, int bits, uint64_t *value) {
    uint64_t first, second;
    if (!tw_take(source, source->msb ? bits - 32 : 32, &first)) return 0;
    if (!tw_take(source, source->msb ? 32 : bits - 32, &second)) return 0;
    *value = source->msb ? first << 32 | second : second << 32 | first;
    return 1;
}

/* Takes a varint of up to seven bytes that is no longer than it needs to be. */
TW_INLINE int tw_take_varint(tw_source *source, uint64_t *value) {
    /* Bytes past the buffer read as zero, and a varint that uses them fails the check on `end`. */
    uint64_t word = tw_peek(source->data, source->size, source->pos, 56, source->msb);
    if (source->msb) word = tw_swap(word, 56);
    uint64_t last = ~word & 0x0080808080808080u;
    uint64_t mask = last ^ (last - 1);
    int bits = tw_bit_length(mask);
    word &= mask;
    if (tw_unlikely(!last || source->end - source->pos < bits)) return 0;
    if (tw_unlikely((word | 1) >> (bits - 8) == 0)) return 0;
    word = (word & 0x007f007f007f007fu) | (word & 0x7f007f007f007f00u) >> 1;
    word = (word & 0x00003fff00003fffu) | (word & 0x3fff00003fff0000u) >> 2;
    *value = (word & 0x000000000fffffffu) | (word & 0x0fffffff00000000u) >> 4;
    source->pos += bits;
    return 1;
}

/* Takes a length that `lo` and `span` allow. */
TW_INLINE int tw_take_length(tw_source *source, const tw_quick *q, uint64_t *count) {
    if (!tw_take(source, q->bits ? q->bits : 8, count)) return 0;
    if (tw_unlikely(!q->bits && *count >= 128)) {
        source->pos -= 8;
        if (!tw_take_varint(source, count)) return 0;
    }
    return *count - (uint64_t)q->lo <= q->span;
}

TW_INLINE int tw_take_size(tw_source *source, const tw_quick *q, uint64_t *count) {
    return tw_take_length(source, q, count) && *count <= (uint64_t)(source->end - source->pos) >> 3;
}

TW_INLINE PyObject *tw_take_bytes(tw_source *source, const tw_quick *q) {
    uint64_t count;
    if (!tw_take_size(source, q, &count)) return NULL;
    Py_ssize_t size = (Py_ssize_t)count;
    if (size < q->shortest || size > q->longest) return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, size);
    if (!bytes) return NULL;
    tw_peek_bytes(source->data, source->pos, (uint8_t *)PyBytes_AS_STRING(bytes), size,
                  source->msb);
    source->pos += 8 * size;
    return bytes;
}

TW_INLINE PyObject *tw_take_text(tw_source *source, const tw_quick *q) {
    uint8_t aligned[256];
    uint64_t count;
    if (tw_unlikely(!tw_take_size(source, q, &count))) return NULL;
    Py_ssize_t size = (Py_ssize_t)count;
    const uint8_t *bytes = source->data + (source->pos >> 3);
    if (source->pos & 7) {
        if (count > sizeof aligned) return NULL;
        tw_peek_bytes(source->data, source->pos, aligned, size, source->msb);
        bytes = aligned;
    }
    source->pos += 8 * size;
    PyObject *text = tw_new_text(bytes, size);
    if (tw_likely(text)) {
        Py_ssize_t length = PyUnicode_GET_LENGTH(text);
        if (tw_unlikely(length < q->shortest || length > q->longest)) Py_CLEAR(text);
    }
    return text;
}

static PyObject *tw_take_nested(tw_source *source, const tw_quick *q);

/* Gives a value of a wide kind, or NULL with the source anywhere in it and perhaps an exception. */
TW_INLINE PyObject *tw_take_wide(tw_source *source, const tw_quick *q) {
    uint64_t code;
    if (q->wide == TW_TEXT) return tw_take_text(source, q);
    if (q->wide == TW_VARINT) {
        if (!tw_take_varint(source, &code)) return NULL;
        int64_t number = (int64_t)(q->is_signed ? code >> 1 ^ (0 - (code & 1)) : code);
        return (uint64_t)(number - q->lo) <= q->span ? tw_new_int(number) : NULL;
    }
    if (q->wide == TW_F64) {
        double real;
        if (!tw_take_long(source, 64, &code)) return NULL;
        memcpy(&real, &code, 8);
        return real >= q->least && real <= q->most ? tw_new_float(real) : NULL;
    }
    if (q->wide == TW_OPTIONAL) {
        if (!tw_take(source, q->bits, &code) || code > 1) return NULL;
        if (!code) return Py_NewRef(Py_None);
        q = q->inner;
    }
    /* A copy goes to the call, so that the caller's own source can stay in registers. */
    tw_source nested = *source;
    PyObject *value = tw_take_nested(&nested, q);
    source->pos = nested.pos;
    return value;
}

/* Fills slots from `field` on, and returns the first field that is left. */
TW_INLINE const tw_quick *tw_take_fields(tw_source *source, const tw_quick *field,
                                         PyObject *holder) {
    for (;;) {
        int64_t start = source->pos;
        if (field->run) {
            const tw_quick *stop = field + field->run;
            int bits = field->run_bits;
            uint64_t word;
            if (!tw_take(source, bits, &word)) return field;
            do {
                PyObject *value = tw_quick_decode(field, word >> field->shift & field->mask);
                if (tw_unlikely(!value)) {
                    source->pos =
                        start + (source->msb ? bits - field->shift - field->bits : field->shift);
                    PyErr_Clear();
                    return field;
                }
                *tw_slot(holder, field->offset) = value;
            } while (++field != stop);
        } else if (field->wide) {
            PyObject *value = tw_take_wide(source, field);
            if (tw_unlikely(!value)) {
                source->pos = start;
                PyErr_Clear();
                return field;
            }
            *tw_slot(holder, field++->offset) = value;
        } else {
            return field;
        }
    }
}

TW_INLINE PyObject *tw_take_record(tw_source *source, const tw_quick *q) {
    int is_tuple = q->cls == &PyTuple_Type;
    PyObject *record = is_tuple ? tw_new_tuple(q->count) : tw_new_message(q->cls);
    if (record && tw_unlikely(tw_take_fields(source, q->inner, record) != q->inner + q->count)) {
        Py_CLEAR(record);
    }
    if (record && is_tuple) tw_show_tuple(record);
    return record;
}

TW_INLINE PyObject *tw_take_value(tw_source *source, const tw_quick *q) {
    uint64_t code;
    if (!q->kind) return tw_take_wide(source, q);
    return tw_take(source, q->bits, &code) ? tw_quick_decode(q, code) : NULL;
}

TW_INLINE PyObject *tw_take_list(tw_source *source, const tw_quick *q) {
    uint64_t length = (uint64_t)q->count;
    if (q->count < 0 && !tw_take_length(source, q, &length)) return NULL;
    Py_ssize_t count = (Py_ssize_t)length;
    int is_tuple = q->cls == &PyTuple_Type;
    PyObject *list = is_tuple ? tw_new_tuple(count) : tw_new_list(count);
    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *item = tw_take_value(source, q->inner);
        if (tw_unlikely(!item)) {
            Py_CLEAR(list);
        } else if (is_tuple) {
            PyTuple_SET_ITEM(list, i, item);
        } else if (tw_unlikely(tw_give_item(list, item) < 0)) {
            Py_CLEAR(list);
        }
    }
    if (list && is_tuple) tw_show_tuple(list);
    return list;
}

static PyObject *tw_take_nested(tw_source *shared, const tw_quick *q) {
    tw_source source = *shared;
    PyObject *value;
    uint64_t code;
    if (q->wide == TW_RECORD) {
        value = tw_take_record(&source, q);
    } else if (q->wide == TW_LIST) {
        value = tw_take_list(&source, q);
    } else if (q->wide == TW_BYTES) {
        value = tw_take_bytes(&source, q);
    } else if (q->wide != TW_LONG_INT) {
        value = tw_take_value(&source, q);
    } else {
        if (!tw_take_long(&source, q->bits, &code)) return NULL;
        code = (code ^ q->sign_bit) - q->sign_bit + (uint64_t)q->bias;
        if (code - (uint64_t)q->lo > q->span) return NULL;
        value = q->is_signed || code >> 63 == 0 ? tw_new_int((int64_t)code)
                                                : PyLong_FromUnsignedLongLong(code);
    }
    shared->pos = source.pos;
    return value;
}

/* The entry points. Each moves `*pos` past what it read. */

TW_INLINE PyObject *tw_read_value(const tw_quick *q, const uint8_t *data, int64_t size,
                                  int64_t *pos, int64_t end, int msb) {
    tw_source source = {data, size, *pos, end, msb};
    PyObject *value = tw_take_nested(&source, q);
    if (tw_likely(value)) {
        *pos = source.pos;
    } else {
        PyErr_Clear();
    }
    return value;
}

/* From a byte boundary: a one-byte id that the caller has seen, a TW_RECORD, and zero padding. */
TW_INLINE PyObject *tw_read_event(const tw_quick *q, const uint8_t *data, int64_t size,
                                  int64_t *pos, int64_t end, int msb) {
    tw_source source = {data, size, *pos + 8, end, msb};
    PyObject *event = tw_take_record(&source, q);
    int phase = (int)(source.pos & 7);
    if (tw_likely(event) && !(phase && data[source.pos >> 3] & ~tw_earlier_bits(phase, msb))) {
        *pos = (source.pos + 7) & ~7;
        return event;
    }
    Py_XDECREF(event);
    PyErr_Clear();
    return NULL;
}

static const tw_quick *tw_read_fields(const tw_quick *field, PyObject *holder, const uint8_t *data,
                                      int64_t size, int64_t *pos, int64_t end, int msb) {
    tw_source source = {data, size, *pos, end, msb};
    field = tw_take_fields(&source, field, holder);
    *pos = source.pos;
    return field;
}

/* Returns how many items were added to the list. */
static Py_ssize_t tw_read_items(const tw_quick *q, PyObject *list, Py_ssize_t count,
                                const uint8_t *data, int64_t size, int64_t *pos, int64_t end,
                                int msb) {
    tw_source source = {data, size, *pos, end, msb};
    Py_ssize_t i = 0;
    for (; i < count; i++) {
        PyObject *item =
            q->wide == TW_RECORD ? tw_take_record(&source, q) : tw_take_value(&source, q);
        if (tw_unlikely(!item || tw_give_item(list, item) < 0)) {
            PyErr_Clear();
            break;
        }
        *pos = source.pos;
    }
    return i;
}

#endif
