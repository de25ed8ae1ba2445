/* Moves runs of words of up to 64 bits to and from the wire, at any offset and spacing. */
#ifndef TW_KERNELS_WORDS_H
#define TW_KERNELS_WORDS_H

#include "column.h"

/* Bits on their way out. Holding the last byte's here saves reading back what was just stored. */
typedef struct {
    uint8_t *at;
    uint64_t held;
    unsigned filled;
} twa_tail;

TW_INLINE void twa_push(twa_tail *tail, uint64_t word, unsigned bits, int msb) {
    unsigned filled = tail->filled + bits;
    if (msb) {
        tail->held = tail->held << bits | word;
        tw_store(tail->at, tw_swap64(tail->held << (64 - filled)));
    } else {
        tail->held |= word << tail->filled;
        tw_store(tail->at, tail->held);
        tail->held >>= filled & 56;
    }
    tail->at += filled >> 3;
    tail->filled = filled & 7;
}

/* Appends words of at least one bit, end to end. */
TW_APART void twa_join(uint8_t *data, int64_t pos, const uint64_t *words, int count, int bits,
                        int msb) {
    twa_tail tail = {data + (pos >> 3), 0, (unsigned)(pos & 7)};
    if (tail.filled) {
        tail.held = *tail.at & tw_earlier_bits((int)tail.filled, msb);
        if (msb) tail.held >>= 8 - tail.filled;
    }
    if (bits > TW_WORD_BITS) {
        for (int i = 0; i < count; i++) {
            if (!msb) twa_push(&tail, (uint32_t)words[i], 32, 0);
            twa_push(&tail, words[i] >> 32, (unsigned)bits - 32, msb);
            if (msb) twa_push(&tail, (uint32_t)words[i], 32, 1);
        }
    } else if (msb) {
        for (int i = 0; i < count; i++) twa_push(&tail, words[i], (unsigned)bits, 1);
    } else {
        for (int i = 0; i < count; i++) twa_push(&tail, words[i], (unsigned)bits, 0);
    }
}

TW_INLINE void twa_set_bits(uint8_t *data, int64_t pos, uint64_t word, int bits, int msb) {
    uint8_t *at = data + (pos >> 3);
    tw_store(at, tw_load(at) | tw_place(word, (int)(pos & 7), bits, msb));
}

/* Writes a word every `spacing` bits, where the wire is still zero. */
TW_APART void twa_deal(uint8_t *data, int64_t pos, int64_t spacing, const uint64_t *words,
                        int count, int bits, int msb) {
    for (int i = 0; i < count; i++, pos += spacing) {
        if (tw_likely(bits <= TW_WORD_BITS)) {
            twa_set_bits(data, pos, words[i], bits, msb);
        } else {
            twa_set_bits(data, pos + (msb ? bits - 32 : 0), (uint32_t)words[i], 32, msb);
            twa_set_bits(data, pos + (msb ? 0 : 32), words[i] >> 32, bits - 32, msb);
        }
    }
}

/* Reads a word every `spacing` bits. No byte past `size` is touched. */
TW_APART void twa_collect(const uint8_t *data, int64_t size, int64_t pos, int64_t spacing,
                           uint64_t *TWA_RESTRICT words, int count, int bits, int msb) {
    uint64_t mask = tw_mask(bits);
    if (bits > TW_WORD_BITS) {
        for (int i = 0; i < count; i++, pos += spacing) {
            words[i] = tw_peek(data, size, pos + (msb ? bits - 32 : 0), 32, msb) |
                       tw_peek(data, size, pos + (msb ? 0 : 32), bits - 32, msb) << 32;
        }
    } else if (!msb && ((pos + count * spacing) >> 3) + 8 <= size) {
        for (int i = 0; i < count; i++, pos += spacing) {
            words[i] = tw_load(data + (pos >> 3)) >> (pos & 7) & mask;
        }
    } else {
        for (int i = 0; i < count; i++, pos += spacing) {
            words[i] = tw_peek(data, size, pos, bits, msb);
        }
    }
}

#endif
