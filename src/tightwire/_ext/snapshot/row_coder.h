/* How a row is coded against another: its numbers, its blobs and its lists. */
#ifndef TW_SNAPSHOT_ROW_CODER_H
#define TW_SNAPSHOT_ROW_CODER_H

#include "similar.h"

/* What a row is coded against. */
typedef struct {
    const uint32_t *base;
    /* What `base` was before its last change; itself if that is not known. */
    const uint32_t *before;
    /* The situation of a column that is the same in both. */
    unsigned calm;
    /* The length of this step, in 256ths of that one. */
    int64_t scale;
    /* 1 if that change was in the very last step. */
    unsigned moving;
} SnapReference;

/* A decoder builds its row in the draft. An encoder's draft is its row, and `length` a cursor. */
typedef struct {
    SnapCoder coder;
    SnapStats *stats;
    SnapDraft draft;
    /* If not NULL, it gains the bits of each column of the entity's kind. */
    double *spent;
} SnapRowCoder;

static void snap_code_item(SnapRowCoder *self, SnapMode mode, const SnapKind *kind,
                           const uint32_t *base, unsigned calm);

TW_INLINE int snap_stopped(const SnapCoder *coder, SnapMode mode) {
    return coder->status || snap_overrun(coder, mode);
}

/* Takes `count` more words of the draft, which add `weight` to it. NULL if that is refused. */
TW_INLINE uint32_t *snap_extend(SnapRowCoder *self, SnapMode mode, size_t count, uint64_t weight) {
    SnapDraft *draft = &self->draft;
    if (mode == SNAP_DECODING) {
        if (weight > draft->allowance) snap_fail(&self->coder, SNAP_TOO_MANY_BLOB_BYTES);
        else snap_fail(&self->coder, snap_reserve(draft, count));
        if (self->coder.status) return NULL;
        draft->allowance -= weight;
    }
    draft->length += count;
    return draft->words + draft->length - count;
}

static void snap_copy_words(SnapRowCoder *self, SnapMode mode, SnapSpan old, uint64_t weight) {
    uint32_t *words = snap_extend(self, mode, old.length, weight);
    if (words && mode == SNAP_DECODING) memcpy(words, old.words, 4 * old.length);
}

TW_INLINE void snap_code_bytes(SnapRowCoder *self, SnapMode mode, SnapColumnStats *stats,
                               const uint8_t *old, uint32_t old_length, uint32_t length) {
    size_t count = ((size_t)length + 3) / 4;
    uint32_t *words = snap_extend(self, mode, count, 8 * (uint64_t)length);
    if (!words || !count) return;
    if (mode == SNAP_DECODING) words[count - 1] = 0;
    uint8_t *bytes = (uint8_t *)words;
    SnapCoder coder = self->coder;
    unsigned same = 1;
    for (uint32_t i = 0; i < length && !snap_stopped(&coder, mode); i++) {
        uint32_t byte = mode == SNAP_DECODING ? 0 : bytes[i];
        same = i < old_length &&
               snap_code_bit(&coder, mode, &stats->cells.same_byte[same], byte == old[i]);
        byte = same ? old[i] : snap_code_chunk(&coder, mode, 8, byte);
        if (mode == SNAP_DECODING) bytes[i] = (uint8_t)byte;
    }
    self->coder = coder;
}

SNAP_APART uint32_t snap_number(SnapCoder *coder, SnapMode mode, SnapTable *tables,
                                uint32_t value) {
    return snap_code_number(coder, mode, tables, value);
}

