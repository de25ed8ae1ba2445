/* The scalars of a value with no schema, each read or written in a word or two.
 *
 * What these functions decline, and every error, is left to dynamic.pxi. */
#ifndef TW_TAGS_H
#define TW_TAGS_H

#include "cpython/numbers.h"
#include "cpython/strings.h"

enum {
    TW_TAG_NONE,
    TW_TAG_FALSE,
    TW_TAG_TRUE,
    TW_TAG_UINT4,
    TW_TAG_UINT8,
    TW_TAG_UINT16,
    TW_TAG_POSITIVE,
    TW_TAG_NEGATIVE,
    TW_TAG_F32,
    TW_TAG_F64,
    TW_TAG_TEXT,
    TW_TAG_REFERENCE,
    TW_TAG_BYTES,
    TW_TAG_LIST,
    TW_TAG_TUPLE,
    TW_TAG_DICT,
};

#define TW_TAG_BITS 4
/* The most that `tw_write_scalar` writes. */
#define TW_SCALAR_BITS 128
/* A tag and a size below this fit in one word. */
#define TW_SHORT_SIZES (1 << 25)
/* Comparing two strings of this many characters costs no more than reading a reference. */
#define TW_SHORT_TEXT 64

typedef struct {
    PyObject *text;
    Py_ssize_t number;
    /* The whole of a reference to it, ready to append; no bits if that would not fit a word. */
    uint64_t reference : TW_WORD_BITS, reference_bits : 8;
} tw_string_slot;

/* Open addressing, with at least one slot empty. */
typedef struct {
    tw_string_slot *slots;
    size_t mask;
} tw_strings;

/* The slot that holds a string equal to `text`, or else the empty one where it belongs. */
TW_INLINE tw_string_slot *tw_find_string(const tw_strings *strings, PyObject *text) {
    Py_hash_t hash = tw_text_hash(text);
    for (size_t at = (size_t)hash;; at++) {
        tw_string_slot *slot = strings->slots + (at & strings->mask);
        if (tw_likely(slot->text == text) || !slot->text ||
            (tw_text_hash(slot->text) == hash && PyUnicode_Compare(slot->text, text) == 0)) {
            return slot;
        }
    }
}

TW_INLINE uint64_t tw_tagged(uint64_t tag, uint64_t payload, int bits, int msb) {
    return msb ? tag << bits | payload : payload << TW_TAG_BITS | tag;
}

/* Fills an empty slot. */
TW_INLINE void tw_keep_string(tw_string_slot *slot, PyObject *text, Py_ssize_t number, int msb) {
    slot->text = Py_NewRef(text);
    slot->number = number;
    if (tw_unlikely(number >= TW_SHORT_SIZES)) return;
    int width = tw_bit_length((uint64_t)number);
    uint64_t size = tw_meta_size((uint64_t)number, width, msb);
    slot->reference = tw_tagged(TW_TAG_REFERENCE, size, 2 * width + 1, msb);
    slot->reference_bits = (uint64_t)(TW_TAG_BITS + 2 * width + 1);
}

/* Appends a tag and `bits` more, which together fit in a word. Returns the new position. */
TW_INLINE int64_t tw_write_tagged(uint8_t *data, int64_t pos, uint64_t tag, uint64_t payload,
                                  int bits, int msb) {
    tw_append(data, pos, tw_tagged(tag, payload, bits, msb), TW_TAG_BITS + bits, msb);
    return pos + TW_TAG_BITS + bits;
}

/* The same for a tag and a size below TW_SHORT_SIZES. */
TW_INLINE int64_t tw_write_sized(uint8_t *data, int64_t pos, uint64_t tag, uint64_t size, int msb) {
    int width = tw_bit_length(size);
    return tw_write_tagged(data, pos, tag, tw_meta_size(size, width, msb), 2 * width + 1, msb);
}

