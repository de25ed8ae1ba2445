"""Parcels: entities that come in pieces."""

from tests.reference.bits import require
from tests.reference.snapshots.coder import Coder, width
from tests.reference.snapshots.entries import EntryReader
from tests.reference.snapshots.state import Parcel


def read_parcel(schema, coder, sequence, parcel):
    since, size = coder.number("misc"), coder.number("misc")
    require(since < sequence, "a parcel from before the first packet")
    require(0 < size <= min(16 * schema.max_blob_bytes + 2**17, 2**30), "no such size of parcel")
    if parcel and (parcel.sequence, parcel.size) == (sequence - since, size):
        return parcel
    return Parcel(sequence - since, size, {})


def read_bytes(coder, parcel, offset, length):
    piece = {place: coder.raw(8) for place in range(offset, offset + length)}
    return parcel._replace(data=piece | parcel.data)


def read_piece(schema, coder, state, frame):
    parcel = read_parcel(schema, coder, frame.sequence, state.parcel)
    offset, length = coder.raw(width(parcel.size)), coder.raw(width(parcel.size))
    require(offset + length <= parcel.size, "a piece outside its parcel")
    parcel = read_bytes(coder, parcel, offset, length)
    if len(parcel.data) == parcel.size:
        if not parcel.opened:
            inner = Coder(bytes(parcel.data[place] for place in range(parcel.size)))
            parcel = parcel._replace(opened=open_parcel(schema, inner, parcel.sequence, state.base))
        id, entry = parcel.opened
        frame.patch[id] = entry._replace(stamp=frame.sequence)
        frame.has_whole_parcel = True
    state.parcel = parcel


def open_parcel(schema, coder, sequence, base):
    id, own = coder.raw(32), None
    if coder.raw(1):
        require(id in base, "a parcel made from a row that is not in the base")
        own = base[id]
    entry = EntryReader(schema, coder, sequence, {}).read_lone_spawn(id, own)
    coder.end()
    return id, entry
