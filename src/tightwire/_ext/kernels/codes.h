/* Between rows of 64-bit values and their codes on the wire, in place, for a column of any kind. */
#ifndef TW_KERNELS_CODES_H
#define TW_KERNELS_CODES_H

#include "cells.h"

typedef struct {
    const twa_kernels *kernels;
    uint64_t values[TWA_BLOCK], words[TWA_BLOCK];
    uint32_t lanes[TWA_BLOCK];
    uint8_t packed[4 * TWA_BLOCK + TWA_REACH];
} twa_workspace;

TW_INLINE int twa_whole_groups(int count) { return count & -TWA_GROUP; }

static int twa_is_member(const twa_column *c, uint64_t distance) {
    const uint8_t *at = (const uint8_t *)c->members;
    for (int64_t left = c->member_count; left > 1; left -= left / 2) {
        at += tw_load(at + left / 2 * 8) <= distance ? left / 2 * 8 : 0;
    }
    return tw_load(at) == distance;
}

TW_APART int twa_allows(const twa_column *c, const uint64_t *numbers, int count) {
    uint64_t lo = c->lo, span = c->span, borrows = 0, seen = 0;
    for (int i = 0; i < count; i++) {
        /* The borrow of `span - distance`, since not every vector unit can compare 64 bits. */
        uint64_t distance = numbers[i] - lo;
        borrows |= (~span & distance) | (~(span ^ distance) & (span - distance));
        seen |= numbers[i];
    }
    for (int i = 0; c->member_count && i < count; i++) {
        if (!twa_is_member(c, numbers[i] - lo)) return 0;
    }
    return !(borrows >> 63) && !(seen & c->stray);
}

static void twa_clamp(const twa_column *c, uint64_t *numbers, int count) {
    uint64_t flip = (uint64_t)(c->type == 'i') << 63, lo = c->lo ^ flip, hi = lo + c->span;
    for (int i = 0; i < count; i++) {
        uint64_t number = numbers[i] ^ flip;
        numbers[i] = (number < lo ? lo : number > hi ? hi : number) ^ flip;
    }
}

TW_APART int twa_within_bounds(const twa_column *c, uint64_t *reals, int count, int clamp) {
    double least = c->least, most = c->most;
    for (int i = 0; c->bounded && i < count; i++) {
        double real = twa_as_real(reals[i]);
        if (tw_likely(real >= least && real <= most)) continue;
        if (!clamp || real != real) return 0;
        reals[i] = twa_as_pattern(real < least ? least : most);
    }
    return 1;
}

static int twa_to_floats(const twa_column *c, uint64_t *values, int count) {
    if (!twa_within_bounds(c, values, count, c->clamp)) return 0;
    if (c->bits == 64) return 1;
    /* Halfway from the largest finite value to the next power of two. */
    uint64_t overflow = twa_as_pattern(c->bits == 32 ? 0x1.ffffffp127 : 65520.0), too_large = 0;
    for (int i = 0; i < count; i++) {
        /* Sizes are ordered as their bits are: the top bit is set from there up to infinity. */
        uint64_t size = values[i] & tw_mask(63);
        too_large |= ~(size - overflow) & (size - twa_as_pattern(INFINITY));
    }
    if (too_large >> 63) return 0;
    twa_narrow_floats(values, count, c->bits);
    if (!c->bounded) return 1;
    twa_widen_floats(values, count, c->bits);
    if (!twa_within_bounds(c, values, count, 0)) return 0;
    twa_narrow_floats(values, count, c->bits);
    return 1;
}

static int twa_to_steps(twa_workspace *work, const twa_column *c, uint64_t *values, int count) {
    int32_t *quick = (int32_t *)work->lanes;
    int done = c->step_high ? twa_whole_groups(count) : 0;
    if (!work->kernels->quantise(c, (uint8_t *)values, done, quick)) done = 0;
    for (int i = 0; i < done; i++) values[i] = (uint64_t)(int64_t)quick[i];
    if (!twa_within_bounds(c, values + done, count - done, c->clamp)) return 0;
    double first = (double)(int64_t)c->lo, last = (double)(int64_t)(c->lo + c->span);
    for (int i = done; i < count; i++) {
        double steps = tw_whole_steps(twa_as_real(values[i]), c->numerator, c->denominator);
        if (!isfinite(steps)) return 0;
        if (c->kind == TWA_ANGLE) {
            steps = fmod(steps, last + 1);
            if (steps < 0) steps += last + 1;
        }
        values[i] = (uint64_t)(int64_t)(steps < first ? first : steps > last ? last : steps);
    }
    return 1;
}

static void twa_from_steps(twa_workspace *work, const twa_column *c, uint64_t *values, int count) {
    int32_t *quick = (int32_t *)work->lanes;
    int done = c->step_high ? twa_whole_groups(count) : 0;
    for (int i = 0; i < done; i++) quick[i] = (int32_t)values[i];
    work->kernels->dequantise(c, quick, done, (uint8_t *)values);
    for (int i = done; i < count; i++) {
        values[i] = twa_as_pattern(tw_step_value((int64_t)values[i], c->numerator, c->denominator));
    }
}

/* Between two's complement and Lidgren's form, or between the orders of words, either way. */
TW_APART void twa_apply_quirks(const twa_column *c, uint64_t *codes, int count) {
    for (int i = 0; c->sign_on_top && i < count; i++) {
        if (codes[i] >> (c->bits - 1)) codes[i] ^= tw_mask(c->bits - 1);
    }
    for (int i = 0; c->low_word_first && i < count; i++) codes[i] = codes[i] << 32 | codes[i] >> 32;
}

TW_APART void twa_swap_bytes(const twa_column *c, uint64_t *codes, int count) {
    for (int i = 0; c->swapped && i < count; i++) codes[i] = tw_swap(codes[i], c->bits);
}

static int twa_to_codes(twa_workspace *work, const twa_column *c, uint64_t *values, int count) {
    if (c->kind == TWA_INT) {
        if (c->clamp) twa_clamp(c, values, count);
        if (!twa_allows(c, values, count)) return 0;
    } else if (c->kind == TWA_FLOAT) {
        if (!twa_to_floats(c, values, count)) return 0;
    } else if (!twa_to_steps(work, c, values, count)) {
        return 0;
    }
    uint64_t bias = c->bias, mask = tw_mask(c->bits);
    for (int i = 0; i < count; i++) values[i] = (values[i] - bias) & mask;
    twa_apply_quirks(c, values, count);
    twa_swap_bytes(c, values, count);
    return 1;
}

static int twa_from_codes(twa_workspace *work, const twa_column *c, uint64_t *values, int count) {
    twa_swap_bytes(c, values, count);
    twa_apply_quirks(c, values, count);
    if (c->kind == TWA_FLOAT) {
        twa_widen_floats(values, count, c->bits);
        return twa_within_bounds(c, values, count, 0);
    }
    /* Counting on from the code of `lo` undoes a bias and two's complement alike. */
    uint64_t lo = c->lo, first = lo - c->bias, mask = tw_mask(c->bits);
    for (int i = 0; (lo | first) && i < count; i++) values[i] = ((values[i] - first) & mask) + lo;
    if (!twa_allows(c, values, count)) return 0;
    if (c->kind != TWA_INT) twa_from_steps(work, c, values, count);
    return 1;
}

#endif
