"""One text for all schemas that mean the same on the wire. Fingerprints are hashes of it.

Programs store and exchange fingerprints, so the text of an existing kind of node must never
change. It leaves out what only one side sees: names, defaults, `clamp`, `strict`, `Via` and
the limits that only check.
"""

import enum
from contextlib import suppress
from typing import assert_never

from tightwire._schema import measure
from tightwire._schema import nodes as n


def schema_text(schema: n.Schema) -> str:
    """A line for each distinct node, with the line numbers of its children."""
    root = essence(schema.node)
    everything = measure.walk(schema.node)
    inside = {node: _children(node) for node in everything if essence(node) is node}
    labels = {node: label(node) for node in inside}
    group = _group_equals(labels, inside)
    order, line_of = [root], {group[root]: 0}
    for node in order:
        for child in inside[node]:
            if line_of.setdefault(group[child], len(order)) == len(order):
                order.append(child)
    lines = [
        labels[node] + "".join(f" #{line_of[group[child]]}" for child in inside[node])
        for node in order
    ]
    return "\n".join([_order(schema.msb_first), *lines])


def events_text(protocol: n.Events) -> str:
    size = "none" if protocol.size is None else _int(protocol.size)
    lines = [f"events {_order(protocol.msb_first)} id {_int(protocol.id)} size {size}"]
    for event in protocol.events:
        lines += [f"event {' '.join(map(str, event.path))}", schema_text(event.schema)]
    return "\n".join(lines)


def _group_equals(
    labels: dict[n.Node, str], inside: dict[n.Node, list[n.Node]]
) -> dict[n.Node, object]:
    """The same value for nodes that no walk can tell apart, however recursion was unrolled."""
    group: dict[n.Node, object] = dict(labels)
    while True:
        seen: dict[object, int] = {}
        finer: dict[n.Node, object] = {
            node: seen.setdefault((group[node], *map(group.get, children)), len(seen))
            for node, children in inside.items()
        }
        if len(seen) == len(set(group.values())):
            return finer
        group = finer


def essence(node: n.Node) -> n.Node:
    """The node without the wrappers that leave no mark on the wire."""
    while True:
        # A union of one is what is left, in an old version, of a union that has grown.
        lone = isinstance(node, n.Union) and measure.least_number_bits(node.number) == 0
        if not (lone or isinstance(node, n.Ref | n.Converted | n.Checked)):
            return node
        (node,) = measure.children(node)


def _children(node: n.Node) -> list[n.Node]:
    if isinstance(node, n.Record):
        return [essence(field.node) for field in node.fields if field.on_wire]
    return [essence(child) for child in measure.children(node)]


def label(node: n.Node) -> str:
    """All about an essence but its children. Lock files hold these too."""
    if isinstance(node, n.Int | n.Float | n.Stepped):
        node = node.stored or node
    match node:
        case n.Int():
            return f"int {_int(node)}"
        case n.Bool():
            return f"bool {_code(node.number.code)}"
        case n.Float():
            order = (
                "big" if node.big_endian else "little"
            ) + " low-word-first" * node.low_word_first
            bounds = "".join(f" {_real(bound)}" for bound in node.bounds or ())
            return f"float {node.bits} {order}{bounds}"
        case n.Stepped():
            step = f"{node.numerator}/{node.denominator}"
            return f"stepped {_int(node.number)} {step} {_real(node.lo)} {_real(node.hi)}"
        case n.Angle():
            return f"angle {_int(node.number)} {node.numerator}/{node.denominator}"
        case n.Rotation():
            return f"rotation {_int(node.part)}"
        case n.Choice(open=True):
            # Its members only give names to numbers, and it is there so that more can be added.
            return f"open choice {_int(node.number)}"
        case n.Choice():
            pairs = zip(node.numbers, node.values, strict=True)
            members = " ".join(f"{number}={_constant(value)}" for number, value in pairs)
            return f"closed choice {_int(node.number)} {members}"
        case n.Flags():
            return f"flags {_int(node.number)} {node.mask}"
        case n.Text():
            kind = "plain-text" if node.plain else "text"
            return f"{kind} {_length(node)} {node.encoding} {node.counted_bytes}"
        case n.AlphabetText():
            return f"alphabet {_length(node)} {_int(node.index)} {_constant(node.characters)}"
        case n.Bytes():
            return f"bytes {_length(node)}"
        case n.Sequence():
            return f"sequence {_length(node)}"
        case n.Mapping():
            return f"mapping {_length(node)}"
        case n.Record():
            return "record"
        case n.Optional():
            return f"optional {_presence(node.presence)}"
        case n.Union():
            return f"union {_int(node.number)} {' '.join(str(each.id) for each in node.variants)}"
        case n.Sized():
            return f"sized {_int(node.number)}"
        case n.Aligned():
            return "aligned"
        case n.Reordered():
            return f"reordered {_order(node.msb_first)}"
        case n.Checksum():
            return f"checksum {_int(node.number)} {_check_value(node)}"
        case n.Dynamic():
            return "any"
        case n.Custom():
            return "custom"
        case n.Ref() | n.Converted() | n.Checked():
            raise AssertionError("these have no line of their own")
        case _:
            assert_never(node)


