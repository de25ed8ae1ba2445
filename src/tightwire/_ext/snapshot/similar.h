/* Finds good rows and items to code against. The receiver is told each choice, so any will do. */
#ifndef TW_SNAPSHOT_SIMILAR_H
#define TW_SNAPSHOT_SIMILAR_H

#include "model.h"

/* Some words with their tail. */
typedef struct {
    const uint32_t *words;
    size_t length;
} SnapSpan;

/* Roughly the bits that `row` would take against `base`. */
static size_t snap_estimate(SnapSpan row, SnapSpan base) {
    enum { BITS_TO_DIFFER = 4 };
    size_t bits = 0, shared = row.length < base.length ? row.length : base.length;
    for (size_t i = 0; i < shared; i++) {
        /* A float's exponent gives the width, in a loop that becomes vector instructions. */
        uint32_t apart = row.words[i] - base.words[i], pattern;
        float number = (float)(int32_t)apart;
        memcpy(&pattern, &number, sizeof pattern);
        bits += ((pattern >> 23 & 255) - 126 + BITS_TO_DIFFER) & (0u - (apart != 0));
    }
    return bits + 32 * (row.length - shared);
}

TW_INLINE SnapSpan snap_span_of(const SnapRow *row) { return (SnapSpan){row->words, row->length}; }

TW_INLINE uint8_t snap_sketch_distance(const SnapRow *row, const SnapRow *other) {
    uint8_t distance = 0;
    SNAP_VECTOR_LOOP
    for (int i = 0; i < 16; i++) distance += row->sketch[i] != other->sketch[i];
    return distance;
}

enum { SNAP_FROM_BLANK, SNAP_FROM_ITSELF, SNAP_FROM_LIST };
enum { SNAP_MOST_EXAMPLES = 128 };

/* The last row that spawned or was removed for each of the latest ids, oldest first. A new entity
 * is likely to resemble one of them. */
typedef struct {
    size_t count;
    uint32_t ids[SNAP_MOST_EXAMPLES];
    SnapRow *rows[SNAP_MOST_EXAMPLES];
} SnapExamples;

/* The latest is 0. NULL if there are not so many. */
TW_INLINE SnapRow *snap_example(const SnapExamples *examples, size_t back) {
    return back < examples->count ? examples->rows[examples->count - 1 - back] : NULL;
}

/* The count if none has this id. The loop has no exit, so that it becomes vector instructions. */
TW_INLINE size_t snap_find_example(const SnapExamples *examples, uint32_t id) {
    uint32_t count = (uint32_t)examples->count, from_end = 0;
    for (uint32_t i = 0; i < count; i++) from_end |= examples->ids[i] == id ? count - i : 0;
    return count - from_end;
}

static SnapRow *snap_own_example(const SnapExamples *examples, uint32_t id) {
    size_t at = snap_find_example(examples, id);
    return at < examples->count ? examples->rows[at] : NULL;
}

static void snap_add_example(SnapExamples *examples, uint32_t id, SnapRow *row) {
    size_t leaving = snap_find_example(examples, id) % SNAP_MOST_EXAMPLES;
    snap_keep_row(row);
    if (leaving < examples->count) {
        size_t later = --examples->count - leaving;
        snap_drop_row(examples->rows[leaving]);
        memmove(examples->ids + leaving, examples->ids + leaving + 1, later * sizeof id);
        memmove(examples->rows + leaving, examples->rows + leaving + 1, later * sizeof row);
    }
    examples->ids[examples->count] = id;
    examples->rows[examples->count++] = row;
}

/* Looks at the last `reach` examples. */
static uint32_t snap_choose_source(const SnapExamples *examples, const SnapRow *row,
                                   const SnapRow *blank, const SnapRow *own, size_t reach) {
    enum { BITS_TO_NAME_A_ROW = 2, BITS_WORTH_A_SEARCH = 20, SLACK = 2 };
    SnapSpan span = snap_span_of(row);
    uint32_t source = SNAP_FROM_BLANK;
    size_t best = snap_estimate(span, snap_span_of(blank));
    if (own) {
        size_t bits = snap_estimate(span, snap_span_of(own));
        if (bits <= best) best = bits, source = SNAP_FROM_ITSELF;
    }
    if (best <= BITS_TO_NAME_A_ROW + BITS_WORTH_A_SEARCH) return source;
    best -= BITS_TO_NAME_A_ROW;

    size_t count = examples->count < reach ? examples->count : reach;
    uint8_t distances[SNAP_MOST_EXAMPLES], nearest = 16;
    for (size_t i = 0; i < count; i++) {
        const SnapRow *other = snap_example(examples, i);
        distances[i] = other->kind == row->kind ? snap_sketch_distance(row, other) : UINT8_MAX;
        nearest = distances[i] < nearest ? distances[i] : nearest;
    }
    size_t finalists = reach < 64 ? reach / 4 : 16;
    const uint8_t *end = distances + count;
    for (int distance = nearest; distance <= nearest + SLACK; distance++) {
        const uint8_t *at = distances;
        for (; finalists && (at = memchr(at, distance, (size_t)(end - at))); at++, finalists--) {
            size_t back = (size_t)(at - distances);
            size_t bits = snap_estimate(span, snap_span_of(snap_example(examples, back)));
            bits += snap_width((uint32_t)back + 2);
            if (bits < best) best = bits, source = SNAP_FROM_LIST + (uint32_t)back;
        }
    }
    return source;
}

