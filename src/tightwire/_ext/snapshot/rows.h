/* Rows: one state of one entity, immutable, and shared by every snapshot and sender that has it.
 *
 * A row holds the state twice. The ordinary codecs work on its packed form, which
 * `_wire/columns.py` describes. The model works on its words: one for each column, and then its
 * tail. That has, column by column, a blob's bytes padded with zeros to whole words, or the words
 * of each item of a list.
 */
#ifndef TW_SNAPSHOT_ROWS_H
#define TW_SNAPSHOT_ROWS_H

#include "cpython/threads.h"

#include "range_coder.h"

typedef struct SnapKind SnapKind;

typedef struct {
    /* The number of values, up to 2**32. A blob or a list has 0, and its word is its length. */
    int64_t size;
    uint32_t zero;
    /* In the packed form: its width, and how many columns are left out after it if it is 0. */
    uint32_t bits;
    uint32_t guards;
    /* The greatest width of a residual. */
    uint32_t widest;
    /* The field of the entity that it is part of. */
    uint32_t field;
    /* Of a list. */
    const SnapKind *item;
} SnapColumn;

typedef struct {
    size_t references;
    /* What it counts for against `max_blob_bytes`, in bits. */
    uint64_t weight;
    /* In words. */
    size_t length;
    size_t packed_bytes;
    uint32_t kind;
    /* For a sender: a hash of each sixteenth of the columns, to find similar rows quickly. */
    uint8_t sketch[16];
    /* Then the packed form. */
    uint32_t words[];
} SnapRow;

/* A kind of entity, or the items of one list. */
struct SnapKind {
    SnapColumn *columns;
    uint32_t column_count;
    /* Where its columns start among the layout's, and where those of its lists' items end. */
    uint32_t first_column, end_column;
    int has_tail;
    /* Of an item, before its tail. */
    uint32_t weight;
    SnapRow *blank;
};

typedef struct {
    /* Those of entities come first, and `kind_count` counts only them. */
    SnapKind *kinds;
    uint32_t kind_count;
    /* The width of the kind's index, which starts the packed form. */
    uint32_t kind_bits;
    SnapColumn *columns;
    uint32_t column_count;
    int has_tails;
    void *fresh_stats;
    size_t stats_bytes;
} SnapLayout;

TW_INLINE uint8_t *snap_packed(const SnapRow *row) { return (uint8_t *)(row->words + row->length); }

TW_INLINE SnapRow *snap_keep_row(SnapRow *row) {
    if (row) (void)tw_count(&row->references, 1);
    return row;
}

TW_INLINE void snap_drop_row(SnapRow *row) {
    if (row && tw_count(&row->references, -1) == 1) PyMem_Free(row);
}

TW_INLINE int snap_rows_equal(const SnapRow *a, const SnapRow *b) {
    if (a == b) return 1;
    /* Rows at two addresses nearly always differ, and the sketch nearly always shows it. */
    return a && b && !memcmp(a->sketch, b->sketch, sizeof a->sketch) && a->kind == b->kind &&
           a->length == b->length && !memcmp(a->words, b->words, 4 * a->length);
}

static size_t snap_measure(const SnapKind *kind, const uint32_t *words, uint64_t *weight);

/* The words that a blob or a list of this `length` has in a tail. Adds to `weight`. */
static size_t snap_measure_tail(const SnapColumn *column, uint32_t length, const uint32_t *tail,
                                uint64_t *weight) {
    const SnapKind *item = column->item;
    *weight += (uint64_t)length * (item ? item->weight : 8);
    if (!item) return ((size_t)length + 3) / 4;
    if (!item->has_tail) return (size_t)length * item->column_count;
    size_t at = 0;
    while (length--) at += snap_measure(item, tail + at, weight);
    return at;
}

static size_t snap_measure(const SnapKind *kind, const uint32_t *words, uint64_t *weight) {
    size_t at = kind->column_count;
    for (uint32_t i = 0; kind->has_tail && i < kind->column_count; i++)
        if (!kind->columns[i].size)
            at += snap_measure_tail(&kind->columns[i], words[i], words + at, weight);
    return at;
}

