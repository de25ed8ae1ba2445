"""What a snapshot's header and the core's trace tell of its bits."""

from typing import Literal, TypeAlias

from tightwire._wire.columns import Kind

Sort = Literal["full", "keyframe", "delta"]
# For each row that a packet coded: an id, a kind, and the bits of each of the kind's columns.
Trace: TypeAlias = list[tuple[int, int, list[float]]]

HEADERS = "(headers)"
ENTITIES = "(entities)"
KEYFRAMES = "(keyframes)"
ORDERED_FULL = 5

_SORTS: dict[int, Sort] = {3: "full", ORDERED_FULL: "full", 7: "keyframe"}
_FIRST_DELTA = 8


def sort_of(data: bytes) -> Sort | None:
    """None if no packet starts like this."""
    if not data:
        return None
    return "delta" if data[0] >= _FIRST_DELTA else _SORTS.get(data[0])


def header_bits(data: bytes, ordered: bool) -> int:
    """With those of the check at the packet's end."""
    return 8 * (9 if sort_of(data) != "delta" else 1 if ordered else 3)


def bits_by_path(kind: Kind, bits: list[float]) -> dict[str, float]:
    """A field may have several columns, as a rotation or an optional does."""
    totals: dict[str, float] = {}
    for column, spent in zip(kind.columns, bits, strict=True):
        totals[column.path] = totals.get(column.path, 0) + spent
    return totals