/* The items of a list. */
typedef struct {
    const uint32_t *words;
    size_t count, stride;
    /* Where each starts, and where the last ends. NULL if all take `stride` words. */
    size_t *starts;
    /* For the old list of a sender: one more than an item's index, by the hash of `group` items. */
    uint32_t *by_hash;
    size_t group;
    unsigned hash_bits;
} SnapItems;

static SnapStatus snap_open_items(SnapItems *items, const SnapKind *kind, const uint32_t *words,
                                  size_t count) {
    uint32_t bits = 0;
    for (uint32_t i = 0; i < kind->column_count; i++) bits += kind->columns[i].bits;
    /* One narrow item is found anywhere, so it takes several to tell where a run comes from. */
    *items = (SnapItems){words, count, kind->column_count, .group = 1 + 15 / bits};
    if (!kind->has_tail) return SNAP_OK;
    if (!(items->starts = PyMem_Calloc(count + 1, sizeof(size_t)))) return SNAP_NO_MEMORY;
    uint64_t unused = 0;
    for (size_t i = 0, *at = items->starts; i < count; i++, at++)
        at[1] = at[0] + snap_measure(kind, words + at[0], &unused);
    return SNAP_OK;
}

static void snap_close_items(SnapItems *items) {
    PyMem_Free(items->starts);
    PyMem_Free(items->by_hash);
}

TW_INLINE SnapSpan snap_items(const SnapItems *items, size_t first, size_t count) {
    if (!items->starts)
        return (SnapSpan){items->words + first * items->stride, count * items->stride};
    const size_t *start = items->starts + first;
    return (SnapSpan){items->words + *start, start[count] - *start};
}

/* How many items agree from `i` and `j` on, up to `most`. */
static size_t snap_run(const SnapItems *now, size_t i, const SnapItems *old, size_t j,
                       size_t most) {
    size_t run = 0;
    for (; run < most && i + run < now->count && j + run < old->count; run++) {
        SnapSpan a = snap_items(now, i + run, 1), b = snap_items(old, j + run, 1);
        if (a.length != b.length || a.words[0] != b.words[0]) break;
        if (memcmp(a.words, b.words, 4 * a.length)) break;
    }
    return run;
}

static size_t snap_hash_items(const SnapItems *items, size_t first, const SnapItems *old) {
    SnapSpan span = snap_items(items, first, old->group);
    uint32_t hash = 0;
    for (size_t i = 0; i < span.length; i++) hash = (hash + span.words[i] + 1) * 0x9E3779B1u;
    return hash >> (32 - old->hash_bits);
}

/* Where the items from `i` on stand in the old list, or its count if they are not found. */
static size_t snap_look_up_items(const SnapItems *now, size_t i, SnapItems *old) {
    enum { TRIES = 4 };
    if (old->count < old->group) return old->count;
    if (!old->hash_bits) {
        old->hash_bits = old->count >> 24 ? 26 : snap_width((uint32_t)old->count) + 2;
        old->by_hash = PyMem_Calloc((size_t)1 << old->hash_bits, sizeof *old->by_hash);
        for (size_t j = old->count - old->group + 1; old->by_hash && j--;)
            old->by_hash[snap_hash_items(old, j, old)] = (uint32_t)j + 1;
    }
    /* Another item may have taken this one's place in the table, but hardly those of the next too.
     */
    for (size_t on = 0; old->by_hash && on < TRIES && i + on + old->group <= now->count; on++) {
        size_t found = old->by_hash[snap_hash_items(now, i + on, old)];
        if (found > on && snap_run(now, i, old, found - 1 - on, old->group) == old->group)
            return found - 1 - on;
    }
    return old->count;
}

enum { SNAP_KEEP, SNAP_EDIT, SNAP_INSERT };

/* What to do for the new item `i`, with the old list read up to `*from`, which it may move. */
static unsigned snap_choose_edit(const SnapItems *now, size_t i, SnapItems *old, size_t *from,
                                 SnapSpan previous) {
    enum { FAR_ENOUGH = 16, BITS_TO_SEEK = 12 };
    size_t j = *from;
    if (snap_run(now, i, old, j, 1)) return SNAP_KEEP;
    /* A place that wraps below zero is as much out of range as one past the end. */
    size_t places[] = {j, j + 1, i + old->count - now->count, j + 2,
                       snap_look_up_items(now, i, old)};
    /* Going on in step is the cheapest, so a run elsewhere has to outdo it. */
    size_t longest = snap_run(now, i + 1, old, j + 1, FAR_ENOUGH) + old->group / 2;
    for (size_t k = 1; k < 5; k++) {
        size_t run = places[k] < old->count ? snap_run(now, i, old, places[k], FAR_ENOUGH) : 0;
        if (run > longest) longest = run, *from = places[k];
    }
    if (*from != j) return SNAP_KEEP;
    if (snap_run(now, i + 1, old, j, FAR_ENOUGH) > longest) return SNAP_INSERT;

    SnapSpan item = snap_items(now, i, 1);
    size_t best = snap_estimate(item, previous) + BITS_TO_SEEK;
    unsigned edit = SNAP_INSERT;
    for (size_t k = 0; k < 3; k++) {
        if (places[k] >= old->count) continue;
        size_t bits = snap_estimate(item, snap_items(old, places[k], 1)) + (k ? BITS_TO_SEEK : 0);
        if (bits < best) best = bits, edit = SNAP_EDIT, *from = places[k];
    }
    return edit;
}

#endif
