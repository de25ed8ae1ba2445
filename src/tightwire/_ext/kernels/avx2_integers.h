/* Packs, unpacks and range-checks integers in AVX2.
 *
 * Eight codes of `bits` bits fill exactly `bits` bytes, so one pattern of shuffles and shifts
 * serves a whole array. The other bit order is the same with codes and then bytes reversed. */
#ifndef TW_KERNELS_AVX2_INTEGERS_H
#define TW_KERNELS_AVX2_INTEGERS_H

#include "avx2_support.h"

#ifdef TWA_X86_64

/* A shuffle that reverses the first so many bytes of each half. */
TWA_AVX2 TW_INLINE __m256i twa_reversal(int low_bytes, int high_bytes) {
    __m128i up = _mm_setr_epi8(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
    __m256i low = _mm256_castsi128_si256(_mm_sub_epi8(_mm_set1_epi8((char)low_bytes), up));
    return _mm256_inserti128_si256(low, _mm_sub_epi8(_mm_set1_epi8((char)high_bytes), up), 1);
}

/* Closes the gap between the two 64-bit lanes of each half, which hold `bits` bits each. */
TWA_AVX2 TW_INLINE __m256i twa_merge64(__m256i x, int bits) {
    __m256i stays = _mm256_srlv_epi64(x, _mm256_setr_epi64x(0, 64 - bits, 0, 64 - bits));
    return _mm256_or_si256(stays, _mm256_sllv_epi64(_mm256_bsrli_epi128(x, 8),
                                                    _mm256_set1_epi64x(bits)));
}

/* The same for the two 32-bit lanes of each 64. */
TWA_AVX2 TW_INLINE __m256i twa_merge32(__m256i x, int bits) {
    __m256i gap = _mm256_set1_epi64x(((int64_t)1 << 32) - ((int64_t)1 << bits));
    return _mm256_sub_epi64(x, _mm256_mul_epu32(_mm256_shuffle_epi32(x, 0xf5), gap));
}

/* And for the two 16-bit lanes of each 32. */
TWA_AVX2 TW_INLINE __m256i twa_merge16(__m256i x, int bits) {
    __m256i odd = _mm256_sllv_epi32(_mm256_srli_epi32(x, 16), _mm256_set1_epi32(bits));
    return _mm256_or_si256(_mm256_blend_epi16(x, _mm256_setzero_si256(), 0xaa), odd);
}

/* Brings a field of `bits` bits to the bottom of each 64-bit lane: from bit `first` of its half,
 * and from `spacing` bits further on. The upper half starts `late` bits into its first byte.
 * Until it is shifted, the field lies within the lane's low `bytes`. */
typedef struct {
    __m256i shuffle, shift;
} twa_windows;

TWA_AVX2 TW_INLINE twa_windows twa_windows_at(int first, int spacing, int late, int bits, int msb,
                                              int bytes) {
    int at = first + late;
    __m256i starts = _mm256_setr_epi64x(first, first + spacing, at, at + spacing);
    __m256i spread = _mm256_setr_epi64x(0, 0x0808080808080808, 0, 0x0808080808080808);
    __m256i firsts = _mm256_shuffle_epi8(_mm256_srli_epi64(starts, 3), spread);
    int64_t up = 0x0706050403020100, down = 0x0001020304050607 >> (64 - 8 * bytes);
    __m256i order = _mm256_set1_epi64x(msb ? down : up);
    twa_windows windows = {_mm256_add_epi8(firsts, order),
                           _mm256_and_si256(starts, _mm256_set1_epi64x(7))};
    if (msb) windows.shift = _mm256_sub_epi64(_mm256_set1_epi64x(8 * bytes - bits), windows.shift);
    return windows;
}

TWA_AVX2 TW_INLINE __m256i twa_through(const twa_windows *windows, __m256i x) {
    return _mm256_srlv_epi64(_mm256_shuffle_epi8(x, windows->shuffle), windows->shift);
}

TWA_AVX2 TW_INLINE __m256i twa_reverse16_in_64(__m256i x) {
    return _mm256_shufflehi_epi16(_mm256_shufflelo_epi16(x, 0x1b), 0x1b);
}

/* A shuffle that takes the upper 64-bit lane of each half to the byte given, and clears the rest.
 * Adding 0x78 turns 0 to 7 into the bytes of that lane, and sets the top bit of all else. */
TWA_AVX2 TW_INLINE __m256i twa_closing(int low_byte, int high_byte) {
    __m128i up = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m256i from = _mm256_castsi128_si256(_mm_sub_epi8(up, _mm_set1_epi8((char)low_byte)));
    from = _mm256_inserti128_si256(from, _mm_sub_epi8(up, _mm_set1_epi8((char)high_byte)), 1);
    return _mm256_adds_epu8(from, _mm256_set1_epi8(0x78));
}

TWA_AVX2 TW_INLINE __m256i twa_close(__m256i x, __m256i closing) {
    __m256i lower = _mm256_blend_epi32(x, _mm256_setzero_si256(), 0xcc);
    return _mm256_or_si256(lower, _mm256_shuffle_epi8(x, closing));
}

/* Merges eight codes of up to 14 bits in each half. It multiplies, since shifts by lane are slow on
 * some processors. */
typedef struct {
    __m256i pairs, low, high, close;
} twa_merger;

TWA_AVX2 TW_INLINE twa_merger twa_merger_of(int bits) {
    /* At an odd width the second four start inside a byte, so they are also moved up a nibble. */
    int64_t nibble = bits % 2 ? 16 : 1, pair = (int64_t)1 << 2 * bits;
    twa_merger merger = {_mm256_set1_epi32(1 | 0x10000 << bits),
                         _mm256_setr_epi64x(1, nibble, 1, nibble),
                         _mm256_setr_epi64x(pair, pair * nibble, pair, pair * nibble),
                         twa_closing(bits / 2, bits / 2)};
    return merger;
}

TWA_AVX2 TW_INLINE __m256i twa_into_fours(const twa_merger *m, __m256i x) {
    x = _mm256_madd_epi16(x, m->pairs);
    return _mm256_or_si256(_mm256_mul_epu32(x, m->low),
                           _mm256_mul_epu32(_mm256_shuffle_epi32(x, 0xf5), m->high));
}

TWA_AVX2 static int twa_pack16_avx2(const twa_packing *p, const uint8_t *lanes, int count,
                                    uint8_t *packed) {
    const uint8_t *end = lanes + 2 * count;
    int bits = p->bits, msb = p->msb;
    __m256i lo = _mm256_set1_epi16((short)p->lo), bias = _mm256_set1_epi16((short)p->bias);
    __m256i span = _mm256_set1_epi16((short)p->span), furthest = span;
    __m256i mask = _mm256_set1_epi16((short)tw_mask(bits)), reversal = twa_reversal(bits, bits);
    if (!msb && p->lo == p->bias && bits <= 14) {
        /* The last merge runs a turn behind, so that it need not wait for the multiplications. */
        twa_merger merger = twa_merger_of(bits);
        __m256i fours = _mm256_setzero_si256();
        for (uint8_t *behind = packed; lanes != end; lanes += 32, packed += 2 * bits) {
            __m256i x = _mm256_sub_epi16(twa_load256(lanes), lo);
            twa_prefetch_ahead(lanes);
            twa_store_halves(behind, bits, twa_close(fours, merger.close));
            furthest = _mm256_max_epu16(furthest, x);
            fours = twa_into_fours(&merger, x);
            behind = packed;
        }
        twa_store_halves(packed - 2 * bits, bits, twa_close(fours, merger.close));
    }
    for (; lanes != end; lanes += 32, packed += 2 * bits) {
        __m256i x = twa_load256(lanes);
        furthest = _mm256_max_epu16(furthest, _mm256_sub_epi16(x, lo));
        x = _mm256_and_si256(_mm256_sub_epi16(x, bias), mask);
        if (msb) x = _mm256_shuffle_epi32(twa_reverse16_in_64(x), 0x4e);
        x = twa_merge64(twa_merge32(twa_merge16(x, bits), 2 * bits), 4 * bits);
        twa_store_halves(packed, bits, msb ? _mm256_shuffle_epi8(x, reversal) : x);
    }
    return twa_same(furthest, span);
}

/* Stores eight codes of up to 28 bits, lowest bit first. One shift gives each pair its place within
 * a byte, and shuffles move the bytes, among them the one that the halves share at an odd width. */
TWA_AVX2 TW_INLINE void twa_store_short_codes(uint8_t *packed, __m256i x, int bits) {
    int second = 2 * bits, third = bits % 2 * 4, fourth = third + second;
    __m256i shift = _mm256_setr_epi64x(0, second % 8, third, fourth % 8);
    __m256i shared = _mm256_setr_epi64x(-1, -1, -256 + bits / 2, -1);
    x = _mm256_sllv_epi64(twa_merge32(x, bits), shift);
    x = twa_close(x, twa_closing(second / 8, fourth / 8));
    __m256i carried = _mm256_shuffle_epi8(_mm256_permute2x128_si256(x, x, 0), shared);
    twa_store_halves(packed, bits / 2, _mm256_or_si256(x, carried));
}

/* Stores any eight codes. */
TWA_AVX2 TW_INLINE void twa_store_codes(uint8_t *packed, __m256i x, int bits, int msb) {
    if (!msb && bits <= 28) {
        twa_store_short_codes(packed, x, bits);
        return;
    }
    int low_bytes = bits / 2, high_bytes = bits - low_bytes;
    /* At an odd width the low half ends inside a byte, and the high half takes its last nibble. */
    int nibble = 4 * bits - 4, holder = nibble / 64 * 2;
    __m256i before = _mm256_setr_epi32(0, 0, 0, 0, holder, holder + 1, 4, 5);
    __m256i up = _mm256_setr_epi64x(0, 0, 4, 4), down = _mm256_setr_epi64x(64, 64, nibble % 64, 60);
    __m256i reversal = twa_reversal(high_bytes, low_bytes);
    if (msb) x = _mm256_permutevar8x32_epi32(x, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0));
    x = twa_merge64(twa_merge32(x, bits), 2 * bits);
    if (bits & 1) {
        __m256i carried = _mm256_srlv_epi64(_mm256_permutevar8x32_epi32(x, before), down);
        x = _mm256_or_si256(_mm256_sllv_epi64(x, up), carried);
    }
    if (msb) x = _mm256_shuffle_epi8(_mm256_permute4x64_epi64(x, 0x4e), reversal);
    twa_store_halves(packed, msb ? high_bytes : low_bytes, x);
}

