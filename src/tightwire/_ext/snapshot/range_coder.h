/* An adaptive range coder for bits, symbols of sixteen and raw bits.
 *
 * Each function serves both directions: it takes the value to write and returns the value that was
 * written or read. In the hot loops `mode` is a constant, so the compiler keeps one side and a
 * model is stated only once.
 */
#ifndef TW_SNAPSHOT_RANGE_CODER_H
#define TW_SNAPSHOT_RANGE_CODER_H

#include <math.h>

#include "bits/bits.h"

#ifdef _MSC_VER
#define SNAP_APART static __declspec(noinline)
#else
#define SNAP_APART static __attribute__((noinline))
#endif

/* GCC would unroll a short loop into scalar code before it thought of vectors. */
#if defined(__GNUC__) && !defined(__clang__)
#define SNAP_VECTOR_LOOP _Pragma("GCC unroll 2")
#else
#define SNAP_VECTOR_LOOP
#endif

typedef enum { SNAP_DECODING, SNAP_ENCODING } SnapMode;

typedef enum { SNAP_OK, SNAP_NO_MEMORY, SNAP_DAMAGED, SNAP_TOO_MANY_BLOB_BYTES } SnapStatus;

/* The chance of a zero in 4096ths, over four bits that count the cell's first uses. */
typedef uint16_t SnapCell;
#define SNAP_FRESH_CELL (2048 << 4)
/* Where a long run of zeros or of ones leaves a cell: one more would not move it. */
#define SNAP_SETTLED_ON_ZERO (4090 << 4 | 15)
#define SNAP_SETTLED_ON_ONE (6 << 4 | 15)

/* The chances of sixteen symbols. Out of 32768, those up to `s` together have `sums[s] + s + 1`,
 * so that none is ever impossible. */
typedef struct {
    int16_t sums[16];
    uint16_t uses;
} SnapTable;
#define SNAP_TABLE_TOTAL (32768 - 16)

/* In 65536ths, by uses. A young cell averages what it has seen; an old one follows the last forty
 * or so. A table has more to learn, and moves half as fast. */
static const int32_t snap_cell_rates[16] = {43691, 26214, 18725, 14564, 11916, 10082, 8192, 6899,
                                            5958,  5041,  4369,  3641,  3121,  2621,  2185, 1638};
static const int16_t snap_table_rates[16] = {21845, 13107, 9362, 7282, 5958, 5041, 4096, 3449,
                                             2979,  2520,  2184, 1820, 1560, 1310, 1092, 819};

/* The zeros that a decoder may read past the end. They bound the work that a packet can cause. */
enum { SNAP_MOST_IMPLIED = 8 };

typedef struct {
    uint32_t range;
    /* Bytes read or digits written, counting those past `size`. */
    size_t position;
    size_t size;

    /* A digit is 16 bits of output and the carry into the digit before it. */
    uint32_t *digits;
    uint64_t low;
    /* Bits of `low`, above its 32, that are waiting to make up a digit. */
    unsigned held;

    const uint8_t *input;
    uint32_t code;
    SnapStatus status;
} SnapCoder;

TW_INLINE unsigned snap_width(uint32_t number) {
    /* The extra low bit gives zero a width without a branch. */
    return (unsigned)tw_bit_length((uint64_t)number << 1 | 1) - 1;
}

TW_INLINE void snap_fail(SnapCoder *coder, SnapStatus status) {
    if (coder->status == SNAP_OK) coder->status = status;
}

TW_INLINE uint32_t snap_byte_at(const SnapCoder *coder, size_t at) {
    return at < coder->size ? coder->input[at] : 0;
}

TW_INLINE void snap_put_digit(SnapCoder *coder, uint64_t digit) {
    size_t at = coder->position++;
    if (at < coder->size) coder->digits[at] = (uint32_t)digit;
}

TW_INLINE SnapCoder snap_start_decoding(const uint8_t *input, size_t size) {
    SnapCoder coder = {.range = UINT32_MAX, .input = input, .size = size, .position = 4};
    for (size_t i = 0; i < 4; i++) coder.code = coder.code << 8 | snap_byte_at(&coder, i);
    if (coder.code == UINT32_MAX) snap_fail(&coder, SNAP_DAMAGED);
    return coder;
}

TW_INLINE SnapCoder snap_start_encoding(uint32_t *digits, size_t room) {
    return (SnapCoder){.range = UINT32_MAX, .digits = digits, .size = room};
}

