"""What a profile holds."""

from dataclasses import dataclass
from typing import Literal

from tightwire._inspect.trace import Kind

ProblemKind = Literal[
    "undecodable",
    "ambiguous",
    "cut",
    "fragmented",
    "gap",
    "unfinished",
    "unreadable",
    "damaged file",
]


@dataclass(frozen=True, slots=True)
class FieldProfile:
    """The `bits` of all `count` entries of one kind at one path. A list's items share a path.

    `used` is the lowest and highest number seen, or length of a string, and `allowed` what the
    declaration allows. The marker `tighter` holds all that was seen, in `saved_bits` fewer bits.
    """

    __module__ = "tightwire.inspect"

    path: str
    kind: Kind
    count: int
    bits: float
    used: tuple[float, float] | None = None
    allowed: tuple[float, float] | None = None
    tighter: str | None = None
    saved_bits: int = 0


@dataclass(frozen=True, slots=True)
class EventProfile:
    """All events of one class. The bits of its `fields`, largest first, add up to its `bytes`.

    `saved_bytes` is what all the tighter markers would save together. `over_time` has its bytes in
    each of the profile's intervals.
    """

    __module__ = "tightwire.inspect"

    name: str
    count: int
    bytes: int
    saved_bytes: int
    fields: tuple[FieldProfile, ...]
    over_time: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Problem:
    """Traffic of one kind that is left out of a profile. `first` says where and why, for one."""

    __module__ = "tightwire.inspect"

    kind: ProblemKind
    count: int
    bytes: int
    first: str


@dataclass(frozen=True, slots=True)
class Totals:
    """The figures of a `Profile`, from which its table and its page are made."""

    packets: int
    bytes: int
    seconds: float | None
    interval: float
    events: tuple[EventProfile, ...]
    problems: tuple[Problem, ...] = ()
    # TCP streams whose opening was not captured, which were read from their first segment on.
    joined_late: int = 0
    # What a capture holds besides the chosen traffic: a name, and a number of packets.
    skipped: tuple[tuple[str, int], ...] = ()