/* Writes the field of each column in which two rows of a kind differ, each field once. */
static size_t snap_changed_fields(const SnapKind *kind, const SnapRow *a, const SnapRow *b,
                                  uint32_t *fields) {
    const uint32_t *tail_a = a->words + kind->column_count, *tail_b = b->words + kind->column_count;
    size_t count = 0;
    for (uint32_t i = 0; i < kind->column_count; i++) {
        const SnapColumn *column = &kind->columns[i];
        int differs = a->words[i] != b->words[i];
        if (kind->has_tail && !column->size) {
            uint64_t unused = 0;
            size_t in_a = snap_measure_tail(column, a->words[i], tail_a, &unused);
            size_t in_b = snap_measure_tail(column, b->words[i], tail_b, &unused);
            differs |= in_a != in_b || memcmp(tail_a, tail_b, 4 * in_a);
            tail_a += in_a, tail_b += in_b;
        }
        if (differs && !(count && fields[count - 1] == column->field))
            fields[count++] = column->field;
    }
    return count;
}

/* The words of a row that is being made. */
typedef struct {
    uint32_t *words;
    size_t length, room;
    /* For a decoder: how much more weight it may take on. */
    uint64_t allowance;
} SnapDraft;

/* An item is read against the one before it, so outgrown buffers stay, chained behind the words. */
static SnapStatus snap_reserve(SnapDraft *draft, size_t more) {
    if (draft->words && more <= draft->room - draft->length) return SNAP_OK;
    size_t room = 2 * draft->room + more;
    void **block = PyMem_Malloc(sizeof(void *) + 4 * room);
    if (!block) return SNAP_NO_MEMORY;
    *block = draft->words;
    if (draft->length) memcpy(block + 1, draft->words, 4 * draft->length);
    draft->words = (uint32_t *)(block + 1);
    draft->room = room;
    return SNAP_OK;
}

static void snap_free_draft(SnapDraft *draft) {
    while (draft->words) {
        void **block = (void **)draft->words - 1;
        draft->words = *block;
        PyMem_Free(block);
    }
}

/* Eight spare bytes let the packed form be read and written a whole word at a time. */
static SnapRow *snap_new_row(const SnapLayout *layout, uint32_t index, const SnapDraft *draft,
                             size_t packed_bytes) {
    SnapRow *row = PyMem_Malloc(sizeof *row + 4 * draft->length + packed_bytes + 8);
    if (!row) return NULL;
    *row = (SnapRow){1, 0, draft->length, packed_bytes, index, {0}};
    memcpy(row->words, draft->words, 4 * draft->length);
    snap_measure(&layout->kinds[index], row->words, &row->weight);
    return row;
}

/* With no tail and no packed form, so it can only serve as the row before another. */
static SnapRow *snap_copy_columns(const SnapRow *row, const SnapKind *kind) {
    SnapRow *copy = PyMem_Malloc(sizeof *row + 4 * (size_t)kind->column_count);
    if (!copy) return NULL;
    *copy = (SnapRow){1, 0, kind->column_count, 0, row->kind, {0}};
    memcpy(copy->words, row->words, 4 * copy->length);
    return copy;
}

TW_INLINE uint32_t snap_take_bits(const uint8_t *packed, size_t *at, uint32_t bits) {
    uint64_t word = tw_load(packed + *at / 8) >> *at % 8;
    *at += bits;
    return (uint32_t)(word & (((uint64_t)1 << bits) - 1));
}

