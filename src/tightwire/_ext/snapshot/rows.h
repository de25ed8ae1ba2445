/* Rows: one state of one entity, immutable, and shared by every snapshot and sender that has it.
 *
 * A row holds the state twice. The model works on its words, one for each column, and its blobs.
 * The ordinary codecs work on its packed form, which `_wire/columns.py` describes.
 */
#ifndef TW_SNAPSHOT_ROWS_H
#define TW_SNAPSHOT_ROWS_H

#include "cpython/threads.h"

#include "range_coder.h"

typedef struct {
    /* The number of values, up to 2**32. A blob has 0, and its word is its length. */
    int64_t size;
    uint32_t zero;
    /* In the packed form: its width, and how many columns are left out after it if it is 0. */
    uint32_t bits;
    uint32_t guards;
    /* The greatest width of a residual. */
    uint32_t widest;
} SnapColumn;

typedef struct {
    size_t references;
    size_t blob_bytes;
    size_t packed_bytes;
    uint32_t kind;
    uint32_t column_count;
    /* For a sender: a hash of each sixteenth of the words, to find similar rows quickly. */
    uint8_t sketch[16];
    /* Then the blobs end to end, then the packed form. */
    uint32_t words[];
} SnapRow;

typedef struct {
    SnapColumn *columns;
    uint32_t column_count;
    /* Where they start among the layout's. */
    uint32_t first_column;
    int has_blobs;
    SnapRow *blank;
} SnapKind;

typedef struct {
    SnapKind *kinds;
    uint32_t kind_count;
    /* The width of the kind's index, which starts the packed form. */
    uint32_t kind_bits;
    /* Every kind's, end to end. */
    SnapColumn *columns;
    uint32_t column_count;
    void *fresh_stats;
    size_t stats_bytes;
} SnapLayout;

/* An entity of a world. */
typedef struct {
    uint32_t id;
    SnapRow *row;
} SnapItem;

/* Whether the rows of one can be coded with the other. */
static int snap_same_columns(const SnapLayout *a, const SnapLayout *b) {
    if (a->kind_count != b->kind_count || a->column_count != b->column_count) return 0;
    for (uint32_t i = 0; i < a->kind_count; i++)
        if (a->kinds[i].column_count != b->kinds[i].column_count) return 0;
    return !memcmp(a->columns, b->columns, a->column_count * sizeof *a->columns);
}

TW_INLINE uint8_t *snap_blobs(const SnapRow *row) {
    return (uint8_t *)(row->words + row->column_count);
}

TW_INLINE uint8_t *snap_packed(const SnapRow *row) { return snap_blobs(row) + row->blob_bytes; }

TW_INLINE SnapRow *snap_keep_row(SnapRow *row) {
    (void)tw_count(&row->references, 1);
    return row;
}

TW_INLINE void snap_drop_row(SnapRow *row) {
    if (row && tw_count(&row->references, -1) == 1) PyMem_Free(row);
}

TW_INLINE int snap_rows_equal(const SnapRow *a, const SnapRow *b) {
    if (a == b) return 1;
    if (a->kind != b->kind || a->blob_bytes != b->blob_bytes) return 0;
    /* Rows at two addresses nearly always differ, and the sketch nearly always shows it. */
    return !memcmp(a->sketch, b->sketch, sizeof a->sketch) &&
           !memcmp(a->words, b->words, 4 * (size_t)a->column_count + a->blob_bytes);
}

/* Eight spare bytes let the packed form be read and written a whole word at a time. */
static inline SnapRow *snap_new_row(const SnapLayout *layout, uint32_t kind, size_t blob_bytes,
                                    size_t packed_bytes) {
    uint32_t count = layout->kinds[kind].column_count;
    SnapRow *row = PyMem_Malloc(sizeof *row + 4 * (size_t)count + blob_bytes + packed_bytes + 8);
    if (row) *row = (SnapRow){1, blob_bytes, packed_bytes, kind, count, {0}};
    return row;
}

TW_INLINE uint32_t snap_take_bits(const uint8_t *packed, size_t *at, uint32_t bits) {
    uint64_t word = tw_load(packed + *at / 8) >> *at % 8;
    *at += bits;
    return (uint32_t)(word & (((uint64_t)1 << bits) - 1));
}

static void snap_sketch(SnapRow *row) {
    uint32_t sums[16] = {0};
    for (uint32_t i = 0; i < row->column_count; i++)
        sums[i % 16] = (sums[i % 16] + row->words[i]) * 0x9E3779B1u;
    for (int i = 0; i < 16; i++) row->sketch[i] = (uint8_t)(sums[i] >> 24);
}

/* The row for a packed form that our own codec wrote, with eight readable bytes after it. */
static SnapRow *snap_row_from_packed(const SnapLayout *layout, const uint8_t *packed, size_t size) {
    size_t at = 0;
    uint32_t index = snap_take_bits(packed, &at, layout->kind_bits);
    const SnapKind *kind = &layout->kinds[index];
    /* The blobs are part of the packed form, so its size is room enough for them. */
    SnapRow *row = snap_new_row(layout, index, kind->has_blobs ? size : 0, size);
    if (!row) return NULL;
    size_t blob_bytes = 0;
    for (uint32_t i = 0; i < kind->column_count; i++) {
        const SnapColumn *column = &kind->columns[i];
        if (!column->size) at = (at + 7) / 8 * 8;
        uint32_t word = row->words[i] = snap_take_bits(packed, &at, column->bits);
        if (!column->size) {
            memcpy(snap_blobs(row) + blob_bytes, packed + at / 8, word);
            blob_bytes += word;
            at += 8 * (size_t)word;
        } else if (column->guards && !word) {
            for (uint32_t last = i + column->guards; i < last; i++)
                row->words[i + 1] = kind->columns[i + 1].zero;
        }
    }
    row->blob_bytes = blob_bytes;
    memcpy(snap_packed(row), packed, size);
    snap_sketch(row);
    return row;
}

static SnapRow *snap_row_from_words(const SnapLayout *layout, uint32_t index, const uint32_t *words,
                                    const uint8_t *blobs, size_t blob_bytes) {
    const SnapKind *kind = &layout->kinds[index];
    /* A column takes four bytes at most, and a blob one more to align it. */
    size_t room = 4 + 5 * (size_t)kind->column_count + blob_bytes;
    SnapRow *row = snap_new_row(layout, index, blob_bytes, room);
    if (!row) return NULL;
    memcpy(row->words, words, 4 * (size_t)kind->column_count);
    if (blob_bytes) memcpy(snap_blobs(row), blobs, blob_bytes);

    const uint8_t *blob = snap_blobs(row);
    uint8_t *out = snap_packed(row);
    uint64_t pending = index;
    uint32_t filled = layout->kind_bits;
    for (uint32_t i = 0; i < kind->column_count; i++) {
        const SnapColumn *column = &kind->columns[i];
        uint32_t word = words[i];
        if (!column->size) filled = (filled + 7) / 8 * 8;
        pending |= (uint64_t)word << filled;
        filled += column->bits;
        tw_store(out, pending);
        out += filled / 8;
        pending >>= filled / 8 * 8;
        filled %= 8;
        if (!column->size) {
            memcpy(out, blob, word);
            out += word;
            blob += word;
        } else if (column->guards && !word) {
            for (uint32_t left = column->guards; left--;)
                if (!kind->columns[++i].size) blob += words[i];
        }
    }
    tw_store(out, pending);
    row->packed_bytes = (size_t)(out - snap_packed(row)) + (filled + 7) / 8;
    return row;
}

#endif