TWA_AVX2 static int twa_pack32_avx2(const twa_packing *p, const uint8_t *lanes, int count,
                                    uint8_t *packed) {
    int bits = p->bits, msb = p->msb;
    __m256i lo = _mm256_set1_epi32((int)p->lo), bias = _mm256_set1_epi32((int)p->bias);
    __m256i span = _mm256_set1_epi32((int)p->span), furthest = span;
    __m256i mask = _mm256_set1_epi32((int)tw_mask(bits));
    for (const uint8_t *end = lanes + 4 * count; lanes != end; lanes += 32, packed += bits) {
        __m256i x = twa_load256(lanes);
        furthest = _mm256_max_epu32(furthest, _mm256_sub_epi32(x, lo));
        twa_store_codes(packed, _mm256_and_si256(_mm256_sub_epi32(x, bias), mask), bits, msb);
    }
    return twa_same(furthest, span);
}

/* Brings eight codes of up to 16 bits to the bottom of the lanes of each half. A code lies within
 * the byte of its lowest bit and two others, and one factor moves all three into place. */
typedef struct {
    __m256i lowest, others, factor;
} twa_triples;

TWA_AVX2 TW_INLINE twa_triples twa_triples_of(int bits, int msb) {
    __m256i lane = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7);
    __m256i at = _mm256_add_epi16(_mm256_mullo_epi16(lane, _mm256_set1_epi16((short)bits)),
                                  _mm256_set1_epi16((short)(msb ? bits - 1 : 0)));
    __m256i byte = _mm256_mullo_epi16(_mm256_srli_epi16(at, 3), _mm256_set1_epi16(0x0101));
    /* A shuffle counts modulo 16, so 15 and 14 bytes on are one and two back. */
    __m256i others = _mm256_add_epi16(byte, _mm256_set1_epi16(msb ? 0x0e0f : 0x0201));
    __m256i powers = _mm256_set1_epi64x(msb ? (int64_t)0x8040201008040201u : 0x0102040810204080);
    __m256i bit = _mm256_or_si256(_mm256_and_si256(at, _mm256_set1_epi16(7)),
                                  _mm256_set1_epi16(INT16_MIN));
    twa_triples triples = {_mm256_or_si256(byte, _mm256_set1_epi16(0x80)), others,
                           _mm256_slli_epi16(_mm256_shuffle_epi8(powers, bit), 1)};
    return triples;
}

