/* Turns floats into steps or packed codes, and back, in AVX2. */
#ifndef TW_KERNELS_AVX2_FLOATS_H
#define TW_KERNELS_AVX2_FLOATS_H

#include "avx2_integers.h"

#ifdef TWA_X86_64

/* Gives the steps of eight floats, less `origin`, and marks those `outside` the bounds. */
TWA_AVX2 TW_INLINE __m256i twa_steps(const twa_column *c, const uint8_t *reals, int32_t origin,
                                     int usual, __m256d *outside) {
    __m256d a = _mm256_castsi256_pd(twa_load256(reals));
    __m256d b = _mm256_castsi256_pd(twa_load256(reals + 32));
    twa_prefetch_ahead(reals);
    /* Given a NaN, min and max return their second argument, so one of them keeps it. */
    __m256d under = _mm256_cmp_pd(_mm256_min_pd(a, b), _mm256_set1_pd(c->least), _CMP_NGE_UQ);
    __m256d over = _mm256_cmp_pd(_mm256_max_pd(b, a), _mm256_set1_pd(c->most), _CMP_NLE_UQ);
    *outside = _mm256_or_pd(*outside, _mm256_or_pd(under, over));
    __m256d numerator = _mm256_set1_pd(c->numerator), denominator = _mm256_set1_pd(c->denominator);
    __m256d half = _mm256_set1_pd(0.5), shifter = _mm256_set1_pd(TWA_SHIFTER - origin);
    a = _mm256_mul_pd(a, denominator), b = _mm256_mul_pd(b, denominator);
    if (!usual && c->numerator != 1.0) {
        a = _mm256_div_pd(a, numerator), b = _mm256_div_pd(b, numerator);
    }
    a = _mm256_add_pd(_mm256_floor_pd(_mm256_add_pd(a, half)), shifter);
    b = _mm256_add_pd(_mm256_floor_pd(_mm256_add_pd(b, half)), shifter);
    return twa_low_halves(_mm256_castpd_si256(a), _mm256_castpd_si256(b));
}

/* The same for any column: wrapped, or held to the first and last step. */
TWA_AVX2 TW_INLINE __m256i twa_allowed_steps(const twa_column *c, const uint8_t *reals,
                                             __m256d *outside) {
    __m256i x = twa_steps(c, reals, 0, 0, outside), turn = _mm256_set1_epi32(twa_turn(c));
    if (c->kind == TWA_ANGLE) {
        /* Unsigned, a negative number is huge: the least of the three is inside the turn. */
        __m256i turned = _mm256_min_epu32(_mm256_add_epi32(x, turn), _mm256_sub_epi32(x, turn));
        return _mm256_min_epu32(x, turned);
    }
    __m256i first = _mm256_set1_epi32((int)c->lo), last = _mm256_set1_epi32((int)(c->lo + c->span));
    return _mm256_min_epi32(_mm256_max_epi32(x, first), last);
}

TWA_AVX2 static int twa_quantise_avx2(const twa_column *column, const uint8_t *reals, int count,
                                      int32_t *steps) {
    const twa_column c = *column; /* which no store can change, so it stays in registers */
    __m256d outside = _mm256_setzero_pd();
    for (int i = 0; i < count; i += 8, reals += 64) {
        twa_store256(steps + i, twa_allowed_steps(&c, reals, &outside));
    }
    return !_mm256_movemask_pd(outside);
}

TWA_AVX2 static int twa_pack_reals_avx2(const twa_packing *p, const uint8_t *reals, int count,
                                        uint8_t *packed) {
    const twa_column c = *p->column;
    const uint8_t *end = reals + 8 * count;
    int bits = p->bits, msb = p->msb;
    __m256d outside = _mm256_setzero_pd();
    if (c.kind == TWA_STEPPED && c.numerator == 1.0 && c.lo == c.bias && !c.rounds_past) {
        /* Packing runs a turn behind, so that its work is ready while the floats' is under way. */
        __m256i codes = twa_steps(&c, reals, (int32_t)c.lo, 1, &outside);
        for (reals += 64; reals != end; reals += 64, packed += bits) {
            __m256i next = twa_steps(&c, reals, (int32_t)c.lo, 1, &outside);
            twa_store_codes(packed, codes, bits, msb);
            codes = next;
        }
        twa_store_codes(packed, codes, bits, msb);
    }
    __m256i bias = _mm256_set1_epi32((int)c.bias), mask = _mm256_set1_epi32((int)tw_mask(bits));
    for (; reals != end; reals += 64, packed += bits) {
        __m256i codes = _mm256_sub_epi32(twa_allowed_steps(&c, reals, &outside), bias);
        twa_store_codes(packed, _mm256_and_si256(codes, mask), bits, msb);
    }
    return !_mm256_movemask_pd(outside);
}