/* Makes `count` items from runs of the old ones, edits of them, and new ones. */
static void snap_code_items(SnapRowCoder *self, SnapMode mode, const SnapKind *kind,
                            SnapColumnStats *stats, SnapItems *old, const SnapItems *now,
                            size_t count) {
    enum { SEEK = 3 };
    SnapCoder *coder = &self->coder;
    SnapTable *numbers = stats->tables.token + 3, *edits = stats->tables.later;
    SnapSpan previous = snap_span_of(kind->blank);
    unsigned edit = SNAP_KEEP;
    for (size_t i = 0, j = 0; i < count && !snap_stopped(coder, mode);) {
        size_t from = j, run = 1;
        SnapTable *table = edits + (edit == SNAP_INSERT);
        if (mode != SNAP_DECODING) edit = snap_choose_edit(now, i, old, &from, previous);
        edit = snap_code_symbol(coder, mode, table, edit + SEEK * (from != j));
        if (edit >= SEEK && old->count) {
            size_t ahead = (from + old->count - j) % old->count;
            from = (j + snap_number(coder, mode, numbers, (uint32_t)ahead)) % old->count;
            edit -= SEEK;
            if (edit == SNAP_INSERT) edit = SEEK;
        }
        if (edit >= SEEK || (edit != SNAP_INSERT && from >= old->count)) {
            snap_fail(coder, SNAP_DAMAGED);
        } else if (edit == SNAP_KEEP) {
            size_t most = count - i < old->count - from ? count - i : old->count - from;
            if (mode != SNAP_DECODING) run = snap_run(now, i, old, from, most);
            run = snap_number(coder, mode, numbers, run == most ? 0 : (uint32_t)run);
            if (run >= most) snap_fail(coder, SNAP_DAMAGED);
            if (!run || run >= most) run = most;
            SnapSpan kept = snap_items(old, from, run);
            uint64_t weight = 0;
            snap_measure_tail(&(SnapColumn){.item = kind}, (uint32_t)run, kept.words, &weight);
            snap_copy_words(self, mode, kept, weight);
            previous = snap_items(old, from + run - 1, 1);
        } else {
            size_t start = self->draft.length;
            if (edit == SNAP_EDIT)
                snap_code_item(self, mode, kind, snap_items(old, from, 1).words, 0);
            else snap_code_item(self, mode, kind, previous.words, SNAP_SPAWN_FROM_OTHER);
            previous = (SnapSpan){self->draft.words + start, self->draft.length - start};
        }
        i += run;
        if (edit != SNAP_INSERT) j = from + run;
    }
}

/* Codes whether the next blob or list changed, and how. Sets `*length`, and moves `*tail` on. */
SNAP_APART unsigned snap_code_tail(SnapRowCoder *self, SnapMode mode, const SnapColumn *column,
                                   SnapColumnStats *stats, SnapCell *cell, uint32_t old_length,
                                   const uint32_t **tail, uint32_t *length) {
    SnapCoder *coder = &self->coder;
    if (snap_stopped(coder, mode)) return 0;
    const uint32_t *words = self->draft.words + self->draft.length;
    uint64_t weight = 0, unused = 0;
    SnapSpan old = {*tail, snap_measure_tail(column, old_length, *tail, &weight)};
    *tail += old.length;
    unsigned changed = mode != SNAP_DECODING &&
                       (*length != old_length ||
                        snap_measure_tail(column, *length, words, &unused) != old.length ||
                        memcmp(words, old.words, 4 * old.length));
    if (!snap_code_bit(coder, mode, cell, changed)) {
        snap_copy_words(self, mode, old, weight);
        return 0;
    }
    if (!snap_code_bit(coder, mode, &stats->cells.same_length, *length == old_length))
        *length = snap_number(coder, mode, stats->tables.token, *length);
    const uint8_t *old_bytes = (const uint8_t *)old.words;
    if (column->item) {
        SnapItems was = {0}, now = {0};
        snap_fail(coder, snap_open_items(&was, column->item, old.words, old_length));
        if (mode != SNAP_DECODING)
            snap_fail(coder, snap_open_items(&now, column->item, words, *length));
        else if ((uint64_t)*length * column->item->weight > self->draft.allowance)
            snap_fail(coder, SNAP_TOO_MANY_BLOB_BYTES);
        snap_code_items(self, mode, column->item, stats, &was, &now, *length);
        if (was.hash_bits && !was.by_hash) snap_fail(coder, SNAP_NO_MEMORY);
        snap_close_items(&was);
        snap_close_items(&now);
    } else if (mode == SNAP_DECODING) {
        snap_code_bytes(self, SNAP_DECODING, stats, old_bytes, old_length, *length);
    } else {
        snap_code_bytes(self, SNAP_ENCODING, stats, old_bytes, old_length, *length);
    }
    return 1;
}

TW_INLINE unsigned snap_situation(uint32_t magnitude) {
    return 1 + (magnitude >= 4) + (magnitude >= 32) + (magnitude >= 256) + (magnitude >= 2048);
}

