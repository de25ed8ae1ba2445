"""The body of a format-1 packet: what became of the baseline's entities, then the new ones."""

import pickle
from typing import NamedTuple

from tightwire._declare.errors import DecodeError
from tightwire._migrate.range_coder import RangeDecoder, cells, damaged, tables
from tightwire._migrate.rows import ColumnModel, Row, blank_row, blob_bytes, read_row
from tightwire._wire.columns import Column

# What became of an entity. One that is waiting did not fit the sender's budget.
UNCHANGED, CHANGED, WAITING, REMOVED = range(4)
_SPAWNED = 3
_MOST_GHOSTS = 128


class Limits(NamedTuple):
    entities: int
    blob_bytes: int

    def check_blobs(self, total: int) -> None:
        if total > self.blob_bytes:
            raise DecodeError(f"its text and lists pass max_blob_bytes, {self.blob_bytes}")


class Entry(NamedTuple):
    id: int
    kind: int
    row: Row
    # The row before its last change.
    before: Row
    # Its last two outcomes, in two bits each, the latest lowest.
    history: int


class Frame(NamedTuple):
    """What a receiver remembers of a packet, for deltas against it."""

    # How many packets back its own baseline was.
    age: int
    # Ascending by id.
    entries: list[Entry]
    # Removed entries, oldest first, which a spawn may start from.
    ghosts: list[Entry]
    # Pickled, since each delta needs its own copy and `deepcopy` is far slower.
    stats: bytes


class _Stats:
    def __init__(self, kinds: list[list[Column]]) -> None:
        self.age, self.gap, self.kind = tables(2), tables(3), tables(3)
        self.outcome = [cells(3) for _ in range(64)]
        self.more, self.waits = cells(2), cells(2)
        self.source = [tables(3), tables(3)]
        self.blanks = [blank_row(columns) for columns in kinds]
        self.models = [[ColumnModel(column) for column in columns] for columns in kinds]


def empty_frame(kinds: list[list[Column]]) -> Frame:
    """What a full snapshot starts from."""
    return Frame(1, [], [], pickle.dumps(_Stats(kinds)))


class FrameReader:
    """Reads one body, and leaves the baseline as it was."""

    def __init__(self, body: bytes, baseline: Frame, limits: Limits) -> None:
        self._coder, self._baseline, self._limits = RangeDecoder(body), baseline, limits
        self._stats: _Stats = pickle.loads(baseline.stats)
        self._ghosts = list(baseline.ghosts)
        self._entries: list[Entry] = []
        self._blob_bytes = 0

    def read_age(self) -> int:
        """Only a delta starts with one."""
        high, low = map(self._coder.symbol, self._stats.age)
        if high > 7 or low > 7:
            raise damaged()
        return high * 8 + low + 1

    def read_frame(self, age: int) -> Frame:
        self._read_survivors(age * 256 // self._baseline.age)
        self._read_spawns()
        self._coder.require_end()
        return Frame(age, sorted(self._entries), self._ghosts, pickle.dumps(self._stats))

    def _read_survivors(self, scale: int) -> None:
        outcome = UNCHANGED
        for old in self._baseline.entries:
            three = self._stats.outcome[old.history * 4 + outcome]
            outcome = UNCHANGED
            while outcome < REMOVED and self._coder.bit(three[outcome]):
                outcome += 1
            if outcome == REMOVED:
                others = (ghost for ghost in self._ghosts if ghost.id != old.id)
                self._ghosts = [*others, old][-_MOST_GHOSTS:]
                continue
            if outcome == CHANGED:
                row = self._read_row(old.kind, old.row, old.before, 0, scale)
            else:
                row = old.row
                self._claim(blob_bytes(row))
            before = old.before if outcome == WAITING else old.row
            history = (old.history * 4 + outcome) % 16
            self._entries.append(Entry(old.id, old.kind, row, before, history))

    def _read_spawns(self) -> None:
        coder, stats, entries = self._coder, self._stats, self._entries
        survivors = len(entries)
        # An id is sent as its rank among those that no survivor has.
        rank = passed = waits = 0
        while coder.bit(stats.more[len(entries) > survivors]):
            if len(entries) >= (most := self._limits.entities):
                raise DecodeError(f"it has more entities than max_entities, {most}")
            rank += coder.number(stats.gap)
            while passed < survivors and entries[passed].id <= rank + passed:
                passed += 1
            id, kind = rank + passed, coder.number(stats.kind)
            rank += 1
            if id >= 2**32 or kind >= len(stats.blanks):
                raise damaged()
            waits = coder.bit(stats.waits[waits])
            row = stats.blanks[kind] if waits else self._read_spawn(id, kind)
            entries.append(Entry(id, kind, row, row, WAITING if waits else _SPAWNED))

    def _read_spawn(self, id: int, kind: int) -> Row:
        """Its source is 0 for the blank row, 1 for its own ghost, or else counts back from 2."""
        other = next((each for each in self._ghosts if each.id == id and each.kind == kind), None)
        source = self._coder.number(self._stats.source[other is not None])
        if source >= 2:
            at = len(self._entries) + 1 - source
            if at < -len(self._ghosts):
                raise damaged()
            other = self._ghosts[at] if at < 0 else self._entries[at]
        if source == 0:
            base = self._stats.blanks[kind]
        elif other and other.kind == kind:
            base = other.row
        else:
            raise damaged()
        return self._read_row(kind, base, base, 5 if source == 1 else 4, 0)

    def _read_row(self, kind: int, base: Row, before: Row, calm: int, scale: int) -> Row:
        models = self._stats.models[kind]
        return read_row(self._coder, models, base, before, calm, scale, self._claim)

    def _claim(self, count: int) -> None:
        self._blob_bytes += count
        self._limits.check_blobs(self._blob_bytes)
