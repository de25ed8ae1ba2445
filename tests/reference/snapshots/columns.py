"""Columns, blank rows and weights.

A caller gives a column as `(size, zero)`, as `None` for a blob, or as `Items` for a list. A row is
a tuple of words, of `bytes`, and of tuples of rows.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Items(NamedTuple):
    columns: list
    fewest_bits: int = 0  # that the ordinary encoding takes for an item's number columns


# Columns are compared by identity, since each names its own statistics.
@dataclass(eq=False)
class Number:
    size: int
    zero: int


class Blob:
    zero = b""


@dataclass(eq=False)
class List:
    columns: list
    more: int  # what an item weighs besides its own blobs and lists
    zero = ()


def column_from(data):
    if data is None:
        return Blob()
    if isinstance(data, Items):
        columns = [column_from(each) for each in data.columns]
        return List(columns, max(len(columns), data.fewest_bits))
    return Number(*data)


def blank_row(columns):
    return tuple(column.zero for column in columns)


def weight(columns, row):
    total = 0
    for column, value in zip(columns, row, strict=True):
        if isinstance(column, Blob):
            total += 8 * len(value)
        elif isinstance(column, List):
            total += sum(column.more + weight(column.columns, item) for item in value)
    return total


def with_those_of_lists(columns):
    """In the order that a keyframe has them."""
    yield from columns
    for column in columns:
        if isinstance(column, List):
            yield from with_those_of_lists(column.columns)


@dataclass
class Schema:
    """The kinds, and how many and how heavy their rows may be."""

    kinds: list
    max_entities: int
    max_blob_bytes: int

    @property
    def max_weight(self):
        return 8 * self.max_blob_bytes

    def weigh(self, holders):
        return sum(weight(self.kinds[each.kind], each.row) for each in holders)

    def allows(self, count, weight):
        return count <= self.max_entities and weight <= self.max_weight
