# Fills a packet that cannot hold everything. Each record is coded once, and taken back if it turns
# out not to fit. Guesses at their sizes only decide which are tried, so that they go in few sweeps.

cdef enum:
    # What may follow the last record: END, `listed`, the trail, and the coder's last bit.
    CLOSING_BITS = 15 + 10 + 16 + 1
    LEAST_BITS_FOR_A_PIECE = 128
    ROUNDS = 5
    MISSES_WHEN_FULL = 3


cdef inline uint32_t heaviest_first(const Slot* slot, uint64_t now) noexcept:
    """A sorting key. Ties go by lot, so that low ids get no more turns than high ones.

    Removals have no further turn, and neighbours cost less together.
    """
    cdef uint32_t pattern, lot = (slot.id + <uint32_t>now * 0x85EBCA6BU) * 0x9E3779B1U
    memcpy(&pattern, &slot.weight, sizeof(pattern))
    lot = 0 if slot.row == NULL else (lot ^ lot << 13) * 0x9E3779B1U
    return ~pattern >> 15 << 8 | lot >> 24


cdef inline int tier_of(const Slot* slot) noexcept:
    """A round picks from one tier, since within a round the high ids can lose their turns."""
    return 0 if not slot.weight else 1 + slot.missed


cdef struct Gauge:
    # The bits of a usual record of some sort, and the sum and count of those in this packet.
    double typical
    size_t bits, count