TWA_AVX2 TW_INLINE __m256i twa_read_triples(const twa_triples *t, __m256i x) {
    return _mm256_or_si256(_mm256_mulhi_epu16(_mm256_shuffle_epi8(x, t->lowest), t->factor),
                           _mm256_mullo_epi16(_mm256_shuffle_epi8(x, t->others), t->factor));
}

TWA_AVX2 static int twa_unpack16_avx2(const twa_packing *p, const uint8_t *packed, int count,
                                      uint8_t *lanes) {
    int bits = p->bits;
    __m256i lo = _mm256_set1_epi16((short)p->lo), mask = _mm256_set1_epi16((short)tw_mask(bits));
    __m256i first = _mm256_set1_epi16((short)(p->lo - p->bias));
    __m256i span = _mm256_set1_epi16((short)p->span), furthest = span;
    twa_triples triples = twa_triples_of(bits, p->msb);
    for (uint8_t *end = lanes + 2 * count; lanes != end; lanes += 32, packed += 2 * bits) {
        __m256i x = twa_read_triples(&triples, twa_load_halves(packed, packed + bits));
        x = _mm256_and_si256(_mm256_sub_epi16(x, first), mask);
        furthest = _mm256_max_epu16(furthest, x);
        twa_prefetch_ahead(lanes);
        twa_store256(lanes, _mm256_add_epi16(x, lo));
    }
    return twa_same(furthest, span);
}

