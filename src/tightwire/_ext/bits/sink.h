/* Appends bits to a buffer, with those of the last byte held in a register. */
#ifndef TW_SINK_H
#define TW_SINK_H

#include "bits.h"

typedef struct {
    uint8_t *at;
    uint8_t *limit; /* from before here, two words fit */
    uint64_t held;  /* the bits of the byte at `at`, from the end that the bit order fills first */
    int used;
    int msb;
} tw_sink;

TW_INLINE tw_sink tw_open_sink(uint8_t *data, int64_t pos, int64_t room, int msb) {
    tw_sink sink = {data + (pos >> 3), data + (room >> 3) - 14, 0, (int)(pos & 7), msb};
    sink.held = (uint64_t)(*sink.at & tw_earlier_bits(sink.used, msb)) << (msb ? 56 : 0);
    return sink;
}

TW_INLINE int64_t tw_sink_pos(const tw_sink *sink, const uint8_t *data) {
    return 8 * (sink->at - data) + sink->used;
}

TW_INLINE void tw_emit(tw_sink *sink, uint64_t value, int bits) {
    int total = sink->used + bits;
    if (tw_unlikely(sink->msb)) {
        sink->held |= value << (63 - total) << 1;
        tw_store(sink->at, tw_swap64(sink->held));
        sink->held <<= total & 56;
    } else {
        sink->held |= value << sink->used;
        tw_store(sink->at, sink->held);
        sink->held >>= total & 56;
    }
    sink->at += total >> 3;
    sink->used = total & 7;
}

TW_INLINE void tw_emit_long(tw_sink *sink, uint64_t value, int bits) {
    if (bits == 64 && tw_likely(!sink->msb)) {
        tw_store(sink->at, sink->held | value << sink->used);
        sink->held = value >> 1 >> (63 - sink->used);
        *(sink->at += 8) = (uint8_t)sink->held;
        return;
    }
    tw_emit(sink, sink->msb ? value >> 32 : (uint32_t)value, sink->msb ? bits - 32 : 32);
    tw_emit(sink, sink->msb ? (uint32_t)value : value >> 32, sink->msb ? 32 : bits - 32);
}

/* Appends one byte or more, low bit first, with no branch on a size up to 16. Eight bytes before
 * them must be readable. */
TW_INLINE void tw_emit_short_bytes(tw_sink *sink, const uint8_t *from, int64_t size) {
    int up = sink->used, down = 8 - up;
    int64_t first = size < 8 ? size : 8, last = size - first;
    tw_store(sink->at + last, tw_load(from + size - 8) << up | (uint64_t)from[size - 9] >> down);
    for (int64_t i = 8; i < last; i += 8)
        tw_store(sink->at + i, tw_load(from + i) << up | (uint64_t)from[i - 1] >> down);
    tw_store(sink->at, sink->held | tw_load(from + first - 8) >> 8 * (8 - first) << up);
    *(sink->at += size) = (uint8_t)(sink->held = (uint64_t)from[size - 1] >> down);
}

/* For a value below 2**49. With no branch on its size, which real data makes unpredictable. */
TW_INLINE void tw_emit_varint(tw_sink *sink, uint64_t value) {
    int bits = (tw_bit_length(value | 1) + 6) * 37 >> 8 << 3; /* 37 / 256 divides by 7 */
    value = (value & 0x000000000fffffffu) | (value & 0x00fffffff0000000u) << 4;
    value = (value & 0x00003fff00003fffu) | (value & 0x0fffc0000fffc000u) << 2;
    value = (value & 0x007f007f007f007fu) | (value & 0x3f803f803f803f80u) << 1;
    value |= 0x0000808080808080u >> (56 - bits);
    tw_emit(sink, sink->msb ? tw_swap(value, bits) : value, bits);
}

#endif