/* Brings the range back to at least 2**24. No step takes it under 2**8. */
TW_INLINE void snap_widen(SnapCoder *coder, SnapMode mode) {
    unsigned shift = 8 * ((coder->range < 1u << 24) + (coder->range < 1u << 16));
    coder->range <<= shift;
    if (mode == SNAP_DECODING) {
        uint32_t next =
            snap_byte_at(coder, coder->position) << 8 | snap_byte_at(coder, coder->position + 1);
        coder->code = coder->code << shift | next >> (16 - shift);
        coder->position += shift / 8;
        return;
    }
    coder->low <<= shift;
    coder->held += shift;
    if (coder->held >= 16) {
        coder->held -= 16;
        snap_put_digit(coder, coder->low >> (32 + coder->held));
        coder->low &= ((uint64_t)1 << (32 + coder->held)) - 1;
    }
}

static void snap_reset_cells(void *cells, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(SnapCell); i++) ((SnapCell *)cells)[i] = SNAP_FRESH_CELL;
}

static void snap_reset_tables(void *tables, size_t bytes) {
    SnapTable fresh = {.uses = 0};
    for (int s = 0; s < 16; s++) fresh.sums[s] = (int16_t)(SNAP_TABLE_TOTAL / 16 * (s + 1));
    for (size_t i = 0; i < bytes / sizeof fresh; i++) ((SnapTable *)tables)[i] = fresh;
}

/* These two loops keep to 16-bit arithmetic, so that each becomes a few vector instructions. */
TW_INLINE void snap_learn_symbol(SnapTable *table, unsigned symbol) {
    enum { ALL = SNAP_TABLE_TOTAL };
    static const int16_t slope[31] = {[15] = ALL, ALL, ALL, ALL, ALL, ALL, ALL, ALL,
                                      ALL,        ALL, ALL, ALL, ALL, ALL, ALL, ALL};
    const int16_t *targets = slope + 15 - symbol;
    int16_t rate = snap_table_rates[table->uses];
    table->uses += table->uses < 15;
    SNAP_VECTOR_LOOP
    for (int s = 0; s < 16; s++)
        table->sums[s] += (int16_t)((int16_t)(targets[s] - table->sums[s]) * rate >> 16);
}

