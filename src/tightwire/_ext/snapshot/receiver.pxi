# The client's side of one connection.

@cython.final
cdef class SnapshotReceiver:
    """Turns one `SnapshotSender`'s packets back into worlds, in whatever order they arrive.

    A short packet can describe a large world, so a world may have at most `max_entities` entities,
    and `max_blob_bytes` of text, lists and other fields of varying length. Raises `SchemaError` for
    a bad type.

        receiver = tw.SnapshotReceiver(Player)
        world = receiver.decode(data)
        send_to_server(receiver.ack)
    """

    cdef EntityLayout layout
    cdef History history
    cdef SnapFrame* newest
    cdef SnapDecoder decoder
    # The rows of the last world that was given out.
    cdef Rows view
    cdef frozenset stale_ids
    cdef bint busy

    def __cinit__(self, type, *, version=None, max_entities=16384, max_blob_bytes=262144):
        self.layout = entity_layout(type, version)
        self.history, self.view, self.stale_ids = History(), Rows(0), NO_IDS
        self.decoder.layout = &self.layout.c
        self.decoder.max_entities = whole_number("max_entities", max_entities)
        self.decoder.max_blob_bytes = whole_number("max_blob_bytes", max_blob_bytes)
        self.decoder.draft.words = <uint32_t*>allocate(self.layout.c.column_count, sizeof(uint32_t))

    def __dealloc__(self):
        PyMem_Free(self.decoder.draft.words)
        PyMem_Free(self.decoder.draft.blobs)

    @classmethod
    def __class_getitem__(cls, item, /):
        return GenericAlias(cls, item)

    @property
    @cython.critical_section
    def ack(self):
        """A u16 for the client to send back to `SnapshotSender.ack`, or None before any world."""
        return None if self.newest == NULL else self.newest.sequence & 0xFFFF

    @property
    @cython.critical_section
    def stale(self):
        """The ids in the last world that waited for room, and so kept an earlier value."""
        return self.stale_ids

    def _arguments(self):
        """What it was made with, for the generators of clients."""
        layout, decoder = self.layout, self.decoder
        return layout.annotation, layout.version, decoder.max_entities, decoder.max_blob_bytes

    @cython.critical_section
    def decode(self, data, /):
        """Returns the whole world, a new dict by id, or None for a packet no newer than the last.

        Raises `DecodeError`, and stays as it was, for a packet that cannot be right or that passes
        the limits. Not all damage can be seen: integrity is the transport's job.

            if (world := receiver.decode(data)) is not None:
                draw(world)
        """
        cdef bytes packet = frozen_bytes(data)
        if self.busy:
            raise RuntimeError("this receiver is already decoding a packet")
        self.busy = True
        try:
            return self.receive(bytes_data(packet), PyBytes_GET_SIZE(packet))
        finally:
            self.busy = False

    cdef dict receive(self, const uint8_t* data, Py_ssize_t size):
        cdef bint is_full = size and data[0] & 1
        cdef int header = FULL_HEADER_BYTES if is_full else DELTA_HEADER_BYTES
        cdef uint64_t start = 0
        cdef uint32_t sequence, age, behind = 0
        cdef SnapFrame* baseline = NULL
        if size < header:
            raise TruncatedError(f"the header needs {header} bytes, with {size} here", "snapshot")
        memcpy(&start, data, header)

        if is_full:
            if data[0] != FULL_SNAPSHOT:
                raise DecodeError(f"coder {data[0] >> 1} is not known to this release", "snapshot")
            sequence = <uint32_t>(start >> 8)
            if self.newest != NULL and <int32_t>(sequence - self.newest.sequence) <= 0:
                return None
        else:
            if self.newest != NULL:
                behind = (self.newest.sequence - (start >> 1)) & 0x7FFF
            if self.newest == NULL or behind > MOST_LATE + SNAP_MAX_AGE:
                raise DecodeError("it is a delta against one that was never received", "snapshot")
            baseline = self.history.get(self.newest.sequence - behind)
            if baseline == NULL:
                return None
            age = snap_peek_age(baseline, data + header, size - header)
            if age == 0:
                self.refuse(SNAP_DAMAGED, header)
            if age <= behind:
                return None
            sequence = baseline.sequence + age
        return self.read_body(baseline, sequence, data + header, size - header, header)

    cdef dict read_body(
        self, SnapFrame* baseline, uint32_t sequence, const uint8_t* body, size_t size, int header
    ):
        cdef SnapFrame* frame = NULL
        cdef list stale = []
        try:
            self.refuse(snap_decode(&self.decoder, baseline, body, size, &frame), header)
            view = self.view_of(frame, stale, header)
            world = self.values_of(view, header)
            self.stale_ids = frozenset(stale) if stale else NO_IDS
        except BaseException:
            snap_free_frame(frame)
            raise
        frame.sequence = sequence
        self.history.add(frame, baseline)
        self.newest, self.view = frame, view
        return world

    cdef Rows view_of(self, const SnapFrame* frame, list stale, int header):
        cdef Rows old = self.view, view = Rows(frame.count)
        cdef size_t i, at = 0, blob_bytes = 0
        cdef const SnapEntry* entry
        cdef SnapRow* row
        for i in range(frame.count):
            entry = &frame.entries[i]
            row = entry.row
            if entry.history & 3 == SNAP_WAITING:
                at = old.find(entry.id, at + 1)
                if at == old.count or old.items[at].row.kind != row.kind:
                    continue
                row = old.items[at].row
                stale.append(entry.id)
            view.append(entry.id, snap_keep_row(row))
            blob_bytes += row.blob_bytes
        if blob_bytes > self.decoder.max_blob_bytes:
            self.refuse(SNAP_TOO_MANY_BLOB_BYTES, header)
        return view

    cdef dict values_of(self, Rows view, int header):
        cdef dict world = {}
        cdef Codec codec = self.layout.codec
        cdef const SnapItem* item
        cdef size_t i
        cdef Reader r
        start_reader(&r, b"", False, "world")
        r.sized = True
        for i in range(view.count):
            item = &view.items[i]
            # A row has eight spare bytes, which lets every read be a whole word.
            r.data, r.size = snap_packed(item.row), item.row.packed_bytes + 8
            if self.layout.c.kinds[item.row.kind].has_blobs:
                # `Custom` hands the user a packet that holds on to the owner of its bytes.
                owner = PyBytes_FromStringAndSize(<const char*>r.data, r.size)
                r.data, r.owner = bytes_data(owner), <PyObject*>owner
            r.pos, r.end = 0, 8 * item.row.packed_bytes
            try:
                world[tw_new_int(item.id)] = codec.decode(&r)
            except DecodeError as error:
                name_entity(error, item.id)
                error.bit_offset = 8 * header
                raise
        return world

    cdef int refuse(self, SnapStatus status, int header) except -1:
        if status == SNAP_OK:
            return 0
        if status == SNAP_NO_MEMORY:
            raise MemoryError
        if status == SNAP_TOO_MANY_ENTITIES:
            reason = f"it has more entities than max_entities, {self.decoder.max_entities}"
        elif status == SNAP_TOO_MANY_BLOB_BYTES:
            reason = f"its text and lists pass max_blob_bytes, {self.decoder.max_blob_bytes}"
        else:
            reason = "it is damaged, or was made for another entity type or version"
        raise DecodeError(reason, "snapshot", 8 * header)


cdef frozenset NO_IDS = frozenset()
