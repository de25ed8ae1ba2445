/* Reads and writes bits at any offset, in either bit order. Positions count bits. */
#ifndef TW_BITS_H
#define TW_BITS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#include <stdlib.h>
#pragma fp_contract(off) /* on by default before Visual Studio 2022 */
#define TW_INLINE static __forceinline
#define TW_APART static __declspec(noinline)
#define tw_likely(x) (x)
#define tw_unlikely(x) (x)
#define tw_swap64 _byteswap_uint64
TW_INLINE int tw_bit_length(uint64_t x) {
    unsigned long top;
    return _BitScanReverse64(&top, x) ? (int)top + 1 : 0;
}
TW_INLINE int tw_trailing_zeros(uint64_t nonzero) {
    unsigned long lowest;
    _BitScanForward64(&lowest, nonzero);
    return (int)lowest;
}
#else
#define TW_INLINE static inline __attribute__((always_inline, unused))
/* Has its own registers. In so large a file, even CPython's accessors are inlined only if asked. */
#define TW_APART static __attribute__((noinline, flatten, unused))
#define tw_likely(x) __builtin_expect(!!(x), 1)
#define tw_unlikely(x) __builtin_expect(!!(x), 0)
#define tw_swap64 __builtin_bswap64
TW_INLINE int tw_bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }
TW_INLINE int tw_trailing_zeros(uint64_t nonzero) { return __builtin_ctzll(nonzero); }
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#error "Tightwire needs a little-endian processor"
#endif

/* The widest field that one 64-bit access covers at every offset within a byte. */
#define TW_WORD_BITS 56
/* Writes are whole words, so a buffer needs this many bytes past the last bit written. */
#define TW_SLACK 16

TW_INLINE uint64_t tw_load(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, 8);
    return word;
}

TW_INLINE uint32_t tw_load32(const uint8_t *at) {
    uint32_t word;
    memcpy(&word, at, 4);
    return word;
}

TW_INLINE void tw_store(uint8_t *at, uint64_t word) { memcpy(at, &word, 8); }

TW_INLINE uint64_t tw_mask(int bits) {
    return bits >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << bits) - 1;
}

/* Reverses the bytes of a value whose width is a whole number of them, at least one. */
TW_INLINE uint64_t tw_swap(uint64_t value, int bits) { return tw_swap64(value) >> (64 - bits); }

/* The bits of a byte that come before bit `phase`. */
TW_INLINE uint8_t tw_earlier_bits(int phase, int msb) {
    return (uint8_t)(msb ? 0xff00 >> phase : (1 << phase) - 1);
}

/* Moves a value to where it lies in a loaded word. Two shifts, as one of 64 is undefined. */
TW_INLINE uint64_t tw_place(uint64_t value, int phase, int bits, int msb) {
    return msb ? tw_swap64(value << (63 - phase - bits) << 1) : value << phase;
}

/* Appends up to TW_WORD_BITS bits, and zeroes the rest of the last byte. */
TW_INLINE void tw_append(uint8_t *data, int64_t pos, uint64_t value, int bits, int msb) {
    uint8_t *at = data + (pos >> 3);
    int phase = (int)(pos & 7);
    tw_store(at, (uint64_t)(*at & tw_earlier_bits(phase, msb)) | tw_place(value, phase, bits, msb));
}

/* Replaces up to TW_WORD_BITS bits, and keeps those on both sides. */
TW_INLINE void tw_overwrite(uint8_t *data, int64_t pos, uint64_t value, int bits, int msb) {
    uint8_t *at = data + (pos >> 3);
    int phase = (int)(pos & 7);
    uint64_t field = tw_place(((uint64_t)1 << bits) - 1, phase, bits, msb);
    tw_store(at, (tw_load(at) & ~field) | tw_place(value, phase, bits, msb));
}

/* Reads up to TW_WORD_BITS bits, all inside the `size` bytes. No byte past those is touched. */
TW_INLINE uint64_t tw_peek(const uint8_t *data, int64_t size, int64_t pos, int bits, int msb) {
    int64_t at = pos >> 3;
    int phase = (int)(pos & 7);
    uint64_t word = 0;
    if (tw_likely(at + 8 <= size)) {
        word = tw_load(data + at);
    } else if (size >= 8 && at < size) {
        word = tw_load(data + size - 8) >> 8 * (at + 8 - size);
    } else {
        for (int64_t i = size - 1; i >= at; i--) word = word << 8 | data[i];
    }
    word = msb ? tw_swap64(word) >> (63 - phase - bits) >> 1 : word >> phase;
    return word & (((uint64_t)1 << bits) - 1);
}

