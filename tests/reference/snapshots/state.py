"""The receiver's state.

A packet is read into a shallow copy of it, whose parts are replaced and never changed in place. So
a refusal has nothing to undo.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

SPAWNED = 20


class Entry(NamedTuple):
    kind: int
    row: tuple
    before: tuple
    span: int
    history: int
    stamp: int
    born: int


class Removal(NamedTuple):
    born: int = 0
    hidden: bool = False
    ousting: bool = False


class Example(NamedTuple):
    kind: int
    row: tuple


class Shown(NamedTuple):
    kind: int
    row: tuple
    seen: int


class Parcel(NamedTuple):
    sequence: int
    size: int
    data: dict  # the bytes that have come, by their places
    opened: tuple | None = None  # its id and its entry


class Sender(NamedTuple):
    identity: int
    first: int = 0
    newest: int = 0
    fulls: int = 0
    last_full: int = 0


@dataclass
class Frame:
    sequence: int = 0
    digest: int = 0
    partial: bool = False
    keyframe: bool = False
    patch: dict = field(default_factory=dict)
    # Removals by plain id, as (first, last, removal). One may span 2^32 ids.
    sweeps: list = field(default_factory=list)
    has_whole_parcel: bool = False
    world: dict | None = None
    watch: frozenset = frozenset()
    stats: dict = field(default_factory=dict)
    examples: dict = field(default_factory=dict)
    tick: int | None = None
    rate: int = 0

    def successor(self):
        stats, examples = dict(self.stats), dict(self.examples)
        return Frame(stats=stats, examples=examples, tick=self.tick, rate=self.rate)

    def patch_for(self, ids):
        """The patch, with the sweeps spelt out for these ids."""
        swept = {
            id: removal for first, last, removal in self.sweeps for id in ids if first <= id <= last
        }
        return swept | self.patch

    def applied_to(self, base):
        patch = self.patch_for(base)
        return {id: entry for id, entry in (base | patch).items() if isinstance(entry, Entry)}


@dataclass
class State:
    view: dict = field(default_factory=dict)
    stale: frozenset = frozenset()
    base: dict = field(default_factory=dict)
    horizon: int = 0
    trail: int = 0
    newest: Frame | None = None
    baseline: Frame | None = None
    held: dict = field(default_factory=dict)
    floor: int = 0
    parcel: Parcel | None = None
    source: Sender | None = None
    replaced: Sender | None = None
    stranger: Sender | None = None
    broken: bool = False

    def merge(self, frame):
        if frame.partial:
            self.base = frame.applied_to(self.base)
            self.trail ^= frame.digest
        else:
            self.base = frame.world
            self.horizon = 1 if frame.keyframe else frame.sequence
            self.trail = frame.digest
