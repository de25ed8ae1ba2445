# The parts of a packet's body. As in the range coder, each method serves both directions: it takes
# what is to be written, and returns what was written or read.

# These have the numbers of the actions that do the same.
cdef enum Outcome:
    UNCHANGED
    CHANGED
    REMOVED
    WENT_OUT_OF_SIGHT


# Those up to TOGGLE name an entity by its rank in the base, SPAWN by its rank among the ids that
# are not there, and the next three by its id.
cdef enum Action:
    END
    CHANGE
    REMOVE
    HIDE
    REPLACE
    TOGGLE
    SPAWN
    REMOVE_IDS
    HIDE_ID
    OUST
    REWIND
    PIECE


@cython.final
@cython.internal
@cython.no_gc
cdef class Body:
    cdef SnapRowCoder c
    cdef SnapMode mode
    cdef const SnapLayout* layout
    cdef Frame frame
    # A frame shares its baseline's examples until it has one to add.
    cdef bint has_own_examples
    cdef uint64_t horizon
    cdef uint32_t age
    # Which table the next action has, and how far the search for a spawn's source goes.
    cdef unsigned after
    cdef size_t reach
    cdef Limits limits
    # If not None, it gains an id, a kind and the bits of each column for each row.
    cdef list trace

    def __dealloc__(self):
        if self.mode == SNAP_DECODING:
            snap_free_draft(&self.c.draft)
        PyMem_Free(self.c.spent)

    cdef void start(self, const SnapLayout* layout, Frame frame, SnapCoder coder) noexcept:
        self.layout, self.frame = layout, frame
        self.c.coder, self.c.stats = coder, frame.stats
        self.age, self.reach = 1, SNAP_MOST_EXAMPLES

    cdef int start_trace(self, list trace) except -1:
        if trace is not None:
            self.trace = trace
            trace.clear()
            self.c.spent = <double*>allocate(self.layout.column_count, sizeof(double))
        return 0

    cdef int refuse(self) except -1:
        if self.c.coder.status == SNAP_NO_MEMORY:
            raise MemoryError
        if self.c.coder.status == SNAP_TOO_MANY_BLOB_BYTES:
            raise DecodeError(limit_passed(self.limits, 0, self.limits.weight + 1), "snapshot")
        raise DecodeError("it passes its check, but cannot be right", "snapshot")

    cdef inline int require(self, bint holds) except -1:
        if unlikely(not holds or self.c.coder.status != SNAP_OK):
            return self.refuse()
        if unlikely(self.mode == SNAP_DECODING and snap_overrun(&self.c.coder, SNAP_DECODING)):
            return self.refuse()
        return 0

    cdef int require_end(self) except -1:
        return self.require(self.c.coder.position >= self.c.coder.size)

    cdef unsigned bit(self, SnapCell* cell, bint value) noexcept:
        return snap_code_bit(&self.c.coder, self.mode, cell, value != 0)

    cdef unsigned symbol(self, SnapTable* table, unsigned value) noexcept:
        return snap_code_symbol(&self.c.coder, self.mode, table, value)

    cdef inline uint32_t number(self, SnapTable* tables, uint64_t value) noexcept:
        return snap_number(&self.c.coder, self.mode, tables, min(value, <uint64_t>UINT32_MAX))

    cdef uint64_t raw(self, unsigned bits, uint64_t value) noexcept:
        cdef uint64_t result = 0
        cdef unsigned step
        while bits:
            step = min(bits, 16U)
            bits -= step
            result = result << step | snap_code_chunk(
                &self.c.coder, self.mode, step, <uint32_t>(value >> bits)
            )
        return result

    cdef void raw_bytes(self, uint8_t* data, size_t length) noexcept:
        cdef size_t i
        for i in range(length):
            data[i] = snap_code_chunk(&self.c.coder, self.mode, 8, data[i])
            if snap_overrun(&self.c.coder, self.mode):
                break

    cdef int sequence(self, uint64_t sequence) except -1:
        """Of a full snapshot."""
        cdef unsigned width = self.raw(6, tw_bit_length(sequence))
        self.require(width <= 48)
        self.frame.sequence = self.raw(width, sequence)
        return self.require(True)

    cdef int steps(self, uint32_t age) except -1:
        """From a delta's baseline."""
        cdef unsigned high = self.symbol(&self.c.stats.age[0], (age - 1) // 8)
        cdef unsigned low = self.symbol(&self.c.stats.age[1], (age - 1) % 8)
        self.age = high * 8 + low + 1
        self.frame.sequence = self.frame.baseline + self.age
        return self.require(high < 8 and low < 8)

    cdef uint64_t merged(self, uint64_t mask) except? 0:
        """Bit `n` is set if the sender merged the frame that is `n` older than the baseline."""
        cdef uint64_t result = 1, at = 0, step, rest
        while True:
            rest = mask >> at >> 1
            step = self.number(self.c.stats.merged, tw_bit_length(rest & (~rest + 1)))
            at += step
            self.require(at < MAX_AGE)
            if not step:
                return result
            result |= <uint64_t>1 << at

    cdef void heading(self, bint partial, int64_t tick) noexcept:
        cdef Frame frame = self.frame
        cdef int64_t expected = -1
        cdef uint32_t step, last = max(frame.tick, 0)
        frame.partial = self.bit(&self.c.stats.partial, partial)
        frame.horizon = 0 if frame.partial else frame.sequence
        if frame.tick >= 0:
            expected = <uint32_t>(last + self.age * frame.rate)
        if not self.bit(&self.c.stats.off_beat, tick != expected):
            frame.tick = expected
        elif not self.bit(&self.c.stats.has_tick, tick >= 0):
            frame.tick = -1
        else:
            step = self.number(self.c.stats.tick, <uint32_t>(tick - last))
            frame.rate = step // self.age if frame.tick >= 0 else 1
            frame.tick = <uint32_t>(last + step)

    cdef inline unsigned history(self, const SnapEntry* old) noexcept:
        return old.history if old.stamp >= self.horizon else 0

    cdef inline unsigned outcome(self, const SnapEntry* old, bint moved, unsigned outcome) noexcept:
        """`moved` tells whether the entity that was asked about before this one changed."""
        cdef SnapCell* cells = self.c.stats.outcome[self.history(old)][moved]
        cdef unsigned result = UNCHANGED
        while result < WENT_OUT_OF_SIGHT and self.bit(&cells[result], outcome > result):
            result += 1
        return result

    cdef inline unsigned action(self, unsigned action) noexcept:
        action = self.symbol(&self.c.stats.action[self.after], action)
        self.after = action if action < REWIND else END
        return action

    cdef uint64_t born(self, uint64_t born, bint in_base) except? 0:
        cdef uint64_t now = self.frame.sequence + 1
        cdef uint64_t lived = self.number(self.c.stats.lived[in_base], now - born if born else 0)
        self.require(lived < now)
        return now - lived if lived else 0

    cdef int row(
        self, SnapEntry* entry, const SnapRow* base, const SnapRow* before, unsigned calm,
        int64_t scale, unsigned moving, SnapRow* row
    ) except -1:
        """Gives the entry its row."""
        cdef uint32_t i, count = self.layout.kinds[base.kind].column_count
        entry.row = snap_code_entity(
            &self.c, self.mode, self.layout, base, before, calm, scale, moving, row
        )
        if entry.row == NULL:
            return self.refuse()
        if unlikely(self.c.spent != NULL):
            bits = []
            for i in range(count):
                bits.append(self.c.spent[i])
                self.c.spent[i] = 0
            self.trace.append((entry.id, base.kind, bits))
        return 0

    cdef inline SnapEntry* add_step(self, Entries patch, uint32_t id, unsigned history) except NULL:
        cdef SnapEntry entry = SnapEntry(id, history, 1, FRESH, self.frame.sequence, 0, NULL, NULL)
        return patch.add(&entry)

    cdef inline int rest(self, Entries patch, const SnapEntry* old) except -1:
        """Adds an entry for one that did not change, but did lately. It codes nothing."""
        cdef SnapEntry* entry = patch.add(old)
        entry.history, entry.stamp = self.history(old) * 2 % 16, self.frame.sequence
        entry.mark = UNMARKED
        return 0

    cdef int change(self, Entries patch, const SnapEntry* old, SnapRow* row) except -1:
        cdef unsigned history = self.history(old)
        cdef SnapEntry* entry = self.add_step(patch, old.id, (history * 2 + 1) % 16)
        entry.span = min(self.frame.sequence - old.stamp, 255U) if history else self.age
        entry.before = snap_keep_row(old.row)
        if not history:
            return self.row(entry, old.row, NULL, 0, 0, 0, row)
        cdef int64_t scale = entry.span * 256U // old.span
        return self.row(entry, old.row, old.before, 0, scale, history % 2, row)

    cdef inline void expect_spawns(self, size_t count) noexcept:
        """A crowd of them searches less far for its sources, so that the work stays linear."""
        self.reach = SNAP_MOST_EXAMPLES * 16 // min(max(count, <size_t>16), <size_t>256)

    cdef int spawn(self, Entries patch, uint32_t id, uint64_t born, SnapRow* own, SnapRow* row) \
            except -1:
        """`own` is the row that the base has for the id, if any."""
        cdef const SnapExamples* examples = &self.frame.examples.c
        cdef SnapEntry* entry = self.add_step(patch, id, SPAWNED)
        entry.born = self.born(born, own != NULL)
        cdef uint32_t source = 0, kind = 0 if row == NULL else row.kind
        if self.layout.kind_count > 1:
            kind = self.number(self.c.stats.kind, kind)
            self.require(kind < self.layout.kind_count)
        cdef SnapRow* base = self.layout.kinds[kind].blank
        if own == NULL:
            own = snap_own_example(examples, id)
        if own != NULL and own.kind != kind:
            own = NULL
        if row != NULL:
            source = snap_choose_source(examples, row, base, own, self.reach)
        source = self.number(self.c.stats.source[own != NULL], source)
        if source:
            base = own if source == SNAP_FROM_ITSELF else snap_example(
                examples, source - SNAP_FROM_LIST
            )
        self.require(base != NULL and base.kind == kind)
        cdef unsigned calm = SNAP_SPAWN_FROM_OTHER + (source == SNAP_FROM_ITSELF)
        return self.row(entry, base, NULL, calm, 0, 0, row)

    cdef int remember(self, uint32_t id, SnapRow* row) except -1:
        """For each row that spawns or is removed."""
        if not self.has_own_examples:
            self.frame.examples, self.has_own_examples = self.frame.examples.copy(), True
        snap_add_example(&self.frame.examples.c, id, row)
        return 0

    cdef int close_patch(self) except -1:
        """Sorts it. A complete frame watches those that have a history."""
        cdef Entries patch = self.frame.patch
        cdef size_t i
        patch.tidy()
        self.frame.watch.reserve(0 if self.frame.partial else patch.count)
        for i in range(0 if self.frame.partial else patch.count):
            if patch.items[i].history and patch.items[i].stamp == self.frame.sequence:
                self.frame.watch.add(patch.items[i].id, 0)
        return 0

    cdef Parcel parcel(self, Parcel parcel):
        """Names a parcel. A decoder gets the one that it passed, or else a new one."""
        cdef uint64_t since = 0, size = 0, now = self.frame.sequence
        if parcel is not None:
            since, size = now - parcel.sequence, len(parcel.data)
        since = self.number(self.c.stats.misc, since)
        size = self.number(self.c.stats.misc, size)
        self.require(since < now and 0 < size <= most_parcel_bytes(self.limits))
        if parcel is None or parcel.sequence != now - since or <size_t>len(parcel.data) != size:
            return Parcel(now - since, size)
        return parcel

    cdef bytes finish(self, const uint32_t* digits, size_t before, size_t after):
        """The body's bytes, with room round them. None if the digits have run out."""
        cdef size_t size = snap_finish_encoding(&self.c.coder)
        if snap_overrun(&self.c.coder, SNAP_ENCODING):
            return None
        cdef bytes packet = PyBytes_FromStringAndSize(NULL, before + size + after)
        snap_copy_digits(bytes_data(packet) + before, digits, size)
        return packet


cdef Body body_to_read(
    const SnapLayout* layout, Frame frame, const uint8_t* data, size_t size, Limits limits
):
    cdef Body body = Body.__new__(Body)
    body.mode, body.limits, body.c.draft.allowance = SNAP_DECODING, limits, limits.weight
    body.start(layout, frame, snap_start_decoding(data, size))
    return body


@cython.final
@cython.internal
cdef class Digits:
    """An encoder's output, kept from one packet to the next."""

    cdef uint32_t* items
    cdef size_t room

    def __dealloc__(self):
        PyMem_Free(self.items)

    cdef int grow(self, size_t bytes) except -1:
        return make_room(<void**>&self.items, &self.room, bytes // 2 + 2, sizeof(uint32_t))

    cdef Body body(self, const SnapLayout* layout, Frame baseline, size_t limit, Limits limits):
        """It overruns soon after `limit` bytes, or sooner if there is not so much room."""
        cdef Body body = Body.__new__(Body)
        cdef size_t room = min(self.room, limit // 2 + 2)
        body.mode, body.limits = SNAP_ENCODING, limits
        body.start(layout, frame_after(layout, baseline), snap_start_encoding(self.items, room))
        return body
