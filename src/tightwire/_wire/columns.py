"""Flattens an entity's schema into the columns that snapshots code.

docs/wire-format-snapshots.md states the rules. Values reach the columns by way of a *packed form*:
the same type with its storage rewritten, so that its ordinary encoding is just the columns, low bit
first. Every check and conversion of the ordinary codecs then holds for snapshots too. In it:

- a union starts with the kind's index in `Layout.kind_bits` bits;
- a number column is its word in `Column.bits` bits;
- an absent optional leaves out the `Column.guards` columns that follow its own;
- a blob starts on a byte boundary, with its length as a little-endian u32.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeVar, assert_never

from tightwire._declare.errors import SchemaError
from tightwire._wire import forms as w
from tightwire._wire.arrays import array_dtype
from tightwire._wire.forms import unsigned

MAX_COLUMNS = 4096
MAX_COLUMNS_OF_A_FIXED_LIST = 256
_WORD_BITS = 32

F = TypeVar("F", bound=w.Form)


@dataclass(frozen=True)
class Column:
    """A word in `0..size - 1`, or with a `size` of 0 the bytes of `blob`."""

    path: str
    size: int
    # The word that stands for the number 0, or for the lowest number where 0 is not allowed.
    zero: int
    bits: int
    guards: int = 0
    blob: w.Schema | None = None


@dataclass(frozen=True)
class Layout:
    """For each member of a union of entities, or the only kind: its declared form and columns."""

    kinds: tuple[tuple[w.Form, list[Column]], ...]
    kind_bits: int
    packed: w.Schema


def layout_of(schema: w.Schema) -> Layout:
    """The columns of each kind of entity in `schema`. Raises `SchemaError` if they are too many."""
    root = schema.form
    if isinstance(root, w.Hook) and root.inner:
        # These are one side's own affair, so they must not hide a union's kinds.
        layout = layout_of(replace(schema, form=root.inner))
        return replace(layout, packed=w.Schema(schema.name, _with(root, inner=layout.packed.form)))
    if not isinstance(root, w.Union):
        packed, columns = _flatten(root, schema.name, schema.msb_first)
        return Layout(((root, columns),), 0, w.Schema(schema.name, packed))
    kinds, variants = [], []
    for index, (_, cls, form) in enumerate(root.variants):
        packed, columns = _flatten(form, cls.__name__, schema.msb_first)
        kinds.append((form, columns))
        variants.append((index, cls, packed))
    bits = (len(kinds) - 1).bit_length()
    union = _with(root, id=replace(unsigned(bits), hi=len(kinds) - 1), variants=tuple(variants))
    return Layout(tuple(kinds), bits, w.Schema(schema.name, union))


def array_of(layout: Layout, newest: Layout) -> w.Schema:
    """A NumPy array of entities, written as their packed forms end to end with nothing between.

    `newest` is the same type in its newest version. Raises `SchemaError` if no array can hold it.
    """
    name, item = layout.packed.name, layout.packed.form
    try:
        dtype = array_dtype(newest.packed.form)
    except SchemaError as error:
        error.path = name + error.path.removeprefix("[]")
        raise
    if not item.least_bits:
        raise SchemaError("an array's items must take at least one bit", name)
    return w.Schema(name, w.Sequence("array", w.Length(w.ToEnd()), (item,), dtype))


def _with(form: F, **changes: Any) -> F:
    changed = replace(form, **changes)
    changed.node = form.node
    return changed


def _flatten(form: w.Form, path: str, msb_first: bool) -> tuple[w.Form, list[Column]]:
    match form:
        case w.Number() if form.storage.bits <= 64:
            return _number(form, path)
        case w.Optional():
            inner, columns = _flatten(form.inner, path, msb_first)
            flag = w.Number("bool", (unsigned(1),))
            guard = Column(path, 2, 0, 1, guards=len(columns))
            return w.Optional("optional", inner, flag), [guard, *columns]
        case w.Hook("converted" | "checked", inner) if inner:
            packed, columns = _flatten(inner, path, msb_first)
            return _with(form, inner=packed), columns
        case w.Frame("aligned" | "reordered"):
            return _flatten(form.inner, path, msb_first != (form.kind == "reordered"))
        case w.Union(variants=((id, cls, only),)) if form.id.least_bits == 0:
            # An old version of a union that has grown must match the message that it once was.
            inner, columns = _flatten(only, path, msb_first)
            return _with(form, variants=((id, cls, inner),)), columns
        case w.Record() if not any(_needs_siblings(field.form) for field in form.fields):
            return _record(form, path, msb_first)
        case w.Sequence(length=w.Length(extent=w.Exactly(count)), each=(declared,)):
            item, columns = _flatten(declared, "", msb_first)
            if count * len(columns) > MAX_COLUMNS_OF_A_FIXED_LIST:
                return _blob(form, path, msb_first)
            return _with(form, each=(item,)), [
                replace(column, path=f"{path}[{index}]{column.path}")
                for index in range(count)
                for column in columns
            ]
        case w.Number() | w.Text() | w.Sequence() | w.Record() | w.Union():
            return _blob(form, path, msb_first)
        case w.Frame() | w.Hook() | w.Reference():
            return _blob(form, path, msb_first)
        case _:
            assert_never(form)


def _number(number: w.Number, path: str) -> tuple[w.Form, list[Column]]:
    pieces, columns = [], []
    for piece in (unsigned(1),) if number.kind == "bool" else number.pieces:
        lo, hi = piece.stored
        top, zero = hi - lo, -lo if lo <= 0 <= hi else 0
        bits = top.bit_length()
        pieces.append(w.Storage("fixed", piece.lo, piece.hi, bits, lo, unchecked=piece.unchecked))
        if bits > _WORD_BITS:
            columns.append(Column(path, 2**_WORD_BITS, zero % 2**_WORD_BITS, _WORD_BITS))
            top, zero, bits = top >> _WORD_BITS, zero >> _WORD_BITS, bits - _WORD_BITS
        columns.append(Column(path, top + 1, zero, bits))
    return _with(number, pieces=tuple(pieces), big_endian=False, low_word_first=False), columns


def _record(record: w.Record, path: str, msb_first: bool) -> tuple[w.Form, list[Column]]:
    fields, all_columns = [], []
    for field in record.fields:
        packed, columns = _flatten(field.form, path + field.label, msb_first)
        fields.append(replace(field, form=packed))
        all_columns += columns
        if len(all_columns) > MAX_COLUMNS:
            raise SchemaError(f"an entity may have at most {MAX_COLUMNS} columns", path)
    return _with(record, fields=tuple(fields)), all_columns


def _blob(form: w.Form, path: str, msb_first: bool) -> tuple[w.Form, list[Column]]:
    packed = w.Frame("sized", form, size=unsigned(_WORD_BITS, swapped=msb_first))
    if msb_first:
        packed = w.Frame("reordered", packed, msb_first=True)
    column = Column(path, 0, 0, _WORD_BITS, blob=w.Schema(path, form, msb_first))
    return w.Frame("aligned", packed), [column]


def _needs_siblings(field: w.Form) -> bool:
    """Whether a field's bytes depend on the rest of its record."""
    own = w.walk(field, lambda form: isinstance(form, w.Optional | w.Hook | w.Frame))
    return any(form.kind == "checksum" or w.siblings_of(form) for form in own)