TW_INLINE unsigned snap_find_symbol(const SnapTable *table, int16_t point) {
    static const int16_t symbols[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uint16_t passed = 0;
    SNAP_VECTOR_LOOP
    for (int s = 0; s < 16; s++) passed += (int16_t)(table->sums[s] + symbols[s]) < point;
    return passed;
}

/* `if_one` is 0 or -1. Steps are rounded mostly up, or a cell would stop well short of certain. */
TW_INLINE void snap_learn_bit(SnapCell *cell, int32_t if_one) {
    int32_t uses = *cell & 15, distance = (*cell >> 4 ^ (4095 & ~if_one)) + if_one;
    int32_t step = (distance * snap_cell_rates[uses] + 57344) >> 16;
    *cell = (SnapCell)(*cell + ((step ^ if_one) - if_one) * 16 + (uses < 15));
}

/* For a bit that the caller branches on. */
TW_INLINE unsigned snap_code_bit(SnapCoder *coder, SnapMode mode, SnapCell *cell, unsigned bit) {
    uint32_t bound = (coder->range >> 12) * (uint32_t)(*cell >> 4);
    if (mode == SNAP_DECODING) bit = coder->code >= bound;
    if (bit) {
        if (mode == SNAP_DECODING) coder->code -= bound;
        else coder->low += bound;
        coder->range -= bound;
        if (*cell != SNAP_SETTLED_ON_ONE) snap_learn_bit(cell, -1);
    } else {
        coder->range = bound;
        if (*cell != SNAP_SETTLED_ON_ZERO) snap_learn_bit(cell, 0);
    }
    if (coder->range < 1u << 24) snap_widen(coder, mode);
    return bit;
}

/* The same bytes, for a bit that no branch predictor could guess. */
TW_INLINE unsigned snap_code_toss(SnapCoder *coder, SnapMode mode, SnapCell *cell, unsigned bit) {
    uint32_t bound = (coder->range >> 12) * (uint32_t)(*cell >> 4);
    if (mode == SNAP_DECODING) bit = coder->code >= bound;
    uint32_t if_one = 0u - bit;
    if (mode == SNAP_DECODING) coder->code -= bound & if_one;
    else coder->low += bound & if_one;
    coder->range = bound + ((coder->range - 2 * bound) & if_one);
    snap_learn_bit(cell, -(int32_t)bit);
    if (coder->range < 1u << 24) snap_widen(coder, mode);
    return bit;
}

TW_INLINE unsigned snap_code_symbol(SnapCoder *coder, SnapMode mode, SnapTable *table,
                                    unsigned symbol) {
    uint32_t unit = coder->range >> 15;
    if (mode == SNAP_DECODING) {
        uint32_t point = coder->code / unit;
        if (point >> 15) {
            snap_fail(coder, SNAP_DAMAGED);
            coder->code = point = 0;
        }
        symbol = snap_find_symbol(table, (int16_t)point);
    }
    uint32_t start = (table->sums[(symbol - 1) & 15] + symbol) & (0u - (symbol > 0));
    if (mode == SNAP_DECODING) coder->code -= start * unit;
    else coder->low += start * unit;
    coder->range = (table->sums[symbol] + symbol + 1 - start) * unit;
    snap_learn_symbol(table, symbol);
    snap_widen(coder, mode);
    return symbol;
}

/* Up to 16 bits, all values equally likely. */
TW_INLINE uint32_t snap_code_chunk(SnapCoder *coder, SnapMode mode, unsigned bits, uint32_t value) {
    coder->range >>= bits;
    if (mode == SNAP_DECODING) {
        value = coder->code / coder->range;
        coder->code %= coder->range;
        if (value >> bits) {
            snap_fail(coder, SNAP_DAMAGED);
            value = 0;
        }
    } else {
        value &= (1u << bits) - 1;
        coder->low += value * coder->range;
    }
    snap_widen(coder, mode);
    return value;
}

/* A number that is known to be `width` bits wide: the bits under its leading one. */
TW_INLINE uint32_t snap_code_digits(SnapCoder *coder, SnapMode mode, unsigned width,
                                    uint32_t value) {
    if (width == 0) return 0;
    unsigned left = width - 1;
    uint32_t top = 1;
    if (left > 16) {
        left -= 16;
        top = 1u << 16 | snap_code_chunk(coder, mode, 16, value >> left);
    }
    return top << left | snap_code_chunk(coder, mode, left, value);
}

/* A number up to 45. Each symbol of 15 adds that much and moves on to the next table. */
TW_INLINE unsigned snap_code_small(SnapCoder *coder, SnapMode mode, SnapTable *first,
                                   SnapTable *later, unsigned value) {
    unsigned sum = snap_code_symbol(coder, mode, first, value < 15 ? value : 15);
    for (unsigned i = 0; i < 2 && sum == 15 * (i + 1); i++)
        sum += snap_code_symbol(coder, mode, later + i, value - sum < 15 ? value - sum : 15);
    return sum;
}

/* Any 32-bit number, with three tables for its width. */
TW_INLINE uint32_t snap_code_number(SnapCoder *coder, SnapMode mode, SnapTable *tables,
                                    uint32_t value) {
    unsigned width = snap_code_small(coder, mode, tables, tables + 1, snap_width(value));
    if (width > 32) {
        snap_fail(coder, SNAP_DAMAGED);
        return 0;
    }
    return snap_code_digits(coder, mode, width, value);
}

TW_INLINE size_t snap_whole_bits_written(const SnapCoder *coder) {
    return coder->position * 16 + coder->held + 33 - snap_width(coder->range);
}

/* Only the difference between two of these means anything. */
TW_INLINE double snap_bits_coded(const SnapCoder *coder, SnapMode mode) {
    size_t whole = mode == SNAP_DECODING ? coder->position * 8 : coder->position * 16 + coder->held;
    return (double)whole - log2(coder->range);
}

/* The encoder's digits have run out of room, or the decoder has run too far past the end. */
TW_INLINE int snap_overrun(const SnapCoder *coder, SnapMode mode) {
    return coder->position > coder->size + (mode == SNAP_DECODING ? SNAP_MOST_IMPLIED : 0);
}

/* Ends the stream and settles its carries. Returns its length in bytes, unless it overran. */
TW_INLINE size_t snap_finish_encoding(SnapCoder *coder) {
    /* The decoder reads zeros past the end, so take the roundest number in the interval. */
    uint64_t rounded = (coder->low + UINT32_MAX) >> 32 << 32;
    if (rounded >= coder->low + coder->range) rounded = (coder->low + 0xFFFFFF) >> 24 << 24;
    size_t read = 4 + 2 * coder->position + coder->held / 8;
    snap_put_digit(coder, rounded >> (16 + coder->held));
    if (coder->position > coder->size) return 0;

    uint32_t *digits = coder->digits;
    size_t count = coder->position;
    for (size_t i = count - 1; i > 0; i--) digits[i - 1] += digits[i] >> 16;
    size_t bytes = 2 * count;
    while (bytes && read - bytes < SNAP_MOST_IMPLIED &&
           !(uint8_t)(digits[(bytes - 1) / 2] >> bytes % 2 * 8))
        bytes--;
    return bytes;
}

static inline void snap_copy_digits(uint8_t *output, const uint32_t *digits, size_t bytes) {
    for (size_t i = 0; i < bytes / 2; i++) {
        output[2 * i] = (uint8_t)(digits[i] >> 8);
        output[2 * i + 1] = (uint8_t)digits[i];
    }
    if (bytes % 2) output[bytes - 1] = (uint8_t)(digits[bytes / 2] >> 8);
}

#endif
