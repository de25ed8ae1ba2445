/* The statistics, and how one number is coded against what it was. */
#ifndef TW_SNAPSHOT_MODEL_H
#define TW_SNAPSHOT_MODEL_H

#include "rows.h"

/* What is known of a column beforehand. 0 to 5 grade its last change, from none to large. */
enum { SNAP_SPAWN_FROM_OTHER = 6, SNAP_SPAWN_FROM_ITSELF = 7, SNAP_SITUATIONS = 8 };
enum { SNAP_TREND_LIMIT = 32, SNAP_WIDTH_TO_REMEMBER = 7, SNAP_WIDEST_WITH_A_LEAN = 8 };

/* A keyframe lists cells and tables in the order in which they stand here. */
typedef struct {
    /* Values that were dear to send, each in the slot that its hash picks. */
    uint32_t recent[16];
    /* Above zero while repeating the last change predicts better than no change does. */
    int32_t trend;
    struct {
        SnapCell changed[SNAP_SITUATIONS][32];
        SnapCell sign[24];
        SnapCell lean[SNAP_WIDEST_WITH_A_LEAN - 1];
        SnapCell same_length;
        SnapCell same_byte[2];
    } cells;
    struct {
        /* A blob or a list has other uses for these. */
        SnapTable token[SNAP_SITUATIONS];
        SnapTable later[2];
        SnapTable slot[4];
    } tables;
} SnapColumnStats;

typedef struct {
    struct {
        SnapCell partial, off_beat, has_tick, listed, flag;
        SnapCell outcome[21][2][3];
    } cells;
    struct {
        SnapTable age[2];
        SnapTable action[10];
        SnapTable merged[3], tick[3], rank[3], gap[3], kind[3], misc[3];
        SnapTable lived[2][3], source[2][3];
    } tables;
    SnapColumnStats columns[];
} SnapStats;

static SnapStatus snap_prepare_kind(SnapLayout *layout, uint32_t index, SnapStats *all_stats) {
    SnapKind *kind = &layout->kinds[index];
    SnapDraft zeros = {0};
    if (snap_reserve(&zeros, kind->column_count)) return SNAP_NO_MEMORY;
    kind->columns = layout->columns + kind->first_column;
    for (uint32_t i = 0; i < kind->column_count; i++) {
        SnapColumn *column = &kind->columns[i];
        SnapColumnStats *stats = &all_stats->columns[kind->first_column + i];
        column->widest = snap_width((uint32_t)(column->size / 2));
        kind->has_tail |= !column->size;
        layout->has_tails |= !column->size;
        zeros.words[zeros.length++] = column->zero;
        for (int slot = 0; slot < 16; slot++) stats->recent[slot] = column->zero;
        stats->trend = 0;
        snap_reset_cells(&stats->cells, sizeof stats->cells);
        snap_reset_tables(&stats->tables, sizeof stats->tables);
    }
    kind->blank = snap_new_row(layout, index, &zeros, 0);
    snap_free_draft(&zeros);
    return kind->blank ? SNAP_OK : SNAP_NO_MEMORY;
}

/* Completes a layout that has been given its columns, and each kind's share of them. */
static SnapStatus snap_prepare_layout(SnapLayout *layout, uint32_t all_kinds) {
    layout->stats_bytes = sizeof(SnapStats) + layout->column_count * sizeof(SnapColumnStats);
    SnapStats *stats = layout->fresh_stats = PyMem_Malloc(layout->stats_bytes);
    if (!stats) return SNAP_NO_MEMORY;
    snap_reset_cells(&stats->cells, sizeof stats->cells);
    snap_reset_tables(&stats->tables, sizeof stats->tables);
    for (uint32_t index = 0; index < all_kinds; index++)
        if (snap_prepare_kind(layout, index, stats)) return SNAP_NO_MEMORY;
    return SNAP_OK;
}

/* The shorter way round from one value of a column to another. */
TW_INLINE int64_t snap_difference(uint32_t to, uint32_t from, int64_t size) {
    int64_t difference = (int64_t)to - from;
    if (tw_likely((uint64_t)(difference + (size >> 1)) < (uint64_t)size)) return difference;
    return difference < 0 ? difference + size : difference - size;
}

