"""Packets: their headers and checks, which of them count, and restarts."""

from copy import copy
from zlib import crc32

from tests.reference.bits import require
from tests.reference.snapshots.coder import Coder
from tests.reference.snapshots.columns import Schema, column_from
from tests.reference.snapshots.keyframes import read_keyframe
from tests.reference.snapshots.patch import PatchReader
from tests.reference.snapshots.state import Frame, Sender, State
from tests.reference.snapshots.view import follow

FULL, FIRST_ORDERED, KEYFRAME, FIRST_DELTA = 3, 5, 7, 8


def digest_of(sum, trail):
    return (sum + trail + 1) * 0x9E3779B1 % 2**32


class Receiver:
    """`kinds` has the columns of each kind, and `fields` the place of the field that holds each.

    Without `fields`, each column is a field. `is_valid(kind, row)` is asked about each row that is
    to be shown, and refuses the packet by returning false.
    """

    def __init__(
        self,
        kinds,
        key,
        *,
        ordered=False,
        max_entities=16384,
        max_blob_bytes=262144,
        fields=None,
        is_valid=lambda kind, row: True,
    ):
        columns = [[column_from(data) for data in kind] for kind in kinds]
        self.schema = Schema(columns, max_entities, max_blob_bytes)
        self.fields = fields or [range(len(kind)) for kind in kinds]
        self.key, self.ordered, self.is_valid = key, ordered, is_valid
        self.state = State()
        self.start_coder = Coder

    @property
    def rows(self):
        return {id: (shown.kind, shown.row) for id, shown in self.state.view.items()}

    @property
    def ack(self):
        newest = self.state.newest
        return newest and newest.digest // 2**23 * 128 + newest.sequence % 128

    @property
    def tick(self):
        return self.state.newest and self.state.newest.tick

    @property
    def stale(self):
        return self.state.stale

    def apply(self, packet):
        """Returns the `Changes`, or `None` if the packet is ignored. Raises `Refused`."""
        require(packet, "an empty packet")
        if packet[0] < FIRST_DELTA:
            allowed = (FIRST_ORDERED, KEYFRAME) if self.ordered else (FULL,)
            require(packet[0] in allowed, "no such first byte")
            return self.full_snapshot(packet)
        require(self.state.newest, "a delta before any full snapshot")
        return self.ordered_delta(packet) if self.ordered else self.delta(packet)

    def full_snapshot(self, packet):
        require(len(packet) >= 9, "too short")
        sum = crc32(packet[:-4], self.key)
        require(sum == int.from_bytes(packet[-4:], "little"), "a wrong check")
        identity, coder = int.from_bytes(packet[1:5], "little"), self.start_coder(packet[5:-4])
        w = coder.raw(6)
        require(w <= 48, "a sequence over 48 bits")
        frame = Frame(coder.raw(w), digest_of(sum, 0))
        state, gone = copy(self.state), {}
        if state.source is None or identity != state.source.identity:
            if state.source and not self.ordered and not self.believes(identity, frame.sequence):
                return None
            gone = state.view
            replaced = state.source if state.source and state.source.newest else None
            state = State(source=Sender(identity, first=frame.sequence), replaced=replaced)
        elif self.ordered:
            if frame.sequence == state.newest.sequence and not state.broken:
                return None
        elif frame.sequence <= state.newest.sequence:
            return None

        if state.baseline:
            state.held, state.floor = {}, state.source.newest
        state.base, state.horizon, state.trail, state.baseline = {}, 0, 0, None
        coder.stats = frame.stats
        reader = PatchReader(self.schema, coder, state, frame, age=1)
        reader.read_patch(frozenset())
        stale = read_keyframe(reader) if packet[0] == KEYFRAME else frozenset()
        changes = self.take(reader, stale)
        changes.removed.update(gone)
        return changes

    def believes(self, identity, sequence):
        """Counts a full snapshot from another sender, and tells whether to read it."""
        state = self.state
        part = "replaced" if state.replaced and state.replaced.identity == identity else "stranger"
        other = getattr(state, part)
        if other is None or other.identity != identity:
            other = Sender(identity)
        if sequence > max(other.last_full, other.newest):
            if other.fulls + 1 >= (128 if part == "replaced" else 2):
                return True
            other = other._replace(fulls=other.fulls + 1, last_full=sequence)
        setattr(state, part, other)
        return False

    def baseline_named(self, sender, packet):
        sum = crc32(packet[:-2], self.key ^ sender.identity)
        check = int.from_bytes(packet[-2:], "little")
        highest = sender.newest - (sender.newest - (packet[0] - FIRST_DELTA)) % 248
        for n in range(highest, max(1, sender.first, sender.newest - 16448) - 1, -248):
            if (sum ^ (n // 248 * 40503)) % 65536 == check:
                return n
        return None

    def delta(self, packet):
        require(len(packet) >= 3, "too short")
        state = copy(self.state)
        named = self.baseline_named(state.source, packet)
        if named is None:
            require(state.replaced and self.baseline_named(state.replaced, packet), "a wrong check")
            return None
        merged = state.baseline.sequence if state.baseline else -1
        against = state.baseline if named == merged else state.held.get(named)
        if against is None:
            require(named <= state.floor or named + 64 <= state.newest.sequence, "no such baseline")
            return None

        coder, frame = self.start_coder(packet[1:-2]), against.successor()
        coder.stats = frame.stats
        high, low = coder.symbol("age", 0), coder.symbol("age", 1)
        require(high <= 7 and low <= 7, "no such age")
        age = high * 8 + low + 1
        frame.sequence = named + age
        if frame.sequence <= state.newest.sequence:
            return None
        backs = [0]
        while against.partial and (step := coder.number("merged")) != 0:
            backs.append(backs[-1] + step)
            require(backs[-1] <= 63, "a merge from too far back")
        for back in reversed(backs):
            if state.baseline is None or named - back > merged:
                require(named - back in state.held, "a merge of a frame that is not held")
                state.merge(state.held[named - back])
        self.check_base(state)
        frame.digest = digest_of(crc32(packet[:-2], self.key ^ state.source.identity), state.trail)
        reader = PatchReader(self.schema, coder, state, frame, age)
        reader.read_patch(against.watch)
        if frame.partial or against.partial:
            coder.expect(16, state.trail // 65536)
        state.baseline, state.floor = against, named
        state.held = {sequence: each for sequence, each in state.held.items() if sequence > named}
        return self.take(reader)

    def ordered_delta(self, packet):
        require(not self.state.broken, "the stream is broken")
        self.state.broken = True
        state, against = copy(self.state), self.state.newest
        frame = against.successor()
        frame.sequence = against.sequence + 1
        sum = crc32(packet[1:], self.key ^ state.source.identity)
        frame.digest = digest_of(sum, against.digest)
        require(packet[0] == FIRST_DELTA + frame.digest // 65536 % 248, "a wrong first byte")
        coder = self.start_coder(packet[1:])
        coder.stats = frame.stats
        state.merge(against)
        self.check_base(state)
        reader = PatchReader(self.schema, coder, state, frame, age=1)
        reader.read_patch(against.watch)
        return self.take(reader)

    def check_base(self, state):
        count, weight = len(state.base), self.schema.weigh(state.base.values())
        require(self.schema.allows(count // 2, weight // 2), "a base over the limits")

    def take(self, reader, stale=frozenset()):
        state, frame = reader.state, reader.frame
        reader.coder.end()
        view, changes = follow(state.view, frame, self.fields)
        weight = self.schema.weigh(view.values())
        require(self.schema.allows(len(view), weight), "a view over the limits")
        for id in sorted(changes.spawned | changes.changed.keys()):
            require(self.is_valid(view[id].kind, view[id].row), "a row that is no valid value")

        state.view, state.stale = view, stale | reader.stale_of(view.keys())
        if not self.ordered:
            frame.digest ^= 2**31 * frame.has_whole_parcel
            held = state.held | {frame.sequence: frame}
            state.held = {n: each for n, each in held.items() if n + 64 > frame.sequence}
        if not frame.partial and not frame.keyframe:
            state.parcel = None
        state.newest, state.broken = frame, False
        state.source = state.source._replace(newest=frame.sequence)
        state.replaced = state.replaced and state.replaced._replace(fulls=0)
        self.state = state
        return changes
