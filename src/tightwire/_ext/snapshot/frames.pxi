# What each side remembers of a packet, and the header round its body.

cdef enum:
    # A packet's first byte. Those from FIRST_DELTA up are deltas.
    FORMAT_1 = 1
    FULL = 3
    ORDERED_FULL = 5
    KEYFRAME = 7
    FIRST_DELTA = 8
    DELTA_TAGS = 256 - FIRST_DELTA
    # A tag and an identity before the body, and a check after it.
    FULL_OVERHEAD = 9
    MAX_AGE = 64
    # How many packets late a delta may be, and still be known for one.
    MOST_LATE = 16384
    # A history that is none of the usual sixteen, and has a spawn watched for two steps.
    SPAWNED = 20
    MOST_SWEEPS = 16
    # An ack is a sequence modulo this, under the top of its frame's digest.
    ACK_SEQUENCES = 128
    NO_LIMIT = 0x7FFFFFFF


# An entry's mark, in a patch.
cdef enum:
    UNMARKED
    # It has a row that the packet gave as the present one.
    FRESH
    # A sender's: it has a parcel's row, which counts only if the receiver has the whole parcel.
    IF_WHOLE
    # It has no row, since it has left `visible`.
    HIDDEN
    # It has no row, but an entity that was first shown since its `born` stays in the view.
    OUSTED


@cython.final
@cython.internal
cdef class Examples:
    cdef SnapExamples c

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.c.count):
            snap_drop_row(self.c.rows[i])

    cdef Examples copy(self):
        cdef Examples copy = Examples.__new__(Examples)
        cdef size_t i
        copy.c = self.c
        for i in range(self.c.count):
            snap_keep_row(self.c.rows[i])
        return copy


@cython.final
@cython.internal
@cython.no_gc
cdef class Parcel:
    """One state of an entity that is too large for a packet, coded by itself and sent in pieces."""

    # The packet at which it was made.
    cdef uint64_t sequence
    cdef bytearray data
    # For each byte, whether the receiver has it, as far as this side knows.
    cdef bytearray have
    cdef size_t missing
    # What the data says, once that is known.
    cdef SnapEntry entry
    # The sender's: where the next piece starts, and how often it has gone round.
    cdef size_t cursor, laps

    def __cinit__(self, uint64_t sequence, size_t size):
        self.sequence, self.missing = sequence, size
        self.data, self.have = bytearray(size), bytearray(size)

    def __dealloc__(self):
        snap_drop_entry(&self.entry)

    cdef size_t count_missing(self, size_t offset, size_t length) noexcept:
        cdef const char* have = self.have
        cdef size_t i, count = length
        for i in range(offset, offset + length):
            count -= have[i]
        return count

    cdef void mark(self, size_t offset, size_t length) noexcept:
        self.missing -= self.count_missing(offset, length)
        memset(<char*>self.have + offset, 1, length)


cdef inline uint64_t most_parcel_bytes(Limits limits) noexcept:
    return min(2 * limits.weight + (1 << 17), <uint64_t>1 << 30)


@cython.final
@cython.internal
@cython.no_gc
cdef class Frame:
    """One packet: what it does to the base, and all that a later one starts from."""

    # The baseline's sequence is 0 for a full snapshot.
    cdef uint64_t sequence, baseline
    cdef uint32_t digest
    # Some entities waited. With `listed`, those of the base are all in `watch`.
    cdef bint partial, listed
    # Once it is merged, an entry's history counts only if its stamp is at least this.
    cdef uint64_t horizon
    # -1 for none, and what each packet adds to it.
    cdef int64_t tick
    cdef uint32_t rate
    cdef SnapStats* stats
    cdef Examples examples
    # The ids that are likely to change, ascending.
    cdef Pairs watch
    cdef Entries patch
    # The piece that it carries, if any. With `whole`, the receiver then has all of the parcel.
    cdef Parcel parcel
    cdef size_t offset, length
    cdef bint whole

    def __dealloc__(self):
        PyMem_Free(self.stats)


cdef Frame frame_after(const SnapLayout* layout, Frame baseline, bint last_use=False):
    """A frame with what `baseline` has learnt. If that is None, one that knows nothing."""
    cdef Frame frame = Frame.__new__(Frame)
    frame.watch, frame.patch = new_pairs(), new_entries()
    if baseline is None:
        frame.examples, frame.tick = Examples.__new__(Examples), -1
    else:
        frame.examples, frame.baseline = baseline.examples, baseline.sequence
        frame.tick, frame.rate = baseline.tick, baseline.rate
    if last_use:
        frame.stats, baseline.stats = baseline.stats, NULL
        return frame
    frame.stats = <SnapStats*>PyMem_Realloc(NULL, layout.stats_bytes)
    if frame.stats == NULL:
        raise MemoryError
    memcpy(frame.stats, layout.fresh_stats if baseline is None else <void*>baseline.stats,
           layout.stats_bytes)
    return frame


cdef inline void confirm_parcel(Frame frame) noexcept:
    """Sets the ack apart, so that the sender learns from any one that the parcel is whole."""
    frame.whole = True
    frame.digest ^= 0x80000000U


cdef inline int ack_of(Frame frame) noexcept:
    return (frame.digest >> 16) // ACK_SEQUENCES * ACK_SEQUENCES + frame.sequence % ACK_SEQUENCES


@cython.final
@cython.internal
@cython.no_gc
cdef class Flight:
    """The frames of the last MAX_AGE packets that may still be merged."""

    cdef list frames
    # None at or below `floor` is held, and none above `top`.
    cdef uint64_t floor, top

    def __cinit__(self):
        self.frames = [None] * MAX_AGE

    cdef inline Frame get(self, uint64_t sequence):
        cdef Frame frame = <Frame>self.frames[sequence % MAX_AGE]
        if frame is None or frame.sequence != sequence or sequence + MAX_AGE <= self.top:
            return None
        return frame

    cdef inline void put(self, uint64_t sequence, Frame frame) noexcept:
        self.frames[sequence % MAX_AGE], self.top = frame, sequence

    cdef void drop_up_to(self, uint64_t sequence) noexcept:
        cdef Frame frame
        cdef uint64_t i
        for i in range(min(sequence - self.floor, <uint64_t>MAX_AGE)):
            frame = <Frame>self.frames[(sequence - i) % MAX_AGE]
            if frame is not None and frame.sequence <= sequence:
                self.frames[(sequence - i) % MAX_AGE] = None
        self.floor = sequence

    cdef size_t count_entries(self) noexcept:
        cdef size_t count = 0
        for frame in self.frames:
            count += 0 if frame is None else (<Frame>frame).patch.count
        return count


cdef struct Standing:
    # Of a base, from the frames that have been merged into it.
    uint64_t horizon
    uint32_t trail


cdef inline void stand_on(Standing* standing, Frame frame, bint ordered) noexcept:
    standing.horizon = frame.horizon or standing.horizon
    standing.trail = frame.digest ^ (standing.trail if frame.partial and not ordered else 0)


cdef inline uint32_t digest_of(uint32_t crc, uint32_t trail) noexcept:
    return (crc + trail + 1) * <uint32_t>0x9E3779B1U


cdef inline uint8_t ordered_tag(uint32_t digest) noexcept:
    return FIRST_DELTA + (digest >> 16) % DELTA_TAGS


cdef inline uint16_t delta_check(uint32_t crc, uint64_t baseline) noexcept:
    """It also covers the part of the baseline's sequence that the tag leaves out."""
    return <uint16_t>(crc ^ baseline // DELTA_TAGS * 40503)
