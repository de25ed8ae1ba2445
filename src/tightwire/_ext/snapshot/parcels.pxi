# Entities that are too large for a packet: what a parcel holds, and how it is cut into pieces.

cdef int code_contents(Body body, Parcel parcel, uint32_t id, uint64_t born, SnapMap* base,
                       SnapRow* own, SnapRow* row) except -1:
    """An encoder passes the entity and what to code it against, and a decoder its base."""
    cdef const SnapEntry* found
    cdef Entries spawns = new_entries()
    body.frame.sequence = parcel.sequence
    id = body.raw(32, id)
    if body.raw(1, own != NULL) and body.mode == SNAP_DECODING:
        found = snap_get(base, id)
        body.require(found != NULL)
        own = found.row
    body.spawn(spawns, id, born, own, row)
    snap_drop_entry(&parcel.entry)
    parcel.entry = snap_keep_entry(spawns.items)
    return 0


cdef Parcel wrap(const SnapLayout* layout, const Slot* slot, uint64_t now, Limits limits):
    cdef Digits digits = Digits.__new__(Digits)
    cdef Parcel parcel = Parcel(now, 0)
    cdef Body body
    cdef bytes data = None
    while data is None:
        digits.grow(max(4 * digits.room, 2 * slot.row.packed_bytes))
        body = digits.body(layout, None, NO_LIMIT, limits)
        code_contents(
            body, parcel, slot.id, slot.born if slot.doubt else 0, NULL,
            NULL if must_spawn(slot) else slot.base.row, slot.row
        )
        # An empty parcel could not be sent, and a decoder reads zeros past the end anyway.
        data = body.finish(digits.items, 0, 0)
    data = data or b"\0"
    if <uint64_t>len(data) > most_parcel_bytes(limits):
        reason = f"it takes {len(data)} bytes, which needs a higher max_blob_bytes"
        raise EncodeError(reason, f"world[{slot.id}]")
    parcel.data, parcel.have, parcel.missing = bytearray(data), bytearray(len(data)), len(data)
    parcel.entry.born = slot.born
    return parcel


cdef int cut_piece(Frame frame, size_t most) except -1:
    """The next bytes that have not been acknowledged, going round for as long as there are any."""
    cdef Parcel parcel = frame.parcel
    cdef const char* have = parcel.have
    cdef size_t size = len(parcel.have), start = parcel.cursor % size, end
    while parcel.missing and have[start]:
        start = (start + 1) % size
    end = start
    while end < size and end - start < most and not have[end]:
        end += 1
    frame.offset, frame.length = start, end - start
    frame.whole = frame.length == parcel.missing
    return 0


cdef inline unsigned bits_of_a_place(Parcel parcel) except? 0:
    return tw_bit_length(len(parcel.data))


cdef int code_piece(Body body) except -1:
    """Where the frame's piece lies. Its bytes follow."""
    cdef Frame frame = body.frame
    frame.offset = body.raw(bits_of_a_place(frame.parcel), frame.offset)
    frame.length = body.raw(bits_of_a_place(frame.parcel), frame.length)
    return body.require(frame.offset + frame.length <= <size_t>len(frame.parcel.data))


cdef int read_piece(Body body, Parcel held, SnapMap* base, Entries records) except -1:
    """Only bytes that are still missing are written, so a refused packet spoils nothing."""
    cdef Frame frame = body.frame
    cdef Parcel parcel = body.parcel(held)
    frame.parcel = parcel
    code_piece(body)
    cdef bytearray piece = bytearray(frame.length)
    body.raw_bytes(piece, frame.length)
    cdef char* data = parcel.data
    cdef const char* have = parcel.have
    cdef size_t i
    for i in range(frame.length):
        if not have[frame.offset + i]:
            data[frame.offset + i] = (<char*>piece)[i]
    if parcel.count_missing(frame.offset, frame.length) < parcel.missing:
        return body.require(True)

    cdef Body inner
    if parcel.missing:
        inner = body_to_read(
            body.layout, frame_after(body.layout, None), <uint8_t*>data, len(parcel.data),
            body.limits
        )
        code_contents(inner, parcel, 0, 0, base, NULL, NULL)
        inner.require_end()
    cdef SnapEntry* entry = records.add(&parcel.entry)
    entry.stamp, entry.mark = frame.sequence, UNMARKED
    return 0
