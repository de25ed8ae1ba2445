"""What follows a keyframe's patch: the rest of the state that the next packet is read against."""

from itertools import product

from tests.reference.bits import require
from tests.reference.snapshots.coder import width
from tests.reference.snapshots.columns import Number, with_those_of_lists
from tests.reference.snapshots.entries import remember
from tests.reference.snapshots.parcels import read_bytes, read_parcel
from tests.reference.snapshots.state import SPAWNED


def names(name, *counts):
    return [(name, *indexes) for indexes in product(*map(range, counts))]


SHARED_CELLS = [("partial",), ("off_beat",), ("has_tick",), ("listed",), ("flag",)]
SHARED_CELLS += names("outcome", 21, 2, 3)
SHARED_TABLES = names("age", 2) + names("action", 10)
SHARED_TABLES += product(("merged", "tick", "rank", "gap", "kind", "misc"), range(3))
SHARED_TABLES += names("lived", 2, 3) + names("source", 2, 3)
OWN_CELLS = names("changed", 8, 32) + names("sign", 24) + names("lean", 7)
OWN_CELLS += names("same_length") + names("same_byte", 2)
OWN_TABLES = names("token", 8) + names("later", 2) + names("slot", 4)


def read_keyframe(reader):
    """Goes on from where a `PatchReader` has finished. Returns the stale ids."""
    schema, coder, frame = reader.schema, reader.coder, reader.frame
    require(not frame.partial, "a partial keyframe")
    frame.keyframe = True
    frame.digest, frame.rate = coder.raw(32), coder.raw(32)
    watch, stale = set(), set()
    for id, entry in sorted(frame.world.items()):
        if coder.bit("listed"):
            watch.add(id)
        if coder.bit("partial"):
            stale.add(id)
        frame.world[id] = read_past(coder, schema.kinds[entry.kind], entry, frame.sequence)
    frame.watch = frozenset(watch)
    examples = read_examples(reader)
    reader.state.parcel = read_start_of_parcel(schema, coder, frame) if coder.bit("flag") else None
    frame.examples, frame.stats = examples, read_all_statistics(schema, coder)
    return frozenset(stale)


def read_past(coder, columns, entry, sequence):
    history = coder.number("merged")
    require(history <= SPAWNED, "no such history")
    if history == 0:
        return entry._replace(history=0)
    stamp = max(sequence - coder.number("tick"), 0)
    span = 1 + min(coder.number("rank"), 254)
    before = list(entry.row)
    for i, column in enumerate(columns):
        if isinstance(column, Number):
            step = coder.number("misc")
            require(step < column.size, "a step wider than its column")
            before[i] = (before[i] + (step // 2 if step % 2 == 0 else -1 - step // 2)) % column.size
    return entry._replace(history=history, stamp=stamp, span=span, before=tuple(before))


def read_examples(reader):
    count, second = reader.coder.raw(8), {}
    require(count <= 128, "too many examples")
    for _ in range(count):
        id = reader.coder.number("gap")
        entry = reader.read_lone_spawn(id, None)
        remember(reader.examples, id, entry)
        remember(second, id, entry)
    return second


def read_start_of_parcel(schema, coder, frame):
    parcel = read_parcel(schema, coder, frame.sequence, None)
    length = coder.number("misc")
    require(length < parcel.size, "a whole parcel in a keyframe")
    return read_bytes(coder, parcel, 0, length)


def read_all_statistics(schema, coder):
    second = dict(read_statistics(coder, SHARED_CELLS, SHARED_TABLES))
    for own in (column for kind in schema.kinds for column in with_those_of_lists(kind)):
        for name, statistic in read_statistics(coder, OWN_CELLS, OWN_TABLES):
            second[own, *name] = statistic
        for slot in range(16):
            if coder.bit("flag"):
                require(isinstance(own, Number), "a recent word of a blob or a list")
                word = second[own, "recent", slot] = coder.raw(width(own.size - 1))
                require(word < own.size, "a recent word outside its column")
        trend = second[own, "trend"] = coder.raw(7) - 32
        require(trend <= 32, "no such trend")
    return second


def read_statistics(coder, cells, tables):
    for name in cells:
        if coder.bit("flag"):
            chance, uses = divmod(coder.raw(16), 16)
            require(chance != 0, "a chance of 0")
            yield name, (chance, uses)
    for name in tables:
        if coder.bit("flag"):
            uses, total, sums = coder.raw(4), 0, []
            for _ in range(15):
                total += coder.number("misc")
                require(total <= 32752, "a table that is over full")
                sums.append(total)
            yield name, ((*sums, 32752), uses)
