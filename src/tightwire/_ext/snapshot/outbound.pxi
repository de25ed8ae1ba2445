# A sender's state: its base, its packets in flight, and how the next one is made.

@cython.final
@cython.internal
@cython.no_gc
cdef class Outbound:
    cdef const SnapLayout* layout
    cdef Limits limits
    cdef bint ordered
    cdef uint32_t identity, key
    cdef Ledger ledger
    cdef uint64_t sent
    # The newest frame that was merged, or None.
    cdef Frame baseline
    cdef Standing standing
    # Bit `n` is set if the receiver must merge the frame that is `n` before the baseline.
    cdef uint64_t merged
    cdef Flight flight
    # The last ack of any sort, and the count of packets when it came.
    cdef int heard
    cdef uint64_t heard_at, kept_at, acks_in_vain
    cdef Parcel parcel
    cdef bint parcel_is_private
    # Something had to wait in the last packet.
    cdef bint congested
    cdef double typical_bits, removal_bits
    cdef Digits digits
    cdef list trace

    def __cinit__(self):
        self.ledger, self.digits, self.flight = Ledger(), Digits(), Flight()
        self.heard, self.typical_bits, self.removal_bits = -1, 64, 3

    cdef bytes send(self, Scene scene, int64_t tick, size_t limit, Pairs priority):
        cdef uint64_t now = self.sent + 1
        if self.baseline is not None and now - self.baseline.sequence > MAX_AGE:
            self.baseline, self.standing, self.merged = None, Standing(0, 0), 0
            self.parcel = None
            self.flight.drop_up_to(self.sent)
            self.ledger.forget_base()
        if self.baseline is None:
            self.ledger.join_the_long_gone(scene.count, now)
        cdef Agenda agenda = self.ledger.survey(scene, now, self.layout.has_tails)
        if (reason := limit_passed(self.limits, scene.count, agenda.weight)) is not None:
            raise EncodeError(reason, "world")

        cdef Body body = None
        cdef bytes packet = None
        cdef Budget budget = None
        if limit == NO_LIMIT or not self.congested or self.guess_bits(agenda) <= 8.0 * limit:
            while packet is None and (body is None or 2 * self.digits.room < limit + 4):
                self.digits.grow(4 * agenda.slots.count if body is None else 8 * self.digits.room)
                body = self.begin(limit, False, tick)
                draft_of(body).write_everything(self.ledger, agenda.slots, self.watch())
                packet = self.end(body)
        if packet is None or <size_t>len(packet) > limit:
            budget = self.ration(agenda, scene, limit, tick, priority)
            body = budget.body
            packet = self.end(body)
            if packet is None or <size_t>len(packet) > limit:
                raise nothing_fits(limit)

        body.close_patch()
        self.ledger.make_room_for(agenda)
        # From here on nothing can fail.
        self.take_stock(agenda, body.frame, budget, len(packet))
        self.ledger.take(agenda, scene)
        if self.parcel is not None and self.parcel.sequence == now:
            self.parcel_is_private = scene.owns(self.parcel.entry.id)
        self.sent = now
        if self.ordered:
            self.merge(body.frame)
        else:
            self.flight.put(now, body.frame if self.is_worth_keeping(body.frame) else None)
        return packet

    cdef inline Pairs watch(self):
        return new_pairs() if self.baseline is None else self.baseline.watch

    cdef inline size_t overhead(self) noexcept:
        return FULL_OVERHEAD if self.baseline is None else 1 if self.ordered else 3

    cdef double guess_bits(self, Agenda agenda) noexcept:
        cdef double bits = 0
        cdef const Slot* slot
        cdef size_t i
        for i in range(agenda.slots.count):
            slot = &agenda.slots.items[i]
            bits += self.removal_bits if slot.row == NULL else likely_bits(slot, self.typical_bits)
        return bits

    cdef Body begin(self, size_t limit, bint partial, int64_t tick):
        cdef Body body = self.digits.body(self.layout, self.baseline, limit, self.limits)
        body.horizon = self.standing.horizon
        body.start_trace(self.trace)
        if self.baseline is None:
            body.sequence(self.sent + 1)
        elif self.ordered:
            body.frame.sequence = self.sent + 1
        else:
            body.steps(self.sent + 1 - self.baseline.sequence)
            if self.baseline.partial:
                body.merged(self.merged)
        body.heading(partial, tick)
        return body

    cdef bytes end(self, Body body):
        """The whole packet, or None if the digits ran out."""
        cdef Frame frame = body.frame
        if self.baseline is None:
            return self.end_full(body, ORDERED_FULL if self.ordered else FULL)
        if not self.ordered and (frame.partial or self.baseline.partial):
            body.raw(16, self.standing.trail >> 16)
        cdef bytes packet = body.finish(self.digits.items, 1, self.overhead() - 1)
        if packet is None:
            return None
        cdef uint8_t* data = bytes_data(packet)
        cdef size_t size = len(packet)
        cdef uint32_t crc, key = self.key ^ self.identity
        cdef uint16_t check
        if self.ordered:
            frame.digest = digest_of(snap_crc(data + 1, size - 1, key), self.standing.trail)
            data[0] = ordered_tag(frame.digest)
            return packet
        data[0] = FIRST_DELTA + frame.baseline % DELTA_TAGS
        crc = snap_crc(data, size - 2, key)
        frame.digest, check = digest_of(crc, self.standing.trail), delta_check(crc, frame.baseline)
        memcpy(data + size - 2, &check, 2)
        return packet

    cdef bytes end_full(self, Body body, uint8_t tag):
        cdef bytes packet = body.finish(self.digits.items, 5, 4)
        if packet is None:
            return None
        cdef uint8_t* data = bytes_data(packet)
        data[0] = tag
        memcpy(data + 1, &self.identity, 4)
        cdef uint32_t crc = snap_crc(data, len(packet) - 4, self.key)
        memcpy(data + len(packet) - 4, &crc, 4)
        body.frame.digest = digest_of(crc, 0)
        return packet

    cdef Budget ration(self, Agenda agenda, Scene scene, size_t limit, int64_t tick, Pairs weights):
        cdef Budget budget = Budget.__new__(Budget)
        self.digits.grow(limit)
        budget.body = self.begin(limit, True, tick)
        budget.draft, budget.agenda = draft_of(budget.body), agenda
        budget.slots, budget.max_bytes = agenda.slots.items, limit
        budget.now, budget.acks_are_late = self.sent + 1, self.acks_in_vain > MAX_AGE
        budget.rows.typical, budget.removals.typical = self.typical_bits, self.removal_bits
        budget.acked = 0 if self.baseline is None else self.baseline.sequence
        budget.parcel = self.parcel if self.parcel_is_wanted(agenda, scene) else None
        cdef int64_t bits = 8 * (<int64_t>limit - <int64_t>self.overhead()) - CLOSING_BITS
        if self.ordered or self.baseline is None:
            bits += 16
        budget.fill(self.ledger, self.watch(), weights, max(bits, 0))
        return budget

    cdef bint parcel_is_wanted(self, Agenda agenda, Scene scene) noexcept:
        cdef Parcel parcel = self.parcel
        cdef size_t cursor = 0
        if parcel is None:
            return False
        cdef const Slot* slot = agenda.slots.find(parcel.entry.id, &cursor)
        if slot == NULL or slot.row == NULL or slot.born != parcel.entry.born:
            return False
        if self.parcel_is_private and not scene.owns(slot.id):
            return False
        if slot.row.packed_bytes < min(parcel.missing, parcel.entry.row.packed_bytes // 2):
            return False
        # With no acks to tell that it has arrived, others must have their turn in the end.
        return self.baseline is not None or parcel.laps < 3 or (
            self.sent - parcel.sequence < MAX_AGE
        )

    cdef void take_stock(self, Agenda agenda, Frame frame, Budget budget, size_t size) noexcept:
        cdef size_t i
        cdef Slot* slot
        self.parcel = None if budget is None else budget.parcel
        self.congested = self.parcel is not None
        for i in range(agenda.slots.count):
            slot = &agenda.slots.items[i]
            if budget is None:
                note_as_sent(slot, slot.row, frame.sequence)
                slot.cost = 0
            self.congested |= slot.sent != frame.sequence and not is_spent(slot)
        if budget is None and agenda.slots.count:
            self.typical_bits = 8.0 * size / agenda.slots.count + 4
        elif budget is not None:
            self.typical_bits, self.removal_bits = budget.rows.typical, budget.removals.typical
        if frame.parcel is not None:
            frame.whole &= self.ordered
            frame.parcel.laps += frame.offset == 0 and frame.parcel.cursor != 0
            frame.parcel.cursor = frame.offset + frame.length

    cdef bint is_worth_keeping(self, Frame frame) noexcept:
        """For a client that is silent, a few large full snapshots are enough to hope on."""
        if self.baseline is None and (self.heard < 0 or self.sent - self.heard_at > MAX_AGE):
            if self.flight.count_entries() > max(frame.patch.count, <size_t>8192):
                if self.sent - self.kept_at < 24 + frame.digest % 8:
                    return False
        self.kept_at = self.sent
        return True

    cdef void ack(self, int ack) noexcept:
        # After a long silence, a client's last ack would in time happen to name a new packet.
        if ack == self.heard:
            return
        self.heard, self.heard_at = ack, self.sent
        cdef Frame frame = self.flight.get(self.sent - (self.sent - ack) % ACK_SEQUENCES)
        if frame is not None and frame.parcel is not None and ack_of(frame) ^ 0x8000 == ack:
            confirm_parcel(frame)
        if frame is None or ack_of(frame) != ack:
            self.acks_in_vain += 1
        else:
            self.acks_in_vain = 0
            self.flight.drop_up_to(frame.sequence)
            self.merge(frame)

    cdef void merge(self, Frame frame) noexcept:
        cdef uint64_t step = MAX_AGE
        if frame.partial and self.baseline is not None:
            step = frame.sequence - self.baseline.sequence
        self.merged = (self.merged << step if step < MAX_AGE else 0) | 1
        # A receiver that has this frame has merged its baseline, and all before that.
        if frame.baseline and frame.sequence - frame.baseline < MAX_AGE:
            self.merged &= tw_mask(frame.sequence - frame.baseline)
        self.ledger.merge(frame)
        stand_on(&self.standing, frame, self.ordered)
        self.baseline = frame
        cdef size_t cursor = 0
        cdef Slot* slot
        if frame.parcel is not None and frame.parcel is self.parcel:
            self.parcel.mark(frame.offset, frame.length)
            if frame.whole:
                # Pieces that are still in flight can only give the base this same row.
                slot = self.ledger.find(self.parcel.entry.id, &cursor)
                slot.cost, slot.sent, self.parcel = 0, frame.sequence, None
        frame.patch, frame.parcel = None, None

    cdef bytes keyframe(self):
        cdef Frame state = frame_after(self.layout, self.baseline)
        cdef Entries entries = new_entries()
        cdef Pairs watch = self.watch()
        cdef SnapEntry* entry
        cdef const Slot* slot
        cdef size_t i, cursor = 0
        state.digest, state.parcel = self.standing.trail, self.parcel
        for i in range(self.ledger.slots.count):
            slot = &self.ledger.slots.items[i]
            if slot.base.row != NULL:
                entry = entries.add(&slot.base)
                entry.history *= entry.stamp >= self.standing.horizon
                entry.mark = WATCHED * watch.has(slot.id, &cursor) + STALE * (not slot.settled)

        cdef Body body
        cdef Slot spawn
        cdef bytes packet = None
        cdef size_t room = self.layout.stats_bytes + 8 * entries.count
        memset(&spawn, 0, sizeof(Slot))
        spawn.doubt = True
        while packet is None:
            self.digits.grow(room)
            body, room = self.digits.body(self.layout, None, NO_LIMIT, self.limits), 4 * room
            body.sequence(self.sent)
            body.heading(False, state.tick)
            body.expect_spawns(entries.count)
            draft = draft_of(body)
            for i in range(entries.count):
                spawn.id = spawn.last = entries.items[i].id
                spawn.row, spawn.born = entries.items[i].row, entries.items[i].born
                draft.write(&spawn, SPAWN)
                draft.accept(&spawn, SPAWN)
            body.action(END)
            code_keyframe(body, state, entries)
            packet = self.end_full(body, KEYFRAME)
        return packet
