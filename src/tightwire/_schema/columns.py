"""Flattens an entity's schema into the columns that snapshots code.

docs/wire-format-snapshots.md states the rules. Values reach the columns by way of a *packed form*:
the same type with its storage rewritten, so that its ordinary encoding is just the columns, low bit
first. Every check and conversion of the ordinary codecs then holds for snapshots too. In it:

- a union starts with the kind's index in `Layout.kind_bits` bits;
- a number column is its word in `Column.bits` bits;
- an absent optional leaves out the `Column.guards` columns that follow its own;
- a blob starts on a byte boundary, with its length as a little-endian u32.
"""

from typing import assert_never

from tightwire._declare.errors import SchemaError
from tightwire._declare.format import NATIVE
from tightwire._frozen import Frozen
from tightwire._schema import nodes as n
from tightwire._schema.arrays import array_dtype
from tightwire._schema.measure import least_number_bits
from tightwire._schema.resolve import root_site

MAX_COLUMNS = 4096
MAX_COLUMNS_OF_A_FIXED_LIST = 256
_WORD_BITS = 32


class Column(Frozen):
    """A word in `0..size - 1`, or with a `size` of 0 the bytes of `blob`."""

    path: str
    size: int
    # The word that stands for the number 0, or for the lowest number where 0 is not allowed.
    zero: int
    bits: int
    guards: int = 0
    blob: n.Schema | None = None


class Kind(Frozen):
    """One member of a union of entities, or the only kind there is."""

    # As declared, not in the packed form.
    node: n.Node
    columns: tuple[Column, ...]


class Layout(Frozen):
    kinds: tuple[Kind, ...]
    kind_bits: int
    packed: n.Schema


def layout_of(schema: n.Schema) -> Layout:
    """The columns of each kind of entity in `schema`. Raises `SchemaError` if they are too many."""
    root = schema.node
    if isinstance(root, n.Converted | n.Checked):
        # These are one side's own affair, so they must not hide a union's kinds.
        layout = layout_of(schema.replace(node=root.inner))
        converted = root.replace(inner=layout.packed.node)
        return layout.replace(packed=layout.packed.replace(node=converted))
    if not isinstance(root, n.Union):
        packed, columns = _flatten(root, schema.name, schema.msb_first)
        return Layout((Kind(root, tuple(columns)),), 0, n.Schema(schema.name, packed, False, True))
    kinds, variants = [], []
    for index, variant in enumerate(root.variants):
        packed, columns = _flatten(variant.node, variant.cls.__name__, schema.msb_first)
        kinds.append(Kind(variant.node, tuple(columns)))
        variants.append(variant.replace(id=index, node=packed))
    bits = (len(kinds) - 1).bit_length()
    union = n.Union(n.Int(n.FixedWidth(bits), 0, len(kinds) - 1), tuple(variants))
    return Layout(tuple(kinds), bits, n.Schema(schema.name, union, False, True))


def array_of(layout: Layout, newest: Layout) -> n.Schema:
    """A NumPy array of entities, written as their packed forms end to end with nothing between.

    `newest` is the same type in its newest version. Raises `SchemaError` if no array can hold it.
    """
    import numpy as np

    name = layout.packed.name
    dtype = array_dtype(np.ndarray, newest.packed.node, root_site(NATIVE).replace(path=name))
    if not any(column.bits for column in layout.kinds[0].columns):
        raise SchemaError("an array's items must take at least one bit", name)
    items = n.Sequence(n.Length(n.ToEnd()), layout.packed.node, list, dtype)
    return layout.packed.replace(node=items)