TW_INLINE uint32_t snap_wrap(int64_t number, int64_t size) {
    if ((uint64_t)number < (uint64_t)size) return (uint32_t)number;
    number %= size;
    return (uint32_t)(number < 0 ? number + size : number);
}

TW_INLINE uint32_t snap_magnitude(int64_t number) {
    return (uint32_t)(number < 0 ? -number : number);
}

TW_INLINE unsigned snap_slot(uint32_t value) { return value * 0x9E3779B1u >> 28; }

/* The bits under the leading one of a magnitude. Smaller ones are likelier, which the first shows.
 */
TW_INLINE uint32_t snap_code_magnitude(SnapCoder *coder, SnapMode mode, SnapColumnStats *stats,
                                       unsigned width, uint32_t magnitude) {
    if (width < 2 || width > SNAP_WIDEST_WITH_A_LEAN)
        return snap_code_digits(coder, mode, width, magnitude);
    unsigned left = width - 2;
    uint32_t top = 2 + snap_code_toss(coder, mode, &stats->cells.lean[left], magnitude >> left & 1);
    return top << left | snap_code_chunk(coder, mode, left, magnitude);
}

/* The new value of a column that was `old`, after a last change of `change`. */
TW_INLINE uint32_t snap_code_value(SnapCoder *coder, SnapMode mode, const SnapColumn *column,
                                   SnapColumnStats *stats, unsigned situation, uint32_t old,
                                   int64_t change, int64_t scale, uint32_t value) {
    int64_t size = column->size;
    uint32_t onward = snap_wrap(old + ((change * scale + 128) >> 8), size);
    int go_on = stats->trend > 0;
    int64_t from_old = 0, from_onward = 0;
    if (mode != SNAP_DECODING) {
        from_old = snap_difference(value, old, size);
        from_onward = snap_difference(value, onward, size);
    }
    int64_t residual = go_on ? from_onward : from_old;
    uint32_t magnitude = snap_magnitude(residual);
    /* 0 for a recent value, or else one more than the residual's width. */
    unsigned token = 0;
    if (mode != SNAP_DECODING && (stats->recent[snap_slot(value)] != value || magnitude < 4))
        token = 1 + snap_width(magnitude);
    token =
        snap_code_small(coder, mode, &stats->tables.token[situation], stats->tables.later, token);

    if (token == 0) {
        SnapTable *table = &stats->tables.slot[snap_slot(old) / 4];
        value = stats->recent[snap_code_symbol(coder, mode, table, snap_slot(value))];
    } else {
        unsigned width = token - 1;
        if (mode == SNAP_DECODING && width > column->widest) {
            snap_fail(coder, SNAP_DAMAGED);
            return old;
        }
        if (width) {
            /* A large step tends to undo the last one, or to lead back towards zero. */
            uint32_t from_zero = snap_magnitude((int64_t)old - column->zero);
            unsigned context = ((change > 0) + 2 * (change < 0)) * 8 + (old > column->zero) * 4 +
                               (width >= snap_width(snap_magnitude(change))) * 2 +
                               (width >= snap_width(from_zero));
            int64_t if_negative =
                -(int64_t)snap_code_toss(coder, mode, &stats->cells.sign[context], residual < 0);
            magnitude = snap_code_magnitude(coder, mode, stats, width, magnitude);
            residual = (magnitude ^ if_negative) - if_negative;
        }
        if (mode == SNAP_DECODING) value = snap_wrap((go_on ? onward : old) + residual, size);
        /* A value that was cheap to predict would only push a useful one out. */
        if (width >= SNAP_WIDTH_TO_REMEMBER) stats->recent[snap_slot(value)] = value;
    }

    if (mode == SNAP_DECODING) {
        from_old = snap_difference(value, old, size);
        from_onward = snap_difference(value, onward, size);
    }
    /* Squares compare as magnitudes do, and both are at most 2**62. */
    int64_t gain = from_old * from_old - from_onward * from_onward;
    int32_t trend = stats->trend + (gain > 0) - (gain < 0);
    stats->trend =
        (uint32_t)(trend + SNAP_TREND_LIMIT) <= 2 * SNAP_TREND_LIMIT ? trend : stats->trend;
    return value;
}

#endif
