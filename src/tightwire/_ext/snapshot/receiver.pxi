# The client's side of one connection.

@cython.final
cdef class SnapshotChanges:
    """What one packet did to `SnapshotReceiver.world`.

    `spawned` maps ids to new entities, `changed` to the names of the fields that changed, and
    `removed` to last states. `hidden` is the ids among those that only left `visible`. An id that
    now has another entity is in both `removed` and `spawned`, so handle removals first.

        for id in changes.removed:
            sprites.pop(id).kill()
    """

    cdef readonly dict spawned, changed, removed
    cdef readonly frozenset hidden

    def __cinit__(self):
        self.spawned, self.changed, self.removed, self.hidden = {}, {}, {}, NO_IDS

    @classmethod
    def __class_getitem__(cls, item, /):
        return GenericAlias(cls, item)

    def __repr__(self):
        return (
            f"SnapshotChanges(spawned={self.spawned!r}, changed={self.changed!r}, "
            f"removed={self.removed!r}, hidden={self.hidden!r})"
        )


@cython.final
cdef class SnapshotReceiver:
    """Turns a `SnapshotSender`'s packets back into a world, in whatever order they arrive.

    Give it the sender's type, `version`, `ordered` and limits. A short packet can describe a large
    world, so a world may have at most `max_entities` entities, and `max_blob_bytes` of text, lists
    and other fields of varying length. Raises `SchemaError` for a bad type.

        receiver = tw.SnapshotReceiver(Player)
        changes = receiver.apply(data)
        send_to_server(receiver.ack)
    """

    cdef EntityLayout layout
    cdef Inbound link
    # None until `apply` or `world` is first used, since `decode` has no need of it.
    cdef dict entities
    cdef object read_only
    # None until it is asked for.
    cdef frozenset stale_ids
    # Scratch for the fields that changed, and the sets of their names by kind and mask.
    cdef uint32_t* fields
    cdef dict names
    cdef bint busy

    def __cinit__(
        self, type, *, version=None, ordered=False, max_entities=16384, max_blob_bytes=262144
    ):
        self.layout, self.link, self.names = entity_layout(type, version), Inbound(), {}
        self.link.layout, self.link.ordered = &self.layout.c, ordered
        self.link.key = <uint32_t>self.layout.fingerprint
        self.link.limits = limits_of(max_entities, max_blob_bytes)
        self.fields = <uint32_t*>allocate(self.layout.c.column_count, sizeof(uint32_t))

    def __dealloc__(self):
        PyMem_Free(self.fields)

    @classmethod
    def __class_getitem__(cls, item, /):
        return GenericAlias(cls, item)

    @property
    @cython.critical_section
    def ack(self):
        """A u16 for the client to send back to `SnapshotSender.ack`, or None before any world."""
        return None if self.link.newest is None else ack_of(self.link.newest)

    @property
    @cython.critical_section
    def tick(self):
        """The `tick` that the newest packet was sent with, or None."""
        return None if self.link.newest is None or self.link.newest.tick < 0 else (
            self.link.newest.tick
        )

    @property
    @cython.critical_section
    def world(self):
        """A read-only mapping of ids to entities, which each packet brings up to date."""
        if self.entities is None:
            self.enter()
            try:
                self.keep_entities()
            finally:
                self.busy = False
        return self.read_only

    @property
    @cython.critical_section
    def stale(self):
        """The ids in the world that waited for room, and so may have an earlier value."""
        if self.stale_ids is None:
            self.enter()
            try:
                self.stale_ids = self.link.stale()
            finally:
                self.busy = False
        return self.stale_ids

    @cython.critical_section
    def apply(self, data, /):
        """Updates `world`, and returns the `SnapshotChanges`. None for a packet that is no newer.

        An entity that changed is a new object, and the others stay the same ones. Raises
        `DecodeError`, and leaves the world as it was, for a packet that is cut, damaged, of another
        type or version, or past the limits.

            if (changes := receiver.apply(data)) is not None:
                for id, entity in changes.spawned.items():
                    sprites[id] = Sprite(entity)
        """
        return self.receive(frozen_bytes(data), True)

    @cython.critical_section
    def decode(self, data, /):
        """As `apply`, but returns the whole world as a new dict of new entities, in order of id.

            if (world := receiver.decode(data)) is not None:
                draw(world)
        """
        return self.receive(frozen_bytes(data), False)

    def _arguments(self):
        """What it was made with, for the generators of clients."""
        cdef Inbound link = self.link
        limits = link.limits.entities, link.limits.weight // 8
        return self.layout.annotation, self.layout.version, link.ordered, *limits

    @cython.critical_section
    def _numbers(self):
        """The sequence of the newest packet, and that of its baseline if it is a delta."""
        cdef Inbound link = self.link
        return link.newest.sequence, None if link.baseline is None else link.baseline.sequence

    @cython.critical_section
    def _trace(self, list trace):
        """Has `trace` hold the rows of each packet, or with None stops. Returns the `Layout`."""
        self.link.trace = trace
        return self.layout.layout

    cdef int enter(self) except -1:
        if self.busy:
            raise RuntimeError("this receiver is already decoding a packet")
        self.busy = True
        return 0

    cdef object receive(self, bytes packet, bint for_changes):
        cdef Arrival arrival
        self.enter()
        try:
            if for_changes and self.entities is None:
                self.keep_entities()
            arrival = self.link.read(bytes_data(packet), PyBytes_GET_SIZE(packet))
            if arrival is None:
                return None
            try:
                result = self.show(arrival.update, for_changes)
            except BaseException:
                self.link.give_up(arrival)
                raise
            self.link.take(arrival)
            self.stale_ids = None
            return result
        finally:
            self.busy = False

    cdef object show(self, Update update, bint for_changes):
        cdef dict values = self.values_of(update)
        cdef SnapshotChanges changes = None
        if self.entities is not None:
            changes = self.changes_of(update, values)
        self.link.view.show(update)
        if changes is None:
            return self.whole_world(values)
        result = changes if for_changes else self.whole_world(None)
        # Only growing can fail, so that comes first.
        try:
            self.entities.update(changes.spawned)
        except MemoryError:
            for id in changes.spawned:
                self.entities.pop(id, None)
            self.entities.update(changes.removed)
            raise
        for id in changes.removed:
            if id not in values:
                del self.entities[id]
        self.entities.update(values)
        return result

    cdef int keep_entities(self) except -1:
        self.entities = self.whole_world(None)
        self.read_only = MappingProxyType(self.entities)
        return 0

    cdef dict whole_world(self, dict ready):
        cdef dict world = {}
        cdef const SnapMap* shown = &self.link.view.shown
        cdef const SnapEntry* entry
        cdef size_t block, i
        for block in range(shown.block_count):
            for i in range(shown.blocks[block].count):
                entry = &shown.blocks[block].entries[i]
                id = tw_new_int(entry.id)
                value = ready.get(id, MISSING) if ready else MISSING
                world[id] = self.layout.value_of(entry.id, entry.row) if value is MISSING else value
        return world

    cdef dict values_of(self, Update update):
        cdef dict values = {}
        cdef const SnapEntry* entry
        cdef size_t i
        if (reason := limit_passed(self.link.limits, update.count, update.weight)) is not None:
            raise DecodeError(reason, "snapshot")
        for i in range(update.entries.count):
            entry = &update.entries.items[i]
            if entry.row != NULL:
                values[tw_new_int(entry.id)] = self.layout.value_of(entry.id, entry.row)
        return values

    cdef SnapshotChanges changes_of(self, Update update, dict values):
        cdef SnapshotChanges changes = SnapshotChanges.__new__(SnapshotChanges)
        cdef const SnapEntry* entry
        cdef list hidden = None
        cdef size_t i
        for i in range(update.entries.count):
            entry = &update.entries.items[i]
            id = tw_new_int(entry.id)
            if entry.row != NULL and entry.mark != NEW_ENTITY:
                changes.changed[id] = self.names_of(entry)
                continue
            if entry.before != NULL:
                changes.removed[id] = self.entities[id]
            if entry.row != NULL:
                changes.spawned[id] = values[id]
            elif entry.mark == HIDDEN:
                hidden = hidden or []
                hidden.append(id)
        if hidden:
            changes.hidden = frozenset(hidden)
        return changes

    cdef frozenset names_of(self, const SnapEntry* entry):
        cdef uint32_t index = entry.row.kind
        cdef size_t i, count = snap_changed_fields(
            &self.layout.c.kinds[index], entry.before, entry.row, self.fields
        )
        cdef bytes key = PyBytes_FromStringAndSize(NULL, 4 * count + 4)
        memcpy(bytes_data(key), &index, 4)
        memcpy(bytes_data(key) + 4, self.fields, 4 * count)
        names = self.names.get(key)
        if names is not None:
            return names
        if self.layout.opaque[index]:
            kind = self.layout.layout.kinds[index]
            old = self.layout.value_of(entry.id, entry.before)
            return kind.fields_that_differ(old, self.layout.value_of(entry.id, entry.row))
        cdef tuple fields = self.layout.fields[index]
        cdef list found = []
        for i in range(count if fields else 0):
            found.append(fields[self.fields[i]])
        if len(self.names) == 1024:
            self.names.clear()
        self.names[key] = names = frozenset(found)
        return names