@cython.final
@cython.internal
@cython.no_gc
cdef class Budget:
    cdef Draft draft
    cdef Body body
    cdef Agenda agenda
    cdef Slot* slots
    cdef uint64_t now, acked
    cdef size_t max_bytes
    cdef Gauge rows, removals
    # They come, but too late to tell what the client has.
    cdef bint acks_are_late
    # Something went in; a removal or a piece, the smallest things there are, did not.
    cdef bint wrote, stuck
    cdef Parcel parcel
    # Its entity has the priority 0.
    cdef bint parcel_yields
    # What `undo` goes back to.
    cdef SnapCoder coder_before
    cdef Sweep sweep_before
    cdef unsigned after_before
    cdef size_t records_before, traced_before
    cdef SnapStats* stats_before

    def __dealloc__(self):
        PyMem_Free(self.stats_before)

    cdef inline size_t written(self) noexcept:
        return snap_whole_bits_written(&self.body.c.coder)

    cdef int fill(self, Ledger ledger, Pairs watch, Pairs priority, size_t limit) except -1:
        """Writes the list, within `limit` bits."""
        cdef Pairs urgent = new_pairs(), gone = new_pairs(), queue = new_pairs()
        cdef size_t i
        self.stats_before = <SnapStats*>PyMem_Realloc(NULL, self.body.layout.stats_bytes)
        if self.stats_before == NULL:
            raise MemoryError
        self.line_up(priority, urgent, gone, queue)
        for i in range(urgent.count):
            self.hurry(urgent.key(i), queue, limit)
        gone.sort()
        queue.sort()
        cdef bint crowded = queue.count or self.parcel is not None, removing = gone.count
        # A quarter of a tiny packet holds no piece, so in every other one a parcel keeps its room.
        cdef size_t for_removals = self.beside_the_parcel(limit) if self.now % 2 else limit
        self.take_turns(gone, True, min(for_removals, self.share(limit, 0.75 if crowded else 1)))
        self.stuck = not self.wrote and not crowded and removing
        self.list_the_waiting(ledger, watch, self.share(limit, 0.125))
        self.lead(queue, limit)
        self.take_turns(queue, False, self.beside_the_parcel(limit))
        if self.parcel is None and self.written() < limit // 2:
            # All that is left seems too large for the room, however little it weighs.
            self.lead(queue, limit)
        if self.parcel is None or not self.send_piece(limit):
            self.body.action(END)
        if self.stuck and not self.wrote:
            raise nothing_fits(self.max_bytes)
        self.body.frame.listed = self.body.bit(&self.body.c.stats.listed, self.body.frame.listed)
        return 0

    cdef int hurry(self, size_t at, Pairs queue, size_t limit) except -1:
        cdef Slot* slot = &self.slots[at]
        # What a client's silence has made too large must not make its server raise.
        cdef bint is_resent = slot.shown and not slot.doubt and (must_spawn(slot) or slot.missed)
        if self.is_in_parcel(slot):
            if is_resent:
                return 0
            self.parcel = None
        if self.attempt(slot, END, limit):
            return 0
        if not is_resent:
            reason = f"it cannot wait, but does not fit in max_bytes, {self.max_bytes}"
            raise EncodeError(reason, f"world[{slot.id}]")
        slot.weight, slot.missed = 1e38, True
        return queue.add(heaviest_first(slot, self.now), at)

    cdef inline size_t share(self, size_t limit, double part) noexcept:
        """The limit that leaves the rest of the room for others."""
        cdef size_t written = min(self.written(), limit)
        return written + <size_t>(part * (limit - written))

    cdef size_t beside_the_parcel(self, size_t limit) noexcept:
        if self.parcel is None or self.parcel_yields:
            return limit
        cdef size_t half = max(limit - self.share(limit, 0.5), <size_t>LEAST_BITS_FOR_A_PIECE)
        return limit - min(limit, half, 8 * self.parcel.missing + LEAST_BITS_FOR_A_PIECE)

    cdef int line_up(self, Pairs priority, Pairs urgent, Pairs gone, Pairs queue) except -1:
        cdef size_t i, cursor = 0
        cdef uint32_t pattern
        cdef float gain
        cdef Slot* slot
        for i in range(self.agenda.slots.count):
            slot, gain = &self.slots[i], 1
            if is_spent(slot):
                continue
            if slot.row != NULL and priority is not None and priority.has(slot.id, &cursor):
                pattern = priority.value(cursor)
                memcpy(&gain, &pattern, sizeof(gain))
            if gain == INFINITY:
                urgent.add(i, 0)
                continue
            if self.is_in_parcel(slot):
                self.parcel_yields = not gain
                continue
            # What is on its way only has to go again if it turns out to be lost.
            if slot.sent < slot.since or slot.sent <= self.acked or not self.acked:
                slot.weight += gain
            if slot.row == NULL or slot.doubt and slot.sent < slot.born:
                gone.add(heaviest_first(slot, self.now), i)
            if slot.row != NULL:
                queue.add(heaviest_first(slot, self.now), i)
        return 0

    cdef inline bint is_in_parcel(self, const Slot* slot) noexcept:
        return self.parcel is not None and self.parcel.entry.id == slot.id

    cdef int lead(self, Pairs queue, size_t limit) except -1:
        """Sees to it that the heaviest goes: with the others, or before them, or in a parcel."""
        cdef Slot* slot
        cdef size_t i
        for i in range(queue.count):
            slot = &self.slots[queue.value(i)]
            if slot.sent != self.now and self.admits(slot, slot.row) and (
                self.may_wrap(slot) or not slot.large
            ):
                break
        else:
            return 0
        limit = self.beside_the_parcel(limit)
        if self.written() + likely_bits(slot, self.rows.typical) < self.share(limit, 0.25):
            if not slot.missed:
                return 0
        if not self.attempt(slot, END, limit):
            slot.large = True
            # A parcel goes against the base, which a record in flight could still change.
            if self.may_wrap(slot) and (must_spawn(slot) or slot.sent <= self.acked):
                self.parcel = wrap(self.body.layout, slot, self.now, self.body.limits)
                self.parcel_yields = not slot.weight
                slot.cost = min(8 * self.parcel.missing, <size_t>UINT32_MAX)
        return 0

    cdef inline bint may_wrap(self, const Slot* slot) noexcept:
        return self.parcel is None or self.parcel_yields and slot.weight

    cdef int take_turns(self, Pairs queue, bint removing, size_t limit) except -1:
        """Each round picks the heaviest that should fit, and codes them in order of id."""
        cdef Gauge* gauge = &self.removals if removing else &self.rows
        cdef Pairs picked = new_pairs()
        cdef size_t i, misses
        cdef Slot* slot
        cdef int round
        for round in range(ROUNDS):
            # A little is left for the next round, in case the guesses are low.
            self.pick(queue, picked, removing, self.share(limit, 1 if round > 1 else 0.9))
            self.body.expect_spawns(picked.count)
            misses = 0
            for i in range(picked.count):
                slot = &self.slots[picked.key(i)]
                action = OUST if removing and slot.row != NULL else END
                if (removing or self.admits(slot, slot.row)) and (
                    misses >= MISSES_WHEN_FULL or not self.attempt(slot, action, limit)
                ):
                    slot.missed, misses = True, misses + 1
            if gauge.count:
                gauge.typical = <double>gauge.bits / gauge.count
            if misses >= MISSES_WHEN_FULL or not picked.count and round > 1 or not queue.count:
                break
        return 0

    cdef int pick(self, Pairs queue, Pairs picked, bint removing, size_t limit) except -1:
        cdef double cost, room = <double>limit - self.written()
        cdef size_t i, left = 0
        cdef int tier = 0
        cdef const Slot* slot
        picked.count = 0
        for i in range(queue.count):
            slot = &self.slots[queue.value(i)]
            if slot.sent == self.now or not removing and self.is_in_parcel(slot):
                continue
            cost = self.removals.typical if removing else likely_bits(slot, self.rows.typical)
            if (cost <= room or removing and not picked.count) and tier_of(slot) >= tier:
                tier = tier if picked.count else tier_of(slot)
                room -= cost
                picked.add(queue.value(i), 0)
            else:
                queue.items[left] = queue.items[i]
                left += 1
        queue.count = left
        return picked.sort()

    cdef inline bint admits(self, const Slot* slot, const SnapRow* row) noexcept:
        """Whether the client stays within its limits, whichever packets it has missed."""
        cdef Agenda agenda = self.agenda
        return agenda.held_count + (not slot.shown) <= self.body.limits.entities and (
            row.weight < slot.claim
            or agenda.held_weight - slot.claim + row.weight <= self.body.limits.weight
        )

    cdef inline void count_in(self, const Slot* slot, const SnapRow* row) noexcept:
        self.agenda.held_count += (row != NULL) - slot.shown
        self.agenda.held_weight += (0 if row == NULL else row.weight) - slot.claim

    cdef bint attempt(self, Slot* slot, Action action, size_t limit) except -1:
        """Writes the slot's news, or another `action` than END, if that fits."""
        action = action_for(slot) if action == END else action
        cdef const SnapKind* kind = NULL
        cdef size_t start = self.written(), worst = 44 * 8
        if has_row(action):
            kind = &self.body.layout.kinds[slot.row.kind]
            worst += limit if kind.has_tail else <size_t>104 * kind.column_count
        if start + worst > limit:
            self.mark(kind)
        self.draft.write(slot, action)
        cdef size_t bits = self.written() - start
        if start + bits > limit:
            self.undo(kind)
            slot.cost = max(slot.cost, bits) if kind != NULL else slot.cost
            return False
        self.draft.accept(slot, action)
        self.wrote = True
        if kind != NULL:
            slot.cost = bits + 1 if action == CHANGE else 0
        cdef Gauge* gauge = &self.removals if kind == NULL else &self.rows
        if action != TOGGLE:
            gauge.bits, gauge.count = gauge.bits + bits, gauge.count + 1
        if action != TOGGLE and action != OUST:
            self.count_in(slot, slot.row)
            if self.acks_are_late and slot.since + MAX_AGE < self.now:
                # Its larger states must in the end be taken for gone, or nothing could grow.
                slot.claim = 0
            note_as_sent(slot, slot.row, self.now)
        return True

    cdef int mark(self, const SnapKind* kind) except -1:
        self.coder_before, self.after_before = self.body.c.coder, self.body.after
        self.sweep_before, self.records_before = self.draft.sweep, self.draft.patch.count
        self.traced_before = 0 if self.body.trace is None else len(self.body.trace)
        copy_statistics(self.stats_before, self.body.c.stats, kind)
        return 0

    cdef int undo(self, const SnapKind* kind) except -1:
        cdef Entries patch = self.draft.patch
        self.body.c.coder, self.body.after = self.coder_before, self.after_before
        self.draft.sweep = self.sweep_before
        while patch.count > self.records_before:
            patch.count -= 1
            snap_drop_entry(&patch.items[patch.count])
        if self.body.trace is not None:
            del self.body.trace[self.traced_before:]
        copy_statistics(self.body.c.stats, self.stats_before, kind)
        return 0

    cdef int list_the_waiting(self, Ledger ledger, Pairs watch, size_t limit) except -1:
        """Toggles the baseline's watch list towards the base's unsettled entities."""
        cdef Frame frame = self.body.frame
        cdef size_t i = 0, j = 0, cursor = 0, count = self.agenda.slots.count
        cdef bint was, unsettled
        cdef Slot* slot
        frame.listed = True
        while i < count or j < watch.count:
            unsettled = i < count and (j == watch.count or self.slots[i].id <= watch.key(j))
            was = j < watch.count and (i == count or watch.key(j) <= self.slots[i].id)
            slot = &self.slots[i] if unsettled else ledger.find(watch.key(j), &cursor)
            i, j = i + unsettled, j + was
            if slot == NULL or slot.base.row == NULL:
                continue
            if was != unsettled and frame.listed:
                frame.listed = self.attempt(slot, TOGGLE, limit)
                was = unsettled if frame.listed else was
            if was:
                frame.watch.add(slot.id, 0)
        return 0

    cdef bint send_piece(self, size_t limit) except -1:
        cdef Parcel parcel = self.parcel
        cdef Frame frame = self.body.frame
        cdef size_t cursor = 0
        cdef Slot* slot = self.agenda.slots.find(parcel.entry.id, &cursor)
        # A packet must not both oust an id and complete its parcel.
        if not self.admits(slot, parcel.entry.row) or slot.doubt and parcel.sequence == self.now:
            return False
        self.mark(NULL)
        self.body.action(PIECE)
        self.body.parcel(parcel)
        # It needs no END after it. Raw bytes lose a little to rounding.
        cdef int64_t room = limit + 15 - limit // 8192 - self.written()
        room -= 2 * bits_of_a_place(parcel) + 1
        if room < 8:
            self.undo(NULL)
            self.stuck = True
            return False
        frame.parcel, self.wrote = parcel, True
        cut_piece(frame, room // 8)
        code_piece(self.body)
        self.body.raw_bytes(<uint8_t*><char*>parcel.data + frame.offset, frame.length)
        slot.shown, slot.claim = True, max(slot.claim, parcel.entry.row.weight)
        slot.weight, slot.sent = 0, self.now
        cdef SnapEntry* entry = self.draft.patch.add(&parcel.entry)
        entry.stamp, entry.mark = self.now, IF_WHOLE
        return True


cdef object nothing_fits(size_t max_bytes):
    return EncodeError(f"max_bytes is {max_bytes}, in which nothing fits", "world")


cdef inline double likely_bits(const Slot* slot, double typical) noexcept:
    """Of the next record of an entity that is there."""
    return slot.cost or typical + (slot.row.weight if must_spawn(slot) else 0)


cdef inline void copy_statistics(SnapStats* to, const SnapStats* source, const SnapKind* kind) \
        noexcept:
    """The shared ones, and those of `kind`."""
    memcpy(to, source, sizeof(SnapStats))
    if kind != NULL:
        memcpy(
            &to.columns[kind.first_column], &source.columns[kind.first_column],
            (kind.end_column - kind.first_column) * sizeof(SnapColumnStats)
        )


cdef Pairs read_priorities(priority):
    """Each id over the bits of a float."""
    cdef dict given = dict(as_dict(priority, "priority must map entity ids to numbers"))
    cdef Pairs weights = new_pairs()
    cdef double number
    cdef float weight
    cdef uint32_t pattern
    for id, value in given.items():
        try:
            number = PyFloat_AsDouble(value)
        except (TypeError, OverflowError):
            number = -1
        if not number >= 0:
            raise EncodeError(f"{show(value)} is not a number from 0 up", f"priority[{show(id)}]")
        weight = number if number == INFINITY else min(abs(number), 1e30)
        memcpy(&pattern, &weight, sizeof(pattern))
        weights.add(entity_id(id, "priority"), pattern)
    weights.sort()
    return weights
