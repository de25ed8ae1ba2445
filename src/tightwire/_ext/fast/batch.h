/* The fast path for lists of records of scalars: one field of many records at a time.
 *
 * A field's kind and bounds are then looked up once for a batch, and stay in registers. */
#ifndef TW_QUICK_BATCH_H
#define TW_QUICK_BATCH_H

#include "quick.h"

#include "kernels/column.h"
#include "bits/sink.h"

#define TW_BATCH 64       /* records, few enough to stay in the first cache between passes */
#define TW_LEAST_BATCH 16 /* fewer are quicker one by one */
#define TW_BATCH_WORDS 16 /* of one record; this and its levels bound the use of the stack */
#define TW_BATCH_LEVELS 4

/* The kernels for arrays, if they are in vector instructions. Else NULL. */
static const twa_kernels *tw_vector_kernels;

typedef struct {
    Py_ssize_t records, filled;
    uint8_t bits[TW_BATCH_WORDS];
    uint64_t words[TW_BATCH_WORDS][TW_BATCH];
} tw_batch;

/* With the kind a constant, the loop is compiled for it alone. */
TW_INLINE int tw_gather_kind(const tw_quick *field, int kind, PyObject *const *records,
                             Py_ssize_t count, uint64_t *words) {
    /* A copy, which the compiler knows that no store to the words can change. */
    tw_quick q = *field;
    q.kind = (uint8_t)kind;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *value = *tw_slot(records[i], q.offset);
        uint64_t code;
        if (tw_unlikely(!value || !tw_quick_encode(&q, value, &code))) return 0;
        words[i] |= code << q.shift;
    }
    return 1;
}

TW_INLINE int tw_suits_kernels(const tw_quick *q) {
    /* Two turns of an angle must fit the kernels' 32-bit lanes. */
    return tw_vector_kernels && q->span < 1 << 29 && q->lo > -(1 << 29) && q->lo < 1 << 29;
}

TW_APART int tw_gather_steps(const tw_quick *q, PyObject *const *records, Py_ssize_t count,
                             uint64_t *words) {
    double reals[TW_BATCH];
    int32_t steps[TW_BATCH];
    Py_ssize_t offset = q->offset, i = 0;
    for (; i < count; i++) {
        PyObject *value = *tw_slot(records[i], offset);
        if (tw_unlikely(!value || !tw_plain_float(value, &reals[i]))) return 0;
    }
    for (; i % TWA_GROUP; i++) reals[i] = reals[0];
    twa_column column = {.kind = q->kind == TW_ANGLE ? TWA_ANGLE : TWA_STEPPED,
                         .lo = (uint64_t)q->lo,
                         .span = q->span,
                         .least = q->least,
                         .most = q->most,
                         .numerator = q->numerator,
                         .denominator = q->denominator};
    if (!tw_vector_kernels->quantise(&column, (const uint8_t *)reals, (int)i, steps)) return 0;
    uint64_t bias = (uint64_t)q->bias, mask = q->mask;
    int shift = q->shift;
    for (i = 0; i < count; i++) words[i] |= (((uint64_t)(int64_t)steps[i] - bias) & mask) << shift;
    return 1;
}

TW_INLINE int tw_gather_field(const tw_quick *q, PyObject *const *records, Py_ssize_t count,
                              uint64_t *words) {
    if (q->kind == TW_INT) return tw_gather_kind(q, TW_INT, records, count, words);
    if (q->kind == TW_BOOL) return tw_gather_kind(q, TW_BOOL, records, count, words);
    if (q->kind == TW_MEMBER) return tw_gather_kind(q, TW_MEMBER, records, count, words);
    if (q->kind == TW_F32) return tw_gather_kind(q, TW_F32, records, count, words);
    if (tw_suits_kernels(q)) return tw_gather_steps(q, records, count, words);
    if (q->kind == TW_ANGLE) return tw_gather_kind(q, TW_ANGLE, records, count, words);
    return tw_gather_kind(q, TW_STEPPED, records, count, words);
}

/* Adds the words of each record to the batch, or returns 0 to decline them all. */
TW_APART int tw_gather(tw_batch *batch, const tw_quick *q, PyObject *const *records) {
    Py_ssize_t count = batch->records;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (tw_unlikely(!records[i] || !tw_is_record(q, records[i]))) return 0;
    }
    uint64_t *words = NULL;
    for (const tw_quick *field = q->inner; field != q->inner + q->count; field++) {
        if (field->wide) {
            PyObject *nested[TW_BATCH];
            for (Py_ssize_t i = 0; i < count; i++) nested[i] = *tw_slot(records[i], field->offset);
            if (tw_unlikely(!tw_gather(batch, field, nested))) return 0;
            continue;
        }
        if (field->run) {
            batch->bits[batch->filled] = field->run_bits;
            words = batch->words[batch->filled++];
            memset(words, 0, (size_t)count * sizeof *words);
        }
        if (tw_unlikely(!tw_gather_field(field, records, count, words))) return 0;
    }
    return 1;
}

/* With the bit order a constant, for the same reason as a kind. */
TW_INLINE void tw_emit_batch(tw_sink *shared, const tw_batch *batch, int msb) {
    tw_sink sink = *shared;
    sink.msb = msb;
    for (Py_ssize_t i = 0, records = batch->records, filled = batch->filled; i < records; i++) {
        for (Py_ssize_t word = 0; word < filled; word++) {
            tw_emit(&sink, batch->words[word][i], batch->bits[word]);
        }
    }
    *shared = sink;
}

/* Writes whole batches for as long as they fit and none is declined. Returns how many records. */
TW_APART Py_ssize_t tw_emit_batches(tw_sink *sink, const tw_quick *q, PyObject *const *records,
                                    Py_ssize_t count) {
    tw_batch batch;
    Py_ssize_t done = 0;
    for (; count - done >= TW_LEAST_BATCH; done += batch.records) {
        batch.records = Py_MIN(count - done, TW_BATCH), batch.filled = 0;
        if (batch.records * q->record_bits >= 8 * (sink->limit - sink->at)) break;
        if (tw_unlikely(!tw_gather(&batch, q, records + done))) break;
        sink->msb ? tw_emit_batch(sink, &batch, 1) : tw_emit_batch(sink, &batch, 0);
    }
    return done;
}

TW_INLINE int tw_takes_batches(const tw_quick *q, Py_ssize_t count, tw_reach reach) {
    /* A batch borrows its values, which only the GIL keeps alive. */
    return !TW_THREADED && count >= TW_LEAST_BATCH && q->wide == TW_RECORD && q->words &&
           q->levels <= reach.levels;
}

#endif
