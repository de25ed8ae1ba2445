"""Each message's fields, with their widths."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from tightwire._declare.format import Format
from tightwire._inspect.roots import Root, root_of
from tightwire._inspect.sizes import Sizer, number_bits, sized_bits, whole_bytes
from tightwire._inspect.words import describe
from tightwire._schema import measure
from tightwire._schema import nodes as n

# Messages that hold several of each other multiply. Past this, each is opened only once.
_MOST_OPENINGS = 200


@dataclass(frozen=True, slots=True)
class FieldLayout:
    """A field, such as `players[].x`, with all inside it. `most_bits` is None for no limit."""

    __module__ = "tightwire.inspect"

    path: str
    description: str
    least_bits: int
    most_bits: int | None


@dataclass(frozen=True, slots=True)
class MessageLayout:
    """A message. An event's bytes include its id and size. `most_bytes` is None for no limit."""

    __module__ = "tightwire.inspect"

    name: str
    id: tuple[int, ...] | None
    fields: tuple[FieldLayout, ...]
    least_bytes: int
    most_bytes: int | None


def layout(
    target: object, *, format: Format | None = None, version: int | None = None
) -> list[MessageLayout]:
    """The fields and sizes of each event of a protocol, or of one type.

    No value falls outside the sizes. Raises `SchemaError` for a bad target.

        assert all(each.most_bytes and each.most_bytes <= 1200 for each in layout(to_server))
    """
    return layout_of(root_of(target, format, version))


def layout_of(root: Root) -> list[MessageLayout]:
    if isinstance(root, n.Schema):
        return [_message(root, None, 0, None)]
    return [
        _message(each.schema, each.path, sum(number_bits(root.id, x) for x in each.path), root.size)
        for each in root.events
    ]


def _message(
    schema: n.Schema, id: tuple[int, ...] | None, id_bits: int, size: n.Int | None
) -> MessageLayout:
    smallest, largest = (Sizer(schema.node, largest=each) for each in (False, True))
    fields = tuple(
        FieldLayout(
            path.removeprefix("."),
            describe(node),
            int(smallest.end(node)),
            # Only `Align` makes a width depend on where in a byte the field starts.
            _limit(max(largest.end(node, phase) - phase for phase in range(8))),
        )
        for path, node in _fields(schema.node, "", (), [])
    )
    ends = (sizer.end(schema.node, id_bits) for sizer in (smallest, largest))
    least, most = (whole_bytes(sized_bits(size, end) if size else end) for end in ends)
    name = schema.name or describe(schema.node)
    return MessageLayout(name, id, fields, int(least), _limit(most))


def _limit(size: float) -> int | None:
    return None if math.isinf(size) else int(size)


def _fields(
    node: n.Node, path: str, around: tuple[n.Node, ...], opened: list[n.Node]
) -> Iterator[tuple[str, n.Node]]:
    if node in around or (len(opened) > _MOST_OPENINGS and node in opened):
        return
    around += (node,)
    if isinstance(node, n.Record | n.Union):
        opened.append(node)
        for label, child in _named_parts(node):
            yield path + label, child
            yield from _fields(child, path + label, around, opened)
        return
    labels = {n.Sequence: ["[]"], n.Mapping: ["[key]", "[]"]}.get(type(node), [""])
    for label, child in zip(labels, measure.children(node), strict=False):
        if label:
            yield path + label, child
        yield from _fields(child, path + label, around, opened)


def _named_parts(node: n.Record | n.Union) -> list[tuple[str, n.Node]]:
    if isinstance(node, n.Union):
        return [(f"<{each.cls.__name__}>", each.node) for each in node.variants]
    pattern = "[{}]" if node.kind == "tuple" else ".{}"
    return [(pattern.format(each.name), each.node) for each in node.fields if each.on_wire]
