"""What the tree and the wire form have in common as graphs."""

from collections.abc import Callable, Iterable
from typing import TypeVar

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