TW_INLINE int64_t tw_write_scalar_in_order(uint8_t *data, int64_t pos, const tw_strings *strings,
                                           PyObject *value, int msb) {
    if (PyUnicode_CheckExact(value)) {
        const tw_string_slot *slot = tw_find_string(strings, value);
        if (!slot->reference_bits) return -1;
        int bits = (int)slot->reference_bits;
        tw_append(data, pos, slot->reference, bits, msb);
        return pos + bits;
    }
    int64_t number;
    if (tw_small_int(value, &number)) {
        uint64_t magnitude = (uint64_t)(number < 0 ? ~number : number);
        if ((uint64_t)number < 65536) {
            /* 0, 1 or 2, with no branch to mispredict. */
            int wider = (int)(((15 - magnitude) >> 63) + ((255 - magnitude) >> 63));
            return tw_write_tagged(data, pos, TW_TAG_UINT4 + wider, magnitude, 4 << wider, msb);
        }
        int bits = (tw_bit_length(magnitude) + 7) & ~7;
        if (bits > TW_WORD_BITS) return -1;
        pos = tw_write_sized(data, pos, TW_TAG_POSITIVE + (number < 0), bits / 8, msb);
        tw_append(data, pos, msb && bits ? tw_swap(magnitude, bits) : magnitude, bits, msb);
        return pos + bits;
    }
    if (PyFloat_CheckExact(value)) {
        double real = PyFloat_AS_DOUBLE(value);
        float single = (float)real;
        uint64_t pattern = 0;
        if (single == real) {
            memcpy(&pattern, &single, 4);
            return tw_write_tagged(data, pos, TW_TAG_F32, pattern, 32, msb);
        }
        memcpy(&pattern, &real, 8);
        uint64_t high = pattern >> 32, low = (uint32_t)pattern;
        pos = tw_write_tagged(data, pos, TW_TAG_F64, msb ? high : low, 32, msb);
        tw_append(data, pos, msb ? low : high, 32, msb);
        return pos + 32;
    }
    if (PyBool_Check(value)) {
        return tw_write_tagged(data, pos, TW_TAG_FALSE + (value == Py_True), 0, 0, msb);
    }
    return value == Py_None ? tw_write_tagged(data, pos, TW_TAG_NONE, 0, 0, msb) : -1;
}

/* Appends None, a bool, a float, an int of up to 56 bits or a string that is in the table, if it
 * is sure to end by bit `room`, and moves `*at` past it. Returns whether it did. */
TW_INLINE int tw_write_scalar(uint8_t *data, int64_t *at, int64_t room, int msb,
                              const tw_strings *strings, PyObject *value) {
    if (tw_unlikely(*at + TW_SCALAR_BITS > room)) return 0;
    int64_t pos = msb ? tw_write_scalar_in_order(data, *at, strings, value, 1)
                      : tw_write_scalar_in_order(data, *at, strings, value, 0);
    if (pos < 0) return 0;
    *at = pos;
    return 1;
}

/* The bits after a tag that is not followed by a size. */
TW_INLINE int tw_payload_bits(int tag) {
    static const uint8_t bits[16] = {0, 0, 0, 4, 8, 16, 0, 0, 32, 64};
    return bits[tag];
}

/* The first `bits` of a word that was peeked. */
TW_INLINE uint64_t tw_first_bits(uint64_t word, int bits, int msb) {
    return msb ? word >> (TW_WORD_BITS - bits) : word & (((uint64_t)1 << bits) - 1);
}

