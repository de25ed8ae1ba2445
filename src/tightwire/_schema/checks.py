"""Rules that can only be checked once a tree is whole."""

import math

from tightwire._declare.errors import SchemaError
from tightwire._schema import measure
from tightwire._schema import nodes as n


def check_tree(root: n.Node, paths: dict[n.Node, str]) -> None:
    """Raises `SchemaError`, with the node's entry in `paths`, for a rule that is broken."""
    least = measure.least_bits(root)
    for node, bits in least.items():
        path = paths.get(node, "")
        if isinstance(node, n.Record):
            _check_nothing_follows_rest(node, least)
        if isinstance(node, n.Sequence | n.Mapping):
            _check_items(node, sum(least[child] for child in measure.children(node)), path)
        if isinstance(node, n.Mapping) and n.Dynamic in map(type, measure.walk(node.key)):
            raise SchemaError("a dict's keys cannot be Any: declare the whole dict as Any", path)
        if isinstance(node, n.Mapping) and not _is_hashable(node.key):
            raise SchemaError("a dict's keys must be hashable: use tuples and frozen=True", path)
        if bits == math.inf and isinstance(node, n.Ref):
            raise SchemaError("the type always holds itself: allow None or use a list", path)
        if isinstance(node, n.Ref) and _loops_at_one_level(node):
            raise SchemaError("a type that holds itself must do so in a message or a list", path)


def _loops_at_one_level(ref: n.Ref) -> bool:
    """Only containers count towards the limit on nesting, so nothing would stop such a loop."""
    containers = n.Record | n.Sequence | n.Mapping
    return ref in measure.walk(ref.target, lambda node: not isinstance(node, containers))


def _check_nothing_follows_rest(record: n.Record, least: dict[n.Node, float]) -> None:
    last_needed = max((i for i, f in enumerate(record.fields) if least[f.node]), default=0)
    for field in record.fields[:last_needed]:
        if measure.runs_to_end(field.node):
            raise SchemaError(
                f"it runs to the end, so {record.fields[last_needed].name} cannot follow it",
                f"{record.cls.__name__}.{field.name}",
            )


def _check_items(node: n.Sequence | n.Mapping, item_bits: float, path: str) -> None:
    if item_bits == 0:
        raise SchemaError("its items can take no bits, so a few bytes could claim billions", path)
    if isinstance(node.length.extent, n.ToEnd) and item_bits < 8:
        raise SchemaError("with Rest, items of under 8 bits cannot be told from padding", path)
    if any(measure.runs_to_end(child) for child in measure.children(node)):
        raise SchemaError(
            "an item cannot run to the end, unless it is a message with a Prefix", path
        )


def _is_hashable(key: n.Node) -> bool:
    for node in measure.walk(key, lambda node: not isinstance(node, n.Converted)):
        if isinstance(node, n.Mapping):
            return False
        if isinstance(node, n.Sequence | n.Record) and vars(node)["cls"].__hash__ is None:
            return False
    return True