TWA_AVX2 TW_INLINE void twa_store_reals(uint8_t *reals, __m256d steps, __m256d high, __m256d low) {
    __m256d x = _mm256_add_pd(_mm256_mul_pd(steps, high), _mm256_mul_pd(steps, low));
    twa_store256(reals, _mm256_castpd_si256(x));
}

TWA_AVX2 static void twa_dequantise_avx2(const twa_column *c, const int32_t *steps, int count,
                                         uint8_t *reals) {
    __m256d high = _mm256_set1_pd(c->step_high), low = _mm256_set1_pd(c->step_low);
    for (int i = 0; i < count; i += 4, reals += 32) {
        __m128i whole = _mm_loadu_si128((const __m128i *)(steps + i));
        twa_store_reals(reals, _mm256_cvtepi32_pd(whole), high, low);
    }
}

/* Reads four codes as floats with no shift or conversion. Each stays where the shuffle leaves it,
 * under the exponent that makes its lowest bit worth 1. */
typedef struct {
    __m256i shuffle, mask, exponent;
    __m256d zero;
} twa_in_place;

TWA_AVX2 TW_INLINE twa_in_place twa_in_place_at(const twa_packing *p, int first) {
    twa_windows windows = twa_windows_at(first, p->bits, 2 * p->bits, p->bits, p->msb, 6);
    int64_t sign = !p->bias && (int32_t)p->lo < 0 ? (int64_t)1 << (p->bits - 1) : 0;
    __m256i power = _mm256_sub_epi64(_mm256_set1_epi64x(1023 + 52), windows.shift);
    __m256i exponent = _mm256_slli_epi64(power, 52);
    __m256d code_of_zero = _mm256_set1_pd((double)(sign - (int32_t)p->bias));
    twa_in_place reader = {
        windows.shuffle,
        _mm256_sllv_epi64(_mm256_set1_epi64x((int64_t)tw_mask(p->bits)), windows.shift),
        _mm256_or_si256(exponent, _mm256_sllv_epi64(_mm256_set1_epi64x(sign), windows.shift)),
        _mm256_add_pd(_mm256_castsi256_pd(exponent), code_of_zero),
    };
    return reader;
}

TWA_AVX2 TW_INLINE __m256d twa_read_steps(const twa_in_place *reader, const uint8_t *packed) {
    __m256i x = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)packed));
    x = _mm256_and_si256(_mm256_shuffle_epi8(x, reader->shuffle), reader->mask);
    return _mm256_sub_pd(_mm256_castsi256_pd(_mm256_xor_si256(x, reader->exponent)), reader->zero);
}

TWA_AVX2 static int twa_unpack_reals_avx2(const twa_packing *p, const uint8_t *packed, int count,
                                          uint8_t *reals) {
    int bits = p->bits, counts_from_first = p->lo == p->bias;
    twa_in_place early = twa_in_place_at(p, 0), late = twa_in_place_at(p, bits % 2 * 4);
    __m256d high = _mm256_set1_pd(p->column->step_high), low = _mm256_set1_pd(p->column->step_low);
    __m256d first = _mm256_set1_pd((int32_t)p->lo), least = first;
    __m256d last = _mm256_set1_pd((int32_t)(p->lo + p->span)), most = last;
    for (uint8_t *end = reals + 8 * count; reals != end; reals += 64, packed += bits) {
        __m256d a = twa_read_steps(&early, packed), b = twa_read_steps(&late, packed + bits / 2);
        if (!counts_from_first) least = _mm256_min_pd(least, _mm256_min_pd(a, b));
        most = _mm256_max_pd(most, _mm256_max_pd(a, b));
        twa_prefetch_ahead(reals);
        twa_store_reals(reals, a, high, low);
        twa_store_reals(reals + 32, b, high, low);
    }
    __m256d under = _mm256_cmp_pd(least, first, _CMP_LT_OQ);
    return !_mm256_movemask_pd(_mm256_or_pd(under, _mm256_cmp_pd(most, last, _CMP_GT_OQ)));
}

#endif
#endif