/* Appends whole bytes at any offset. */
TW_APART void tw_append_bytes(uint8_t *data, int64_t pos, const uint8_t *from, int64_t count,
                                   int msb) {
    uint8_t *to = data + (pos >> 3);
    int phase = (int)(pos & 7);
    if (phase == 0) {
        memcpy(to, from, (size_t)count);
        return;
    }
    uint64_t carry = *to & tw_earlier_bits(phase, msb);
    int64_t i = 0;
    for (; i + 8 <= count; i += 8) {
        uint64_t word = tw_load(from + i);
        tw_store(to + i, carry | (msb ? tw_swap64(tw_swap64(word) >> phase) : word << phase));
        carry = msb ? (uint8_t)(word >> 56 << (8 - phase)) : word >> (64 - phase);
    }
    for (; i < count; i++) {
        to[i] = (uint8_t)(carry | (uint64_t)(msb ? from[i] >> phase : from[i] << phase));
        carry = (uint8_t)(msb ? from[i] << (8 - phase) : from[i] >> (8 - phase));
    }
    to[count] = (uint8_t)carry;
}

/* Copies out whole bytes from any offset. */
TW_APART void tw_peek_bytes(const uint8_t *data, int64_t pos, uint8_t *to, int64_t count,
                                 int msb) {
    const uint8_t *from = data + (pos >> 3);
    int phase = (int)(pos & 7);
    if (phase == 0) {
        memcpy(to, from, (size_t)count);
        return;
    }
    int64_t i = 0;
    for (; i + 8 <= count; i += 8) {
        uint64_t word = tw_load(from + i), next = from[i + 8];
        tw_store(to + i, msb ? tw_swap64(tw_swap64(word) << phase | next >> (8 - phase))
                             : word >> phase | next << (64 - phase));
    }
    for (; i < count; i++) {
        to[i] = (uint8_t)(msb ? from[i] << phase | from[i + 1] >> (8 - phase)
                              : from[i] >> phase | from[i + 1] << (8 - phase));
    }
}

/* Copies bits `start` up to `stop` to the same place in `to`, and keeps those on both sides. */
static inline void tw_splice(uint8_t *to, const uint8_t *from, int64_t start, int64_t stop,
                             int msb) {
    if (start == stop) return;
    int64_t first = start >> 3, last = (stop - 1) >> 3;
    uint8_t before = tw_earlier_bits((int)(start & 7), msb);
    uint8_t after = (uint8_t)~tw_earlier_bits((int)(stop - 8 * last), msb);
    uint8_t head = to[first] & before, tail = to[last] & after;
    memcpy(to + first, from + first, (size_t)(last - first + 1));
    to[first] = (uint8_t)((to[first] & ~before) | head);
    to[last] = (uint8_t)((to[last] & ~after) | tail);
}

/* The `2 * width + 1` bits of a meta size as one number, for a value of `width` bits. */
TW_INLINE uint64_t tw_meta_size(uint64_t value, int width, int msb) {
    return (uint64_t)1 << width | (msb ? value : value << (width + 1));
}

/* Takes a meta size from the start of a peek of TW_WORD_BITS, and returns how many bits it has.
 * Returns 0 if that would pass `most_bits`, or if it is longer than its value needs. */
TW_INLINE int tw_parse_meta_size(uint64_t word, int most_bits, int msb, uint64_t *value) {
    int width = msb ? TW_WORD_BITS - tw_bit_length(word)
                    : tw_trailing_zeros(word | (uint64_t)1 << TW_WORD_BITS);
    int bits = 2 * width + 1;
    *value = 0;
    if (tw_unlikely(bits > most_bits)) return 0;
    *value = word >> (msb ? TW_WORD_BITS - bits : width + 1) & (((uint64_t)1 << width) - 1);
    return tw_likely((*value << 1 | 1) >> width) ? bits : 0;
}

/* Most strings in a game are short, and a call to memcpy would cost more than they do. */
TW_INLINE void tw_copy(uint8_t *to, const uint8_t *from, int64_t count) {
    if (count > 16) {
        memcpy(to, from, (size_t)count);
    } else if (count >= 4) {
        /* Four moves that overlap as needed, so nothing branches on the exact size. */
        int64_t step = count >> 3 << 2, last = count - 4;
        memcpy(to, from, 4);
        memcpy(to + step, from + step, 4);
        memcpy(to + last - step, from + last - step, 4);
        memcpy(to + last, from + last, 4);
    } else if (count) {
        to[0] = from[0], to[count >> 1] = from[count >> 1], to[count - 1] = from[count - 1];
    }
}

TW_INLINE int tw_is_ascii(const uint8_t *data, int64_t count) {
    uint64_t seen = 0;
    if (count > 16) {
        for (int64_t i = 0; i + 8 < count; i += 8) seen |= tw_load(data + i);
        seen |= tw_load(data + count - 8);
    } else if (count >= 4) {
        int64_t step = count >> 3 << 2, last = count - 4;
        seen = tw_load32(data) | tw_load32(data + step) | tw_load32(data + last - step) |
               tw_load32(data + last);
    } else if (count) {
        seen = data[0] | data[count >> 1] | data[count - 1];
    }
    return (seen & 0x8080808080808080u) == 0;
}

#endif
