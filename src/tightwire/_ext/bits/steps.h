/* Between floats and whole steps of `numerator / denominator`. Every operation must round by
 * itself, so that all processors agree: setup.py and bits.h turn fused multiply-adds off. */
#ifndef TW_STEPS_H
#define TW_STEPS_H

#include "bits.h"

#include <math.h>

/* A number of steps is the floor of this. */
TW_INLINE double tw_half_step_up(double value, double numerator, double denominator) {
    double scaled = value * denominator;
    return (numerator != 1.0 ? scaled / numerator : scaled) + 0.5;
}

TW_INLINE double tw_whole_steps(double value, double numerator, double denominator) {
    return floor(tw_half_step_up(value, numerator, denominator));
}

/* The same without a call, for a result that fits. */
TW_INLINE int64_t tw_nearest_step(double value, double numerator, double denominator) {
    double scaled = tw_half_step_up(value, numerator, denominator);
    int64_t whole = (int64_t)scaled;
    return whole - (scaled < (double)whole);
}

TW_INLINE double tw_step_value(int64_t steps, double numerator, double denominator) {
    return (double)steps * numerator / denominator;
}

#endif