TW_INLINE void snap_code_row(SnapRowCoder *self, SnapMode mode, const SnapKind *kind,
                             SnapReference reference, double *spent) {
    const SnapColumn *column = kind->columns;
    SnapColumnStats *stats = self->stats->columns + kind->first_column;
    const uint32_t *olds = reference.base, *befores = reference.before;
    const uint32_t *tail = olds + kind->column_count;
    size_t start = self->draft.length;
    uint32_t *words = snap_extend(self, mode, kind->column_count, kind->weight);
    if (!words) return;
    /* A copy whose address goes nowhere can live in registers. */
    SnapCoder coder = self->coder;
    /* Whether each of the last three columns changed. */
    unsigned run = 7;
    for (size_t i = 0, count = kind->column_count; i < count; i++, column++, stats++) {
        double bits = spent ? snap_bits_coded(&coder, mode) : 0;
        uint32_t old = olds[i], value = mode == SNAP_DECODING ? old : words[i];
        unsigned context = reference.moving * 16 + run * 2 + (old == column->zero);
        unsigned situation = reference.calm, changed;

        if (tw_likely(column->size)) {
            int64_t change = 0;
            if (old != befores[i]) {
                change = snap_difference(old, befores[i], column->size);
                situation = snap_situation(snap_magnitude(change));
            }
            changed = snap_code_bit(&coder, mode, &stats->cells.changed[situation][context],
                                    value != old);
            if (changed && column->size == 2) value = 1 - old;
            else if (changed)
                value = snap_code_value(&coder, mode, column, stats, situation, old, change,
                                        reference.scale, value);
        } else {
            uint32_t length = value;
            self->coder = coder;
            changed =
                snap_code_tail(self, mode, column, stats, &stats->cells.changed[situation][context],
                               old, &tail, &length);
            coder = self->coder;
            value = length;
            words = self->draft.words + start;
        }
        run = (run * 2 + changed) & 7;
        if (mode == SNAP_DECODING) words[i] = value;
        if (spent) spent[i] += snap_bits_coded(&coder, mode) - bits;
    }
    self->coder = coder;
}

SNAP_APART void snap_write_words(SnapRowCoder *self, const SnapKind *kind,
                                 SnapReference reference) {
    snap_code_row(self, SNAP_ENCODING, kind, reference, NULL);
}

SNAP_APART void snap_read_words(SnapRowCoder *self, const SnapKind *kind, SnapReference reference) {
    snap_code_row(self, SNAP_DECODING, kind, reference, NULL);
}

SNAP_APART void snap_trace_words(SnapRowCoder *self, SnapMode mode, const SnapKind *kind,
                                 SnapReference reference, double *spent) {
    snap_code_row(self, mode, kind, reference, spent);
}

TW_INLINE void snap_code_words(SnapRowCoder *self, SnapMode mode, const SnapKind *kind,
                               SnapReference reference, double *spent) {
    if (spent) snap_trace_words(self, mode, kind, reference, spent);
    else if (mode == SNAP_DECODING) snap_read_words(self, kind, reference);
    else snap_write_words(self, kind, reference);
}

static void snap_code_item(SnapRowCoder *self, SnapMode mode, const SnapKind *kind,
                           const uint32_t *base, unsigned calm) {
    snap_code_words(self, mode, kind, (SnapReference){base, base, calm, 0, 0}, NULL);
}

/* Returns a new reference to the row, or NULL with the coder's status set. An encoder that has run
 * out of room gives up, which `snap_overrun` shows. */
TW_INLINE SnapRow *snap_code_entity(SnapRowCoder *self, SnapMode mode, const SnapLayout *layout,
                                    const SnapRow *base, const SnapRow *before, unsigned calm,
                                    int64_t scale, unsigned moving, SnapRow *row) {
    SnapReference reference = {base->words, (before ? before : base)->words, calm, scale, moving};
    if (mode != SNAP_DECODING) self->draft.words = row->words;
    self->draft.length = 0;
    snap_code_words(self, mode, &layout->kinds[base->kind], reference, self->spent);
    if (mode == SNAP_DECODING && snap_overrun(&self->coder, mode))
        snap_fail(&self->coder, SNAP_DAMAGED);
    if (self->coder.status) return NULL;
    if (mode != SNAP_DECODING) return snap_keep_row(row);
    row = snap_row_from_words(layout, base->kind, &self->draft);
    if (!row) snap_fail(&self->coder, SNAP_NO_MEMORY);
    return row;
}

#endif
