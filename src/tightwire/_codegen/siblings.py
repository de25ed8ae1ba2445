"""What `Count` and `When` mean, for a language without Python's equality."""

import enum
from typing import Any, TypeAlias

from tightwire._schema import nodes as n

Comparable: TypeAlias = n.Int | n.Bool | n.Flags | n.Choice | n.Text | n.AlphabetText | n.Bytes


def named_by(node: n.Node) -> list[n.Sibling]:
    """The earlier fields that this very node depends on."""
    if isinstance(node, n.Optional) and isinstance(node.presence, n.Condition):
        return [test.sibling for test in node.presence.tests]
    if isinstance(node, n.HasLength) and isinstance(node.length.extent, n.Sibling):
        return [node.length.extent]
    return []


def all_of(tests: list[str]) -> str:
    return " && ".join(f"({test})" if "||" in test and tests[1:] else test for test in tests)


def fields_to(record: n.Record, sibling: n.Sibling) -> list[n.Field]:
    """The field of `record` that `sibling` starts at, then one for each of its attributes."""
    fields = [record.fields[sibling.index]]
    for name in sibling.attributes:
        holder = value_node(fields[-1].node)
        assert isinstance(holder, n.Record)
        fields.append(next(field for field in holder.fields if field.name == name))
    return fields


def value_node(node: n.Node) -> n.Node:
    """The node of a field's value, if it has one."""
    while isinstance(node, n.Optional | n.Sized | n.Aligned | n.Reordered):
        node = node.inner
    return node


def equal_values(node: n.Node, equals: Any) -> list[Any]:
    """The values of `node` that satisfy `When(equals=)`, in the form that `Default` describes."""
    wanted = _plain(equals)
    match node:
        case n.Choice():
            members = [each for each in node.values if each is not None and _plain(each) == wanted]
            return members or (equal_values(node.number, wanted) if node.open else [])
        case n.Bool():
            return [each for each in (False, True) if each == wanted]
        case n.Flags():
            return equal_values(node.number, wanted)
        case n.Int() if isinstance(wanted, int | float) and node.lo <= wanted <= node.hi:
            return [int(wanted)] if wanted == int(wanted) else []
        case n.Text() | n.AlphabetText() if isinstance(wanted, str):
            return [wanted]
        case n.Bytes() if isinstance(wanted, bytes):
            return [wanted]
    return []


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, enum.Enum) else value