/* Reads short ASCII text from bit `pos`, and adds it to the list `strings`. */
static PyObject *tw_read_ascii(const uint8_t *data, int64_t size, int64_t pos, int count, int msb,
                               PyObject *strings) {
    uint8_t characters[TW_SHORT_TEXT + 8];
    uint64_t seen = 0;
    for (int i = 0; i < count; i += 7) {
        int bits = 8 * (count - i < 7 ? count - i : 7);
        uint64_t word = tw_peek(data, size, pos + 8 * i, bits, msb);
        tw_store(characters + i, msb ? tw_swap(word, bits) : word);
        seen |= word;
    }
    PyObject *text = seen & 0x8080808080808080u ? NULL : tw_blank_text(count);
    if (!text) return NULL;
    tw_copy(tw_ascii(text), characters, count);
    tw_ascii(text)[count] = 0;
    if (PyList_Append(strings, text) < 0) Py_CLEAR(text);
    return text;
}

TW_INLINE PyObject *tw_read_scalar_in_order(const uint8_t *data, int64_t size, int64_t *at,
                                            int64_t end, int msb, PyObject *strings) {
    int64_t pos = *at + TW_TAG_BITS;
    uint64_t word = tw_peek(data, size, *at, TW_WORD_BITS, msb), count;
    int tag = (int)tw_first_bits(word, TW_TAG_BITS, msb);
    word = msb ? word << TW_TAG_BITS & tw_mask(TW_WORD_BITS) : word >> TW_TAG_BITS;
    PyObject *value;

    if (tag <= TW_TAG_UINT16 || tag == TW_TAG_F32 || tag == TW_TAG_F64) {
        int bits = tw_payload_bits(tag);
        if (tw_unlikely(pos + bits > end)) return NULL;
        *at = pos + bits;
        if (tag <= TW_TAG_TRUE) {
            PyObject *constants[] = {Py_None, Py_False, Py_True};
            return Py_NewRef(constants[tag]);
        }
        if (tag <= TW_TAG_UINT16) return tw_new_int((int64_t)tw_first_bits(word, bits, msb));
        uint64_t pattern = tw_first_bits(word, 32, msb);
        if (tag == TW_TAG_F32) {
            float single;
            memcpy(&single, &pattern, 4);
            return tw_new_float(single);
        }
        double real;
        uint64_t rest = tw_peek(data, size, pos + 32, 32, msb);
        pattern = msb ? pattern << 32 | rest : rest << 32 | pattern;
        memcpy(&real, &pattern, 8);
        return tw_new_float(real);
    }

    pos += tw_parse_meta_size(word, TW_WORD_BITS - TW_TAG_BITS, msb, &count);
    if (tw_unlikely(pos == *at + TW_TAG_BITS || pos > end)) return NULL;
    if (tag == TW_TAG_REFERENCE) {
        if (tw_unlikely(count >= (uint64_t)PyList_GET_SIZE(strings))) return NULL;
        *at = pos;
        return Py_NewRef(PyList_GET_ITEM(strings, count));
    }
    int bits = 8 * (int)count;
    if (tag > TW_TAG_TEXT || pos + bits > end) return NULL;
    if (tag == TW_TAG_TEXT) {
        /* Python shares the strings of no and one character. */
        if (count < 2 || count > TW_SHORT_TEXT) return NULL;
        value = tw_read_ascii(data, size, pos, (int)count, msb, strings);
    } else {
        if (bits > TW_WORD_BITS) return NULL;
        word = tw_peek(data, size, pos, bits, msb);
        int64_t magnitude = (int64_t)(msb && bits ? tw_swap(word, bits) : word);
        value = tw_new_int(tag == TW_TAG_NEGATIVE ? ~magnitude : magnitude);
    }
    if (tw_likely(value)) *at = pos + bits;
    return value;
}

/* Reads a scalar that is whole and usual, and moves `*at` past it. Otherwise returns NULL, with an
 * exception set only if memory ran out. `strings` lists those that have been spelled out. */
TW_INLINE PyObject *tw_read_scalar(const uint8_t *data, int64_t size, int64_t *at, int64_t end,
                                   int msb, PyObject *strings) {
    return msb ? tw_read_scalar_in_order(data, size, at, end, 1, strings)
               : tw_read_scalar_in_order(data, size, at, end, 0, strings);
}

#endif
