# A world quantised once, for any number of senders.

@cython.final
cdef class SnapshotWorld:
    """The entities of one tick, checked and quantised once for every client's sender.

    Keep one and `capture` each tick: an entity that did not change is then shared with the tick
    before, which saves time and memory in every sender.

        world = tw.SnapshotWorld(Player)
        world.capture(players)
        for client in clients:
            client.send(client.sender.encode(world, visible=client.nearby))
    """

    cdef EntityLayout layout
    cdef Rows rows

    def __cinit__(self, type, *, version=None):
        self.layout = entity_layout(type, version)
        self.rows = Rows(0)

    @classmethod
    def __class_getitem__(cls, item, /):
        return GenericAlias(cls, item)

    @cython.critical_section
    def __len__(self):
        return self.rows.count

    @cython.critical_section
    def capture(self, entities, /, ids=None):
        """Replaces the contents with `entities`, on which later changes have no effect.

        They are a mapping by id, or a NumPy array such as `ArrayOf` takes, with an id for each item
        in `ids`. Raises `EncodeError`, and stays as it was, for an id or value that is not allowed.

            world.capture(units, ids=unit_ids)
        """
        if ids is None and hasattr(entities, "dtype"):
            raise TypeError("an array of entities needs their ids")
        self.rows = (
            self.rows_of_mapping(entities) if ids is None else self.rows_of_array(entities, ids)
        )

    @cython.critical_section
    cdef Rows current(self):
        return self.rows

    cdef Rows rows_of_mapping(self, object mapping):
        cdef dict entities = as_dict(mapping, "a world must map ids to entities")
        cdef Rows old = self.rows, rows = Rows(len(entities))
        cdef Codec codec = self.layout.codec
        cdef size_t room = len(entities), guess = 0
        cdef uint32_t id
        cdef Writer w
        start_writer(&w, False, "world")
        try:
            for key, entity in entities.items():
                if rows.count == room:
                    raise RuntimeError("the world changed while it was being encoded")
                id = entity_id(key, "world")
                w.out.pos = 0
                try:
                    codec.encode(&w, entity)
                except EncodeError as error:
                    name_entity(error, id)
                    raise
                rows.append(id, self.row_for(old, &guess, id, w.out.data, (w.out.pos + 7) >> 3))
        finally:
            release(w.out.heap)
        return in_order(rows, "world")

    cdef Rows rows_of_array(self, object array, object ids):
        if not hasattr(array, "dtype"):
            raise TypeError(f"ids go with a NumPy array, not with {type(array).__name__}")
        if isinstance(ids, (set, frozenset)):
            raise TypeError("ids must be in the order of the array's items, which a set is not")
        cdef list keys = list(plain_ids(ids))
        cdef bytes stream = self.pack_array(array, keys)
        cdef Rows old = self.rows, rows = Rows(len(keys))
        cdef int64_t i, bits = self.layout.bits_of_a_row(), size = (bits + 7) >> 3
        cdef size_t guess = 0
        cdef uint32_t id
        cdef bytearray scratch = bytearray(size + TW_SLACK)
        cdef uint8_t* packed = scratch
        for i in range(len(keys)):
            id = entity_id(keys[i], "ids")
            tw_peek_bytes(bytes_data(stream), i * bits, packed, size, False)
            packed[size - 1] &= 0xFF >> (-bits & 7)
            rows.append(id, self.row_for(old, &guess, id, packed, size))
        return in_order(rows, "ids")

    cdef bytes pack_array(self, object array, list ids):
        """Every item's packed form, end to end, and then some spare bytes."""
        cdef Codec codec = self.layout.codec_for_arrays()
        cdef Writer w
        if array.ndim == 1 and len(array) != len(ids):
            raise EncodeError(f"there are {len(ids)} for an array of {len(array)}", "ids")
        start_writer(&w, False, "world")
        try:
            codec.encode(&w, array)
            if w.out.pos != len(ids) * self.layout.bits_of_a_row():
                raise RuntimeError("the array changed while it was being encoded")
            put_word(&w, 0, 16)
            return finish(&w.out)
        except EncodeError as error:
            # As with a mapping, the path names the entity by its id.
            if error.path.startswith("world["):
                index, _, rest = error.path.removeprefix("world[").partition("]")
                error.path = f"world[{ids[int(index)]}]{rest}"
            raise
        finally:
            release(w.out.heap)

    cdef inline SnapRow* row_for(
        self, Rows old, size_t* guess, uint32_t id, const uint8_t* packed, size_t size
    ) except NULL:
        """A new reference to the entity's old row if that still holds, or else to a new one."""
        cdef size_t at = old.find(id, guess[0])
        cdef SnapRow* row
        if at < old.count:
            guess[0] = at + 1
            row = old.items[at].row
            if row.packed_bytes == size and memcmp(snap_packed(row), packed, size) == 0:
                return snap_keep_row(row)
        row = snap_row_from_packed(&self.layout.c, packed, size)
        if row == NULL:
            raise MemoryError
        return row


cdef Rows in_order(Rows rows, str where):
    cdef SnapItem* repeat = <SnapItem*>sort_by_id(rows.items, rows.count, sizeof(SnapItem))
    if repeat != NULL:
        raise EncodeError(f"the id {repeat.id} is used twice", where)
    return rows


cdef inline object plain_ids(object ids):
    # An array makes plain ints far faster than it makes scalars of its own.
    return ids.tolist() if PyObject_CheckBuffer(ids) and hasattr(ids, "tolist") else ids


cdef size_t pick_visible(Rows rows, object visible, SnapItem* picked) except? 0:
    """Fills `picked`, which has room for all of `rows` and one more, with borrowed rows."""
    cdef bytearray marks = bytearray(rows.count + 1)
    cdef char* marked = marks
    cdef uint32_t id, lowest = rows.items[0].id if rows.count else 0
    cdef size_t i, count = 0
    for key in plain_ids(visible):
        id = entity_id(key, "visible")
        marked[rows.find(id, id - lowest)] = 1
    for i in range(rows.count):
        picked[count] = rows.items[i]
        count += marked[i]
    return count
