/* Between an array's own cells, of any dtype, stride and byte order, and rows of 64-bit values. */
#ifndef TW_KERNELS_CELLS_H
#define TW_KERNELS_CELLS_H

#include <math.h>

#include "column.h"

static double twa_from_half(uint64_t half) {
    uint64_t exponent = half >> 10 & 31, fraction = half & 1023, sign = half >> 15 << 63;
    if (exponent == 0) return twa_as_real(sign | twa_as_pattern((double)fraction * 0x1p-24));
    return twa_as_real(sign | (exponent == 31 ? 2047 : exponent + 1008) << 52 | fraction << 42);
}

/* Rounds to nearest even. What is too large becomes infinite. */
static uint64_t twa_to_half(double real) {
    uint64_t sign = twa_as_pattern(real) >> 63 << 15, size = twa_as_pattern(fabs(real));
    if (!(fabs(real) < 65520.0)) return sign | (real == real ? 0x7c00 : 0x7e00);
    /* At 2**28 a double's last bit is worth a subnormal's, so the addition does the rounding. */
    if (fabs(real) < 0x1p-14) return sign | (twa_as_pattern(fabs(real) + 0x1p28) & 2047);
    return sign | (((size + tw_mask(41) + (size >> 42 & 1)) >> 42) - (1008 << 10));
}

/* Widens the bits of floats to those of doubles, in place. */
TW_APART void twa_widen_floats(uint64_t *values, int count, int bits) {
    for (int i = 0; bits == 16 && i < count; i++) {
        values[i] = twa_as_pattern(twa_from_half(values[i]));
    }
    for (int i = 0; bits == 32 && i < count; i++) {
        uint32_t single = (uint32_t)values[i];
        values[i] = twa_as_pattern(twa_get_f32(&single));
    }
}

TW_APART void twa_narrow_floats(uint64_t *values, int count, int bits) {
    for (int i = 0; bits == 16 && i < count; i++) values[i] = twa_to_half(twa_as_real(values[i]));
    for (int i = 0; bits == 32 && i < count; i++) {
        float single = (float)twa_as_real(values[i]);
        values[i] = twa_get_u32(&single);
    }
}

/* Gives integers for an integer column, and the bits of doubles for any other. */
TW_APART int twa_gather(const twa_column *c, const uint8_t *cell, int64_t stride, int count,
                         uint64_t *TWA_RESTRICT values) {
    int bits = 8 * c->size;
    if (c->type == 'f' && bits == 32 && stride == 4 && !c->foreign) {
        for (size_t i = 0; i < (size_t)count; i++) {
            values[i] = twa_as_pattern(twa_get_f32(cell + 4 * i));
        }
        return 1;
    }
    if (bits == 64 && stride == 8) {
        memcpy(values, cell, 8 * (size_t)count);
    } else if (bits == 8) {
        for (int i = 0; i < count; i++) values[i] = cell[i * stride];
    } else if (bits == 16) {
        for (int i = 0; i < count; i++) values[i] = twa_get_u16(cell + i * stride);
    } else if (bits == 32) {
        for (int i = 0; i < count; i++) values[i] = twa_get_u32(cell + i * stride);
    } else {
        for (int i = 0; i < count; i++) values[i] = tw_load(cell + i * stride);
    }
    if (c->foreign) {
        for (int i = 0; i < count; i++) values[i] = tw_swap(values[i], bits);
    }
    if (c->type == 'f') {
        twa_widen_floats(values, count, bits);
        return 1;
    }
    if (c->type == 'b') {
        for (int i = 0; i < count; i++) values[i] = (values[i] + 255) >> 8;
    } else if (c->type == 'i' && bits < 64) {
        uint64_t sign = (uint64_t)1 << (bits - 1);
        for (int i = 0; i < count; i++) values[i] = (values[i] ^ sign) - sign;
    }
    if (c->kind == TWA_INT) return 1;
    uint64_t exact = (uint64_t)1 << 53, below = c->type == 'i' ? exact : 0;
    for (int i = 0; i < count; i++) {
        if (values[i] + below > exact + below) return 0;
        values[i] = twa_as_pattern((double)(int64_t)values[i]);
    }
    return 1;
}

/* The reverse, into cells that can hold the values. It overwrites `values`. */
TW_APART void twa_scatter(const twa_column *c, uint64_t *TWA_RESTRICT values, int count,
                           uint8_t *cell, int64_t stride) {
    if (c->type == 'f') twa_narrow_floats(values, count, 8 * c->size);
    if (c->type == 'b') {
        for (int i = 0; i < count; i++) cell[i * stride] = values[i] != 0;
    } else if (c->size == 1) {
        for (int i = 0; i < count; i++) cell[i * stride] = (uint8_t)values[i];
    } else if (c->size == 2) {
        for (int i = 0; i < count; i++) twa_set_u16(cell + i * stride, (uint16_t)values[i]);
    } else if (c->size == 4) {
        for (int i = 0; i < count; i++) twa_set_u32(cell + i * stride, (uint32_t)values[i]);
    } else {
        for (int i = 0; i < count; i++) tw_store(cell + i * stride, values[i]);
    }
}

#endif