def _order(msb_first: bool) -> str:
    return "msb" if msb_first else "lsb"


def _real(number: float) -> str:
    return (float(number) + 0.0).hex()  # The sum turns -0.0 into 0.0.


def _int(number: n.Int) -> str:
    return f"{_code(number.code)} {number.lo}..{number.hi}"


def _code(code: n.Code) -> str:
    match code:
        case n.FixedWidth():
            bias = code.bias if code.bits else 0
            return f"fixed {code.bits} {bias} {code.sign}" + " swapped" * code.swapped
        case n.Leb128():
            return "zigzag" if code.zigzag else "leb128"
        case n.Chain():
            return "chain"
        case n.MetaSize():
            return "metasize"
        case _:
            assert_never(code)


def _has_offset(node: n.HasLength, prefix: n.Int) -> bool:
    """Format version 1 had the same text for these, but left the offset out of short lengths."""
    code = prefix.code
    plain_text = isinstance(node, n.Text) and node.encoding == "utf-8" and not node.plain
    return (
        (plain_text or isinstance(node, n.Bytes | n.Sequence))
        and isinstance(code, n.FixedWidth)
        and code.bias < 0 == prefix.lo
        and code.bits <= 56
        and not code.swapped
    )


def _length(node: n.HasLength) -> str:
    length = node.length.stored or node.length
    match length.extent:
        case n.Prefixed(number):
            extent = f"prefixed {_int(number)}" + " offset" * _has_offset(node, number)
        case n.Exactly(count):
            extent = f"exactly {count}"
        case n.Terminated(byte):
            extent = f"until {byte}"
        case n.ToEnd():
            extent = "rest"
        case n.Sibling():
            extent = f"count {_sibling(length.extent)}"
        case _:
            assert_never(length.extent)
    return f"{extent} {length.least}..{'' if length.most is None else length.most}"


def _presence(presence: n.Bool | n.Condition | n.ToEnd) -> str:
    match presence:
        case n.Bool():
            return label(presence)
        case n.Condition(tests):
            return " and ".join(sorted(map(_test, tests)))
        case n.ToEnd():
            return "rest"
        case _:
            assert_never(presence)


def _test(test: n.Test) -> str:
    wanted = f"equals {_constant(test.equals)}" if test.mask is None else f"mask {test.mask}"
    return f"when {_sibling(test.sibling)} {wanted}"


def _sibling(sibling: n.Sibling) -> str:
    return ".".join(map(str, sibling.places))


def _constant(value: object) -> str:
    """Only what prints the same in every process and release; any other value is "?"."""
    match value:
        case enum.Enum():
            return _constant(value.value)
        case None | bool() | int():
            return str(value)
        case float():
            return _real(value)
        case str():
            return f"s{value.encode('utf-8', 'surrogatepass').hex()}"
        case bytes():
            return f"b{value.hex()}"
        case tuple() | list():
            return f"({','.join(map(_constant, value))})"
        case _:
            return "?"


def _check_value(checksum: n.Checksum) -> str:
    """Tells one function from another the way that catalogues of CRCs do."""
    with suppress(Exception):  # It may insist on its own message's length.
        return str(int(checksum.function(b"123456789")))
    return "?"
