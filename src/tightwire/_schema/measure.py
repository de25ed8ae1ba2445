"""Facts about a schema tree that take a walk to find."""

import math
from collections.abc import Callable
from typing import assert_never

from tightwire._schema import nodes as n


def children(node: n.Node) -> tuple[n.Node, ...]:
    """The nodes that describe the values inside `node`'s value."""
    match node:
        case n.Sequence():
            return (node.item,)
        case n.Mapping():
            return node.key, node.value
        case n.Record():
            return tuple(field.node for field in node.fields)
        case n.Union():
            return tuple(variant.node for variant in node.variants)
        case n.Ref():
            return (node.target,)
        case n.Optional() | n.Converted() | n.Checked() | n.Sized() | n.Aligned() | n.Reordered():
            return (node.inner,)
        case n.Int() | n.Bool() | n.Float() | n.Stepped() | n.Angle() | n.Rotation():
            return ()
        case n.Choice() | n.Flags() | n.Text() | n.AlphabetText() | n.Bytes():
            return ()
        case n.Dynamic() | n.Checksum() | n.Custom():
            return ()
        case _:
            assert_never(node)


def walk(root: n.Node, into: Callable[[n.Node], bool] = lambda node: True) -> list[n.Node]:
    """Each node once, children before parents, looking inside only those that `into` accepts."""
    order: list[n.Node] = []
    seen = set()

    def visit(node: n.Node) -> None:
        if node not in seen:
            seen.add(node)
            for child in children(node) if into(node) else ():
                visit(child)
            order.append(node)

    visit(root)
    return order


def runs_to_end(root: n.Node) -> bool:
    """Whether a `Rest` inside reaches for the end of whatever holds `root`."""
    for node in walk(root, lambda node: not isinstance(node, n.Sized)):
        if isinstance(node, n.Optional) and isinstance(node.presence, n.ToEnd):
            return True
        if isinstance(node, n.HasLength) and isinstance(node.length.extent, n.ToEnd):
            return True
    return False


def rounds(node: n.Node) -> bool:
    """Whether this very node may decode to another value than it was given."""
    clamps = isinstance(node, n.Int) and node.clamp
    return clamps or isinstance(node, n.Float | n.Stepped | n.Angle | n.Rotation)


def least_bits(root: n.Node) -> dict[n.Node, float]:
    """The fewest bits that each node can take: infinite for a type that always holds itself."""
    order = walk(root)
    least = dict.fromkeys(order, math.inf)
    settled = False
    while not settled:  # Without recursion, the first pass finds everything.
        settled = True
        for node in order:
            if (bits := _least(node, least)) < least[node]:
                least[node], settled = bits, False
    return least


def least_number_bits(number: n.Int) -> int:
    match number.code:
        case n.FixedWidth(bits):
            return bits
        case n.Leb128() | n.Chain():
            return 8
        case n.MetaSize():
            return 1
        case _:
            assert_never(number.code)


def _least(node: n.Node, least: dict[n.Node, float]) -> float:
    inside = [least[child] for child in children(node)]
    match node:
        case n.Int():
            return least_number_bits(node)
        case n.Bool() | n.Stepped() | n.Angle() | n.Choice() | n.Flags() | n.Checksum():
            return least_number_bits(node.number)
        case n.Float():
            return node.bits
        case n.Rotation():
            return 2 + 3 * least_number_bits(node.part)
        case n.Text():
            return _least_contents(node.length, 8 * node.counted_bytes)
        case n.AlphabetText():
            return _least_contents(node.length, least_number_bits(node.index))
        case n.Bytes():
            return _least_contents(node.length, 8)
        case n.Sequence() | n.Mapping():
            return _least_contents(node.length, sum(inside))
        case n.Optional():
            return least_number_bits(node.presence.number) if type(node.presence) is n.Bool else 0
        case n.Union() | n.Sized():
            return least_number_bits(node.number) + min(inside)
        case n.Record() | n.Ref() | n.Converted() | n.Checked() | n.Aligned() | n.Reordered():
            return sum(inside)
        case n.Dynamic():
            return 4
        case n.Custom():
            return 1
        case _:
            assert_never(node)


def _least_contents(length: n.Length, item_bits: float) -> float:
    match length.extent:
        case n.Prefixed(number):
            own, count = least_number_bits(number), length.least
        case n.Exactly(count):
            own = 0
        case n.Terminated():
            own, count = 8, length.least
        case n.ToEnd() | n.Sibling():
            own, count = 0, length.least
        case _:
            assert_never(length.extent)
    return own + (count * item_bits if count else 0)