TWA_AVX2 static int twa_unpack32_avx2(const twa_packing *p, const uint8_t *packed, int count,
                                      uint8_t *lanes) {
    int bits = p->bits;
    __m256i lo = _mm256_set1_epi32((int)p->lo), mask = _mm256_set1_epi32((int)tw_mask(bits));
    __m256i first = _mm256_set1_epi32((int)(p->lo - p->bias));
    __m256i span = _mm256_set1_epi32((int)p->span), furthest = span;
    twa_windows even = twa_windows_at(0, 2 * bits, bits % 2 * 4, bits, p->msb, 8);
    twa_windows odd = twa_windows_at(bits, 2 * bits, bits % 2 * 4, bits, p->msb, 8);
    for (uint8_t *end = lanes + 4 * count; lanes != end; lanes += 32, packed += bits) {
        __m256i x = twa_load_halves(packed, packed + bits / 2);
        __m256i upper = _mm256_slli_epi64(twa_through(&odd, x), 32);
        x = _mm256_blend_epi32(twa_through(&even, x), upper, 0xaa);
        x = _mm256_and_si256(_mm256_sub_epi32(x, first), mask);
        furthest = _mm256_max_epu32(furthest, x);
        twa_store256(lanes, _mm256_add_epi32(x, lo));
    }
    return twa_same(furthest, span);
}

TWA_AVX2 TW_INLINE __m256i twa_low_halves(__m256i a, __m256i b) {
    __m256 lows = _mm256_shuffle_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), 0x88);
    return _mm256_permute4x64_epi64(_mm256_castps_si256(lows), 0xd8);
}

TWA_AVX2 static int twa_narrow_avx2(const twa_column *c, const uint8_t *numbers, int count,
                                    uint32_t *lanes) {
    __m256i lo = _mm256_set1_epi64x((int64_t)c->lo);
    /* The high half of each span is zero, so comparing halves is enough. */
    __m256i span = _mm256_set1_epi64x((int64_t)c->span), furthest = span;
    for (int i = 0; i < count; i += 8, numbers += 64) {
        __m256i a = twa_load256(numbers), b = twa_load256(numbers + 32);
        __m256i further = _mm256_max_epu32(_mm256_sub_epi64(a, lo), _mm256_sub_epi64(b, lo));
        furthest = _mm256_max_epu32(furthest, further);
        twa_store256(lanes + i, twa_low_halves(a, b));
    }
    return twa_same(furthest, span);
}

#endif
#endif
