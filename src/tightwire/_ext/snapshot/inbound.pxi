# A receiver's state: whom it follows, its base and its held frames, and which packets it takes.

cdef enum:
    FULLS_TO_FOLLOW = 2
    # Two late packets can oust a live sender, which then has to be able to win its place back.
    FULLS_TO_RETURN = 128


cdef struct Source:
    # A sender, and the first and the newest sequence that were taken from it.
    uint32_t identity
    uint64_t first, newest
    # Of one that is not followed: its full snapshots that advanced, and the last of them.
    int fulls
    uint64_t last_full


@cython.final
@cython.internal
@cython.no_gc
cdef class Arrival:
    """A packet that has been read. It is either taken or given up."""

    cdef Frame frame, baseline
    cdef Standing standing
    # What the merges that it asked for took out of the base.
    cdef Entries displaced
    cdef Update update
    cdef uint32_t identity
    cdef bint is_keyframe


@cython.final
@cython.internal
@cython.no_gc
cdef class Inbound:
    cdef const SnapLayout* layout
    cdef Limits limits
    cdef bint ordered
    cdef uint32_t key
    cdef Source source, replaced, stranger
    cdef Frame newest, baseline
    cdef SnapMap base
    cdef Standing standing
    cdef Flight held
    cdef Parcel parcel
    cdef View view
    # An ordered packet was refused, so that only a keyframe can help.
    cdef bint broken
    cdef bint at_keyframe
    cdef list trace

    def __cinit__(self):
        self.held, self.view = Flight(), View()

    def __dealloc__(self):
        snap_clear_map(&self.base)

    cdef Arrival read(self, const uint8_t* data, size_t size):
        """None for a packet that is to be ignored."""
        cdef size_t least = 1 if self.ordered else 3
        if size and data[0] < FIRST_DELTA:
            self.check_tag(data[0])
            least = FULL_OVERHEAD
        if size < least:
            raise TruncatedError(f"the header needs {least} bytes, with {size} here", "snapshot")
        if data[0] < FIRST_DELTA:
            return self.read_full(data, size)
        if self.newest is None:
            raise DecodeError(f"it is a delta, and no full snapshot has come. {FOR_1}", "snapshot")
        return self.read_next(data, size) if self.ordered else self.read_delta(data, size)

    cdef int check_tag(self, uint8_t tag) except -1:
        if tag not in (FULL, ORDERED_FULL, KEYFRAME):
            raise DecodeError(f"it is damaged, or is not format 2. {FOR_1}", "snapshot")
        if self.ordered == (tag == FULL):
            reason = f"it is damaged, or its sender has ordered={tag != FULL}, unlike this receiver"
            raise DecodeError(reason, "snapshot")
        return 0

    cdef Arrival read_full(self, const uint8_t* data, size_t size):
        cdef uint32_t crc = snap_crc(data, size - 4, self.key), identity = tw_load32(data + 1)
        if crc != tw_load32(data + size - 4):
            reason = "it is cut or damaged, or was made for another entity type or version"
            raise DecodeError(reason, "snapshot")
        cdef Body body = self.body_of(None, data + 5, size - FULL_OVERHEAD)
        body.sequence(0)
        body.frame.digest = digest_of(crc, 0)
        cdef bint anew = self.newest is not None and identity != self.source.identity
        if anew:
            if not (self.ordered or self.will_follow(identity, body.frame.sequence)):
                return None
        elif self.newest is not None and not self.broken:
            if body.frame.sequence == self.newest.sequence:
                return None
            if body.frame.sequence < self.newest.sequence and not self.ordered:
                return None

        cdef Arrival arrival = Arrival.__new__(Arrival)
        cdef SnapMap empty
        cdef size_t i
        cdef Frame frame = body.frame
        memset(&empty, 0, sizeof(SnapMap))
        arrival.frame, arrival.identity, arrival.is_keyframe = frame, identity, data[0] == KEYFRAME
        self.read_records(body, &empty, new_pairs(), None if anew else self.parcel)
        if arrival.is_keyframe:
            body.require(not frame.partial)
            code_keyframe(body, frame, frame.patch)
            frame.horizon, frame.watch.count = 1, 0
            for i in range(frame.patch.count):
                if frame.patch.items[i].mark & WATCHED:
                    frame.watch.add(frame.patch.items[i].id, 0)
        body.require_end()
        cdef bint rebased = self.ordered or self.base.count
        arrival.update = self.view.plan(frame, &empty, rebased, anew, self.ordered)
        return arrival

    cdef bint will_follow(self, uint32_t identity, uint64_t sequence) noexcept:
        cdef bint returns = self.replaced.newest and identity == self.replaced.identity
        cdef Source* source = &self.replaced if returns else &self.stranger
        if source.identity != identity:
            source[0] = Source(identity, 0, 0, 0, 0)
        if sequence <= max(source.last_full, source.newest):
            return False
        if source.fulls + 1 == (FULLS_TO_RETURN if returns else FULLS_TO_FOLLOW):
            return True
        source.fulls, source.last_full = source.fulls + 1, sequence
        return False

    cdef Arrival read_next(self, const uint8_t* data, size_t size):
        if self.broken:
            raise DecodeError("an earlier packet was refused, so it needs a keyframe", "snapshot")
        # Until it has been taken.
        self.broken = True
        cdef uint32_t crc = snap_crc(data + 1, size - 1, self.key ^ self.source.identity)
        if data[0] != ordered_tag(digest_of(crc, self.newest.digest)):
            reason = "it, or one just before, is missing, repeated or damaged: it needs a keyframe"
            raise DecodeError(reason, "snapshot")
        cdef Body body = self.body_of(self.newest, data + 1, size - 1)
        body.frame.sequence = self.newest.sequence + 1
        return self.read_after(body, self.newest, 1, crc)

    cdef Arrival read_delta(self, const uint8_t* data, size_t size):
        cdef uint32_t crc = snap_crc(data, size - 2, self.key ^ self.source.identity)
        cdef uint64_t named = baseline_named(&self.source, data, size, crc), merged = 1
        if not named:
            if self.replaced.newest and baseline_named(
                &self.replaced, data, size,
                snap_crc(data, size - 2, self.key ^ self.replaced.identity)
            ):
                return None
            raise DecodeError("it is cut or damaged, or is another sender's", "snapshot")
        cdef Frame baseline = self.held.get(named)
        if self.baseline is not None and named == self.baseline.sequence:
            baseline = self.baseline
        if baseline is None:
            if named <= self.held.floor or named + MAX_AGE <= self.newest.sequence:
                return None
            raise DecodeError("it is a delta against one that was never received", "snapshot")
        cdef Body body = self.body_of(baseline, data + 1, size - 3)
        body.steps(1)
        if body.frame.sequence <= self.newest.sequence:
            return None
        if baseline.partial:
            merged = body.merged(0)
        return self.read_after(body, baseline, merged, crc)

    cdef Arrival read_after(self, Body body, Frame baseline, uint64_t merged, uint32_t crc):
        cdef Arrival arrival = Arrival.__new__(Arrival)
        arrival.frame, arrival.baseline, arrival.standing = body.frame, baseline, self.standing
        arrival.identity = self.source.identity
        cdef Entries displaced = self.entries_to_merge(baseline, merged, &arrival.standing)
        displaced.swap_with(&self.base)
        arrival.displaced, body.horizon = displaced, arrival.standing.horizon
        body.frame.digest = digest_of(crc, arrival.standing.trail)
        try:
            body.require(not limit_passed(self.limits, self.base.count // 2, self.base.weight // 2))
            self.read_records(body, &self.base, baseline.watch, self.parcel)
            if not self.ordered and (body.frame.partial or baseline.partial):
                body.require(body.raw(16, 0) == arrival.standing.trail >> 16)
            body.require_end()
            arrival.update = self.view.plan(body.frame, &self.base, False, False, self.ordered)
        except BaseException:
            self.give_up(arrival)
            raise
        return arrival

    cdef Entries entries_to_merge(self, Frame baseline, uint64_t merged, Standing* standing):
        cdef Entries entries = new_entries()
        cdef uint64_t done = 0 if self.baseline is None else self.baseline.sequence
        cdef Frame frame
        cdef size_t i, back = tw_bit_length(merged)
        while back:
            back -= 1
            if not merged >> back & 1 or done and baseline.sequence <= done + back:
                continue
            frame = self.held.get(baseline.sequence - back) if back else baseline
            if frame is None:
                raise DecodeError("it builds on a packet that was never received", "snapshot")
            for i in range(frame.patch.count):
                entries.add(&frame.patch.items[i])
            stand_on(standing, frame, self.ordered)
        return entries

    cdef Body body_of(self, Frame baseline, const uint8_t* data, size_t size):
        # If an ordered delta is refused, nothing can follow its baseline any more.
        cdef Frame frame = frame_after(self.layout, baseline, self.ordered and baseline is not None)
        cdef Body body = body_to_read(self.layout, frame, data, size, self.limits)
        body.start_trace(self.trace)
        return body

    cdef int read_records(self, Body body, SnapMap* base, Pairs watch, Parcel parcel) except -1:
        cdef Reading reading = Reading.__new__(Reading)
        reading.body, reading.base, reading.view = body, base, self.view
        body.heading(False, 0)
        return reading.read(watch, parcel)

    cdef void give_up(self, Arrival arrival) noexcept:
        if arrival.displaced is not None:
            arrival.displaced.swap_back(&self.base, arrival.displaced.count)
        if arrival.update is not None and arrival.update.is_shown:
            arrival.update.entries.swap_back(&self.view.shown, arrival.update.entries.count)

    cdef void take(self, Arrival arrival) noexcept:
        """Once the view shows it."""
        cdef Frame frame = arrival.frame
        self.view.unsettled = arrival.update.unsettled
        cdef bint anew = self.newest is None or arrival.identity != self.source.identity
        if anew:
            self.replaced, self.stranger = self.source, Source(0, 0, 0, 0, 0)
            self.source = Source(arrival.identity, frame.sequence, 0, 0, 0)
        if arrival.baseline is not None:
            self.held.drop_up_to(arrival.baseline.sequence)
        elif anew or self.baseline is not None:
            # The sender has given up on all that it sent before.
            snap_clear_map(&self.base)
            self.held.drop_up_to(<uint64_t>-1)
            self.held.floor = self.source.newest
        if not self.ordered:
            self.held.put(frame.sequence, frame)
        if frame.parcel is not None and not arrival.is_keyframe:
            frame.parcel.mark(frame.offset, frame.length)
            if not (frame.parcel.missing or self.ordered):
                confirm_parcel(frame)
        if frame.parcel is not None or anew or not frame.partial:
            self.parcel, frame.parcel = frame.parcel, None
        self.newest, self.baseline, self.standing = frame, arrival.baseline, arrival.standing
        self.source.newest, self.replaced.fulls = frame.sequence, 0
        self.broken, self.at_keyframe = False, arrival.is_keyframe

    cdef frozenset stale(self):
        cdef Frame frame = self.newest
        cdef set ids = set()
        cdef size_t i, cursor = 0
        if frame is None or not (frame.partial or self.at_keyframe):
            return NO_IDS
        cdef const SnapEntry* entry = snap_seek(&self.view.shown, 0, 0) if frame.partial else NULL
        while entry != NULL:
            if not frame.listed or frame.watch.has(entry.id, &cursor) or (
                snap_get(&self.base, entry.id) == NULL
            ):
                ids.add(entry.id)
            entry = snap_seek(&self.view.shown, <uint64_t>entry.id + 1, 0)
        for i in range(frame.patch.count):
            if frame.patch.items[i].mark == FRESH:
                ids.discard(frame.patch.items[i].id)
            elif frame.patch.items[i].mark & STALE:
                ids.add(frame.patch.items[i].id)
        return frozenset(ids)


cdef uint64_t baseline_named(const Source* source, const uint8_t* data, size_t size, uint32_t crc) \
        noexcept:
    """The sequence for which the check holds, among those that the tag could mean. 0 if none."""
    cdef uint16_t check = data[size - 2] | data[size - 1] << 8
    cdef uint64_t back = (source.newest + DELTA_TAGS - (data[0] - FIRST_DELTA)) % DELTA_TAGS
    while back <= min(source.newest - source.first, <uint64_t>(MOST_LATE + MAX_AGE)):
        if check == delta_check(crc, source.newest - back):
            return source.newest - back
        back += DELTA_TAGS
    return 0


cdef str FOR_1 = "Open stored snapshots of format 1 with tightwire.migrate.snapshots"
cdef frozenset NO_IDS = frozenset()