static SnapStatus snap_unpack(const SnapKind *kind, const uint8_t *packed, size_t *position,
                              SnapDraft *draft) {
    size_t start = draft->length, at = *position;
    if (snap_reserve(draft, kind->column_count)) return SNAP_NO_MEMORY;
    draft->length += kind->column_count;
    for (uint32_t i = 0; i < kind->column_count; i++) {
        const SnapColumn *column = &kind->columns[i];
        if (!column->size && !column->item) at = (at + 7) / 8 * 8;
        uint32_t word = draft->words[start + i] = snap_take_bits(packed, &at, column->bits);
        if (column->size) {
            for (uint32_t left = word ? 0 : column->guards; left; left--, i++)
                draft->words[start + i + 1] = kind->columns[i + 1].zero;
        } else if (column->item) {
            for (*position = at; word--; at = *position)
                if (snap_unpack(column->item, packed, position, draft)) return SNAP_NO_MEMORY;
        } else if (word) {
            size_t words = ((size_t)word + 3) / 4;
            if (snap_reserve(draft, words)) return SNAP_NO_MEMORY;
            draft->words[draft->length + words - 1] = 0;
            memcpy(draft->words + draft->length, packed + at / 8, word);
            draft->length += words;
            at += 8 * (size_t)word;
        }
    }
    *position = at;
    return SNAP_OK;
}

/* The row for a packed form that our own codec wrote, with eight readable bytes after it. */
static SnapRow *snap_row_from_packed(const SnapLayout *layout, const uint8_t *packed, size_t size,
                                     SnapDraft *draft) {
    size_t at = 0;
    uint32_t index = snap_take_bits(packed, &at, layout->kind_bits), sums[16] = {0};
    const SnapKind *kind = &layout->kinds[index];
    draft->length = 0;
    if (snap_unpack(kind, packed, &at, draft)) return NULL;
    SnapRow *row = snap_new_row(layout, index, draft, size);
    if (!row) return NULL;
    memcpy(snap_packed(row), packed, size);
    for (uint32_t i = 0; i < kind->column_count; i++)
        sums[i % 16] = (sums[i % 16] + row->words[i]) * 0x9E3779B1u;
    for (int i = 0; i < 16; i++) row->sketch[i] = (uint8_t)(sums[i] >> 24);
    return row;
}

typedef struct {
    uint8_t *out;
    uint64_t pending;
    uint32_t filled;
} SnapPacker;

/* Returns where the words end. */
static const uint32_t *snap_pack(const SnapKind *kind, const uint32_t *words, SnapPacker *shared) {
    const uint32_t *tail = words + kind->column_count;
    SnapPacker packer = *shared;
    for (uint32_t i = 0; i < kind->column_count; i++) {
        const SnapColumn *column = &kind->columns[i];
        uint32_t word = words[i];
        if (!column->size && !column->item) packer.filled = (packer.filled + 7) / 8 * 8;
        packer.pending |= (uint64_t)word << packer.filled;
        packer.filled += column->bits;
        tw_store(packer.out, packer.pending);
        packer.out += packer.filled / 8;
        packer.pending >>= packer.filled / 8 * 8;
        packer.filled %= 8;
        if (column->size) {
            uint64_t unused = 0;
            for (uint32_t left = word ? 0 : column->guards; left; left--)
                if (!kind->columns[++i].size)
                    tail += snap_measure_tail(&kind->columns[i], words[i], tail, &unused);
        } else if (column->item) {
            for (*shared = packer; word--;) tail = snap_pack(column->item, tail, shared);
            packer = *shared;
        } else {
            memcpy(packer.out, tail, word);
            packer.out += word;
            tail += ((size_t)word + 3) / 4;
        }
    }
    *shared = packer;
    return tail;
}

static SnapRow *snap_row_from_words(const SnapLayout *layout, uint32_t index,
                                    const SnapDraft *draft) {
    /* A word takes four bytes at most, and a blob one more to align it. */
    SnapRow *row = snap_new_row(layout, index, draft, 4 + 5 * draft->length);
    if (!row) return NULL;
    SnapPacker packer = {snap_packed(row), index, layout->kind_bits};
    snap_pack(&layout->kinds[index], row->words, &packer);
    tw_store(packer.out, packer.pending);
    row->packed_bytes = (size_t)(packer.out - snap_packed(row)) + (packer.filled + 7) / 8;
    return row;
}

#endif
