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
class Profile:
    """Where the bytes go. Those of the `events`, largest first, add up to `bytes`.

    `packets` counts lines, datagrams and TCP segments with data, decoded or not. `interval` is in
    seconds, or in packets where `seconds` is None. Printing a profile gives a table.
    """

    __module__ = "tightwire.inspect"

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

    def __str__(self) -> str:
        from tightwire._inspect.profile.table import styled_lines

        return "\n".join("".join(text for text, _ in line) for line in styled_lines(self))

    def to_html(self, title: str = "Bandwidth") -> str:
        """One page with a treemap, bytes over time and the table. It loads and runs nothing.

        Path("profile.html").write_text(result.to_html("Ten players"), encoding="utf-8")
        """
        from tightwire._inspect.profile.page import page

        return page(self, title)