def _flatten(node: n.Node, path: str, msb_first: bool) -> tuple[n.Node, list[Column]]:
    match node:
        case n.Int():
            return _number(node, path)
        case n.Bool():
            return _flag(path)
        case n.Stepped() | n.Angle() | n.Choice() | n.Flags():
            number, columns = _number(node.number, path)
            return node.replace(number=number), columns
        case n.Float() if node.bits <= 64:
            _, columns = _number(n.Int(n.FixedWidth(node.bits), 0, 2**node.bits - 1), path)
            return node.replace(big_endian=False, low_word_first=False), columns
        case n.Rotation():
            part, columns = _number(node.part, path)
            return node.replace(part=part), [Column(path, 4, 0, 2), *columns * 3]
        case n.Optional():
            inner, columns = _flatten(node.inner, path, msb_first)
            presence, [column] = _flag(path)
            return n.Optional(presence, inner), [column.replace(guards=len(columns)), *columns]
        case n.Converted() | n.Checked():
            inner, columns = _flatten(node.inner, path, msb_first)
            return node.replace(inner=inner), columns
        case n.Aligned():
            return _flatten(node.inner, path, msb_first)
        case n.Reordered():
            return _flatten(node.inner, path, node.msb_first)
        case n.Union(number, (only,)) if least_number_bits(number) == 0:
            # An old version of a union that has grown must match the message that it once was.
            inner, columns = _flatten(only.node, path, msb_first)
            return node.replace(variants=(only.replace(node=inner),)), columns
        case n.Record() if not any(_needs_siblings(field.node) for field in node.fields):
            return _record(node, path, msb_first)
        case n.Sequence(length=n.Length(extent=n.Exactly(count=count))):
            item, columns = _flatten(node.item, "", msb_first)
            if count * len(columns) > MAX_COLUMNS_OF_A_FIXED_LIST:
                return _blob(node, path, msb_first)
            return node.replace(item=item), [
                column.replace(path=f"{path}[{index}]{column.path}")
                for index in range(count)
                for column in columns
            ]
        case (
            n.Float()
            | n.Text()
            | n.AlphabetText()
            | n.Bytes()
            | n.Sequence()
            | n.Mapping()
            | n.Dynamic()
            | n.Record()
            | n.Union()
            | n.Ref()
            | n.Sized()
            | n.Checksum()
            | n.Custom()
        ):
            return _blob(node, path, msb_first)
        case _:
            assert_never(node)


def _number(number: n.Int, path: str) -> tuple[n.Int, list[Column]]:
    stored = number.stored or number
    top = stored.hi - stored.lo
    bits = top.bit_length()
    zero = -stored.lo if stored.lo <= 0 <= stored.hi else 0
    packed = number.replace(code=n.FixedWidth(bits, bias=stored.lo))
    if bits <= _WORD_BITS:
        return packed, [Column(path, top + 1, zero, bits)]
    low = Column(path, 2**_WORD_BITS, zero % 2**_WORD_BITS, _WORD_BITS)
    high = Column(path, (top >> _WORD_BITS) + 1, zero >> _WORD_BITS, bits - _WORD_BITS)
    return packed, [low, high]


def _flag(path: str) -> tuple[n.Bool, list[Column]]:
    number, columns = _number(n.Int(n.FixedWidth(1), 0, 1), path)
    return n.Bool(number), columns


def _record(record: n.Record, path: str, msb_first: bool) -> tuple[n.Node, list[Column]]:
    fields, all_columns = [], []
    for field in record.fields:
        step = f"[{field.name}]" if record.kind == "tuple" else f".{field.name}"
        packed, columns = _flatten(field.node, path + step, msb_first)
        fields.append(field.replace(node=packed))
        all_columns += columns
        if len(all_columns) > MAX_COLUMNS:
            raise SchemaError(f"an entity may have at most {MAX_COLUMNS} columns", path)
    return record.replace(fields=tuple(fields)), all_columns


def _blob(node: n.Node, path: str, msb_first: bool) -> tuple[n.Node, list[Column]]:
    length = n.Int(n.FixedWidth(_WORD_BITS, swapped=msb_first), 0, 2**_WORD_BITS - 1)
    packed: n.Node = n.Sized(length, node, True)
    if msb_first:
        packed = n.Reordered(packed, True)
    column = Column(path, 0, 0, _WORD_BITS, blob=n.Schema(path, node, msb_first, True))
    return n.Aligned(packed, True), [column]


def _needs_siblings(node: n.Node) -> bool:
    """Whether a field's bytes depend on the rest of its record."""
    match node:
        case n.Checksum() | n.Optional(presence=n.Condition()):
            return True
        case n.Optional() | n.Converted() | n.Checked() | n.Aligned():
            return _needs_siblings(node.inner)
        case n.Text() | n.AlphabetText() | n.Bytes() | n.Sequence() | n.Mapping():
            return isinstance(node.length.extent, n.Sibling)
        case _:
            return False
