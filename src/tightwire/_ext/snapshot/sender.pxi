# The server's side of one connection.

cdef enum:
    FULL_HEADER_BYTES = 5
    DELTA_HEADER_BYTES = 2
    # The first byte of a full snapshot: its mark, under the number of this coder.
    FULL_SNAPSHOT = 1
    # How many packets late a delta or an ack may be.
    MOST_LATE = 16384


@cython.final
cdef class SnapshotSender:
    """Turns worlds into packets for one client, each coded against the newest one it acknowledged.

    `type` is the entities' type, or a union of message classes. Raises `SchemaError` for a bad one.

        sender = tw.SnapshotSender(Player)
        data = sender.encode({7: Player(3.56, 90, 100)})
        sender.ack(ack_from_client)
    """

    cdef EntityLayout layout
    # For worlds that are given as mappings.
    cdef SnapshotWorld own_world
    cdef History history
    cdef SnapEncoder encoder
    cdef Weights waited
    # Sequences that do not wrap, where 0 is none.
    cdef uint64_t sent, acked
    # The last ack of any sort, and when it came.
    cdef int heard
    cdef uint64_t heard_at
    # The last ack that was news came too late to give a baseline.
    cdef bint acks_are_late
    # Bits for each column, then for headers, then in all. NULL unless profiling.
    cdef double* spent

    def __cinit__(self, type, *, version=None):
        self.own_world = SnapshotWorld(type, version=version)
        self.layout = self.own_world.layout
        self.history = History()
        self.encoder.layout = &self.layout.c
        self.heard = -1

    def __dealloc__(self):
        snap_free_frame(self.encoder.frame)
        PyMem_Free(self.encoder.digits)
        PyMem_Free(self.spent)

    @classmethod
    def __class_getitem__(cls, item, /):
        return GenericAlias(cls, item)

    @cython.critical_section
    def encode(self, world, *, visible=None, max_bytes=None, priority=None):
        """Returns the next packet. `world` maps ids to entities, or is a `SnapshotWorld`.

        `visible` keeps it to those ids. With `max_bytes`, entities that do not fit wait their turn:
        `priority` maps ids to weights (1 if absent) that add up while they wait, and `math.inf`
        never waits. Raises `EncodeError`, and changes nothing, for an id or a value that is not
        allowed, or if what cannot wait does not fit.

            data = sender.encode(world, max_bytes=1200, priority={own_id: math.inf})
        """
        cdef Py_ssize_t limit = -1 if max_bytes is None else whole_number("max_bytes", max_bytes)
        cdef Weights weights = None if priority is None else read_priorities(priority)
        cdef Rows rows = self.rows_of(world)
        if visible is None:
            return self.send(rows.items, rows.count, limit, weights)
        cdef SnapItem* picked = <SnapItem*>allocate(rows.count + 1, sizeof(SnapItem))
        try:
            return self.send(picked, pick_visible(rows, visible, picked), limit, weights)
        finally:
            PyMem_Free(picked)

    @cython.critical_section
    def ack(self, ack, /):
        """Takes a `SnapshotReceiver.ack` from the client. Ignores None and stale or unsent values.

            sender.ack(message.snapshot_ack)
        """
        if ack is None:
            return
        number = PyNumber_Index(ack)
        if not 0 <= number <= 0xFFFF:
            return
        cdef int value = number
        cdef uint64_t behind = (self.sent - value) & 0xFFFF
        # After a long silence, a client that repeats its last ack would in time seem to name a
        # recent packet. So then an ack counts only if it shows that packets are arriving.
        cdef bint trusted = self.sent - self.acked < 2 * MOST_LATE or (
            self.heard >= 0 and value != self.heard and self.sent - self.heard_at <= MOST_LATE
        )
        self.heard, self.heard_at = value, self.sent
        if trusted and behind < self.sent - self.acked:
            self.acks_are_late = behind >= SNAP_MAX_AGE
            if not self.acks_are_late:
                self.acked = self.sent - behind

    cdef inline bint no_baseline_in_sight(self) noexcept:
        """Silence after timely acks is taken for a blackout, which a baseline will follow."""
        return self.sent - self.acked >= SNAP_MAX_AGE and (self.acks_are_late or not self.acked)

    cdef Rows rows_of(self, object world):
        if type(world) is not SnapshotWorld:
            self.own_world.rows = rows = self.own_world.rows_of_mapping(world)
            return rows
        cdef EntityLayout theirs = (<SnapshotWorld>world).layout, ours = self.layout
        if theirs is not ours and (
            theirs.annotation != ours.annotation or theirs.version != ours.version
            or not snap_same_columns(&theirs.c, &ours.c)
        ):
            raise EncodeError("it was made for another entity type or version", "world")
        return (<SnapshotWorld>world).current()

    cdef bytes send(self, const SnapItem* items, size_t count, Py_ssize_t limit, Weights priority):
        # Made first: from here on no Python code can run, and so none can come back in.
        cdef Rationing rationing = None if limit < 0 else Rationing(count)
        cdef SnapEncoder* encoder = &self.encoder
        cdef Weights waited = None
        encoder.items, encoder.count = items, count
        encoder.actions, encoder.costs, encoder.spent = NULL, NULL, NULL
        encoder.sequence = <uint32_t>(self.sent + 1)
        encoder.baseline = NULL
        if self.acked and self.sent - self.acked < SNAP_MAX_AGE:
            encoder.baseline = self.history.get(<uint32_t>self.acked)
        cdef int header = FULL_HEADER_BYTES if encoder.baseline == NULL else DELTA_HEADER_BYTES

        if rationing is None:
            run_encoder(encoder)
        elif not rationing.everything_fits(encoder, limit - header):
            rationing.gather_claims(self.history.get(<uint32_t>self.sent), self.waited, priority)
            if not rationing.find_room(self.no_baseline_in_sight()):
                needed = header + rationing.floor
                raise EncodeError(
                    f"what cannot wait takes {needed} bytes, but max_bytes is {limit}", "world"
                )
            rationing.fill_room()
            waited = rationing.weights_left()

        cdef bytes packet = self.make_packet(header)
        if self.spent != NULL:
            self.count_bits(header)
        self.history.add(encoder.frame, encoder.baseline)
        encoder.frame = NULL
        self.sent += 1
        self.waited = waited
        return packet

    cdef bytes make_packet(self, int header):
        cdef SnapEncoder* encoder = &self.encoder
        cdef bytes packet = PyBytes_FromStringAndSize(NULL, header + encoder.body_bytes)
        cdef uint64_t start = <uint64_t>encoder.sequence << 8 | FULL_SNAPSHOT
        if encoder.baseline != NULL:
            start = encoder.baseline.sequence << 1
        memcpy(bytes_data(packet), &start, header)
        snap_copy_digits(bytes_data(packet) + header, encoder.digits, encoder.body_bytes)
        return packet

    cdef int count_bits(self, int header) except -1:
        # The packet is coded again, so that the trials of a budget are not counted.
        self.encoder.spent = self.spent
        run_encoder(&self.encoder)
        self.spent[self.layout.c.column_count] += 8 * header
        self.spent[self.layout.c.column_count + 1] += 8 * (header + self.encoder.body_bytes)
        return 0

    @cython.critical_section
    def _start_profile(self):
        """From now on, adds up where the bits of each packet go. The packets stay the same."""
        cdef double* fresh = <double*>allocate(self.layout.c.column_count + 2, sizeof(double))
        PyMem_Free(self.spent)
        self.spent = fresh

    @cython.critical_section
    def _profile(self):
        """Bits since `_start_profile`, by field path. They add up to the packets' sizes.

        "(headers)" is the packets' headers. "(entities)" is the rest: which entities changed, came
        and went, and the rounding to whole bytes, which can make it negative.
        """
        cdef size_t i, count = self.layout.c.column_count
        if self.spent == NULL:
            raise RuntimeError("profiling has not been started")
        cdef dict bits = {path: 0.0 for path in self.layout.column_paths}
        for i in range(count):
            bits[self.layout.column_paths[i]] += self.spent[i]
        bits["(headers)"] = self.spent[count]
        bits["(entities)"] = self.spent[count + 1] - sum(bits.values())
        return bits
