"""The fewest and the most bits that a value can take, with its padding."""

import math
from collections.abc import Callable
from typing import assert_never

from tightwire._declare.encodings import most_bytes_per_character
from tightwire._schema import measure
from tightwire._schema import nodes as n

# A length that only a prefix of this range holds back is as good as unlimited.
_UNLIMITED = 2**31 - 1


class Sizer:
    """Finds one end of the range. A longer start never gives a shorter end, so it can be greedy.

    Fields that `When` or `Count` tie together are taken as free, which can only widen the range.
    """

    def __init__(self, root: n.Node, *, largest: bool) -> None:
        self._largest = largest
        self._pick: Callable[..., float] = max if largest else min
        self._least = measure.least_bits(root)
        self._known: dict[tuple[n.Node, int], float] = {}
        self._counters: dict[n.Extent, n.Int | None] = {
            each.length.extent: _counter(record, each.length.extent)
            for record in self._least
            if isinstance(record, n.Record)
            for field in record.fields
            for each in measure.walk(field.node, lambda node: not isinstance(node, n.Record))
            if hasattr(each, "length") and isinstance(each.length.extent, n.Sibling)
        }

    def end(self, node: n.Node, start: float = 0) -> float:
        """Where `node` ends if it starts at `start`. It is infinite if there is no limit."""
        if math.isinf(start):
            return start
        phase = int(start) % 8
        if (node, phase) not in self._known:
            self._known[node, phase] = self._end(node, phase) - phase
        return start + self._known[node, phase]

    def _end(self, node: n.Node, start: int) -> float:
        match node:
            case n.Int():
                return start + self._number(node)
            case n.Bool() | n.Stepped() | n.Angle() | n.Choice() | n.Flags() | n.Checksum():
                return start + self._number(node.number)
            case n.Float() | n.Rotation():
                return start + self._least[node]
            case n.Text():
                stretch = most_bytes_per_character(node.encoding) if self._largest else 0
                each = max(stretch, node.unit_bytes) // node.counted_bytes
                count, own = self._count(node.length, each, node.unit_bytes)
                return start + own + count * 8 * node.counted_bytes
            case n.AlphabetText() | n.Bytes():
                count, own = self._count(node.length)
                bits = 8 if isinstance(node, n.Bytes) else self._number(node.index)
                return start + own + (count * bits if bits else 0)
            case n.Sequence() | n.Mapping():
                count, own = self._count(node.length)
                return self._repeated(measure.children(node), count, start + own)
            case n.Record() | n.Converted() | n.Checked() | n.Reordered():
                return self._in_turn(measure.children(node), start)
            case n.Optional():
                absent = self.end(node.presence, start) if type(node.presence) is n.Bool else start
                return self.end(node.inner, absent) if self._largest else absent
            case n.Union():
                return self._pick(
                    self.end(each.node, start + number_bits(node.number, each.id))
                    for each in node.variants
                )
            case n.Sized():
                return start + sized_bits(node.number, self.end(node.inner))
            case n.Aligned():
                return self.end(node.inner, 8 * whole_bytes(start))
            case n.Ref() | n.Dynamic() | n.Custom():
                return math.inf if self._largest else start + self._least[node]
            case _:
                assert_never(node)

    def _number(self, number: n.Int) -> float:
        nearest_zero = min(max(0, number.lo), number.hi)
        return self._pick(number_bits(number, x) for x in (number.lo, nearest_zero, number.hi))

    def _count(self, length: n.Length, each: int = 1, unit_bytes: int = 1) -> tuple[float, float]:
        """The count on the wire, when an element adds `each` to it, and the extent's own bits."""
        extent = length.extent
        if isinstance(extent, n.Exactly):
            return extent.count, 0
        number = extent.number if isinstance(extent, n.Prefixed) else self._counters.get(extent)
        count: float
        if self._largest:
            count = math.inf if length.most is None else length.most * each
            count = min(count, number.hi) if number and number.hi < _UNLIMITED else count
        else:
            count = max(length.least * each, number.lo if number else 0)
        if isinstance(extent, n.Prefixed):
            return count, number_bits(extent.number, int(min(count, extent.number.hi)))
        return count, 8 * unit_bytes if isinstance(extent, n.Terminated) else 0

    def _in_turn(self, nodes: tuple[n.Node, ...], position: float) -> float:
        for node in nodes:
            position = self.end(node, position)
        return position

    def _repeated(self, nodes: tuple[n.Node, ...], count: float, position: float) -> float:
        """An item's size depends only on where in a byte it starts, so the sizes soon cycle."""
        seen: dict[float, tuple[float, float]] = {}
        while count and math.isfinite(count + position):
            if position % 8 in seen:
                earlier_count, earlier_position = seen[position % 8]
                cycles, count = divmod(count, earlier_count - count)
                position += cycles * (position - earlier_position)
                seen.clear()
            else:
                seen[position % 8] = count, position
                position, count = self._in_turn(nodes, position), count - 1
        return position + count


def number_bits(number: n.Int, value: int) -> int:
    match number.code:
        case n.FixedWidth(bits):
            return bits
        case n.Leb128(zigzag):
            width = max(value, ~value).bit_length() + zigzag
            return 8 * max(1, -(-width // 7))
        case n.Chain():
            return 8 * (value // 255 + 1)
        case n.MetaSize():
            return 2 * value.bit_length() + 1
        case _:
            assert_never(number.code)


def whole_bytes(bits: float) -> float:
    return bits if math.isinf(bits) else -(-bits // 8)


def sized_bits(size: n.Int, contents_bits: float) -> float:
    count = whole_bytes(contents_bits)
    count = min(count, size.hi) if size.hi < _UNLIMITED else count
    return count if math.isinf(count) else number_bits(size, int(count)) + 8 * count


def _counter(record: n.Record, sibling: n.Sibling) -> n.Int | None:
    node = record.fields[sibling.index].node
    node = node.inner if isinstance(node, n.Checked) else node
    return node if isinstance(node, n.Int) else None
