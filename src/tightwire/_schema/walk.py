"""Going over a schema tree."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from tightwire._schema import nodes as n

T = TypeVar("T")


def reachable(root: T, inside: Callable[[T], Iterable[T]]) -> list[T]:
    """Each once, and after all that is inside it, recursion apart."""
    order: list[T] = []
    seen = set()

    def visit(each: T) -> None:
        if each not in seen:
            seen.add(each)
            for child in inside(each):
                visit(child)
            order.append(each)

    visit(root)
    return order


def children(node: n.Node) -> tuple[n.Node, ...]:
    """The nodes that describe the values inside `node`'s value."""
    match node:
        case n.Sequence():
            return (node.item,)
        case n.Mapping():
            return node.key, node.value
        case n.Record():
            return tuple(field.node for field in node.fields if field.on_wire)
        case n.Union():
            return tuple(variant.node for variant in node.variants)
        case n.Ref():
            return (node.target,)
    return (node.inner,) if isinstance(node, n.Wrapper) else ()


def walk(root: n.Node) -> list[n.Node]:
    return reachable(root, children)


def rounds(node: n.Node) -> bool:
    """Whether this very node may decode to another value than it was given."""
    return isinstance(node, n.Inexact) or (isinstance(node, n.Int) and node.clamp)
