"""Matches the numbers of an array's item with the cells of a dtype, for the array kernels."""

import enum
import math
from collections.abc import Iterator
from functools import reduce
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from tightwire._declare.errors import SchemaError
from tightwire._schema import nodes as n
from tightwire._schema.arrays import storage_of

# The kinds of column in _ext/arrays/column.h.
DECLINED, INT, FLOAT, STEPPED, ANGLE = range(5)

_BLANK: dict[str, Any] = {
    **dict.fromkeys(("kind", "offset", "type", "size", "foreign"), 0),
    **dict.fromkeys(("bits", "swapped", "sign_on_top", "low_word_first", "bias"), 0),
    **dict.fromkeys(("lo", "span", "clamp", "stray", "member_count", "bounded", "rounds_past"), 0),
    **dict.fromkeys(("least", "most", "numerator", "denominator", "step_high", "step_low"), 0.0),
    "members": b"",
}


class Leaf(NamedTuple):
    """A node with no fields, and each record and index on the way to it."""

    node: n.Node
    route: tuple[tuple[n.Record, int], ...]

    @property
    def fields(self) -> list[n.Field]:
        return [record.fields[index] for record, index in self.route]

    @property
    def on_wire(self) -> bool:
        return all(field.on_wire for field in self.fields)

    def cells(self, array: Any) -> Any:
        return reduce(lambda part, field: part[field.name], self.fields, array)


class Item:
    """An array's item as a row of numbers."""

    def __init__(self, node: n.Sequence, msb: bool) -> None:
        item = node.item
        self.node, self.msb = (
            (item.inner, not msb) if isinstance(item, n.Reordered) else (item, msb)
        )
        leaves = list(_leaves(self.node, ()))
        self.leaves = [leaf for leaf in leaves if leaf.on_wire]
        # Fields that this version does not have.
        self.defaults = tuple(leaf for leaf in leaves if not leaf.on_wire)
        self.levels = max((len(leaf.route) for leaf in self.leaves), default=0)
        for leaf in self.defaults:
            _check_default(leaf, node.array_dtype)

    def fault(self, dtype: Any) -> str | None:
        """Why arrays of `dtype` cannot be sent, whatever their values."""
        return _fault(self.node, dtype, "")

    def columns(self, dtype: Any) -> list[dict[str, Any]]:
        """Each leaf as the members of a `twa_column`."""
        columns = []
        for leaf in self.leaves:
            cell, offset = dtype, 0
            for field in leaf.fields:
                cell, within = cell.fields[field.name][:2]
                offset += within
            place = {"offset": offset, "type": ord(cell.kind), "size": cell.itemsize}
            coding = _coding(leaf.node, cell, self.msb)
            columns.append(_BLANK | place | {"foreign": not cell.isnative} | coding)
        return columns

    def rows(self, array: Any, first: int, stop: int) -> list[tuple[Any, ...]]:
        block = np.asarray(array)[first:stop]
        return list(zip(*[leaf.cells(block).tolist() for leaf in self.leaves], strict=True))

    def store(self, array: Any, first: int, items: list[Any]) -> None:
        array[first : first + len(items)] = [_as_cells(item, array.dtype) for item in items]

    def fill_defaults(self, array: Any) -> None:
        for leaf in self.defaults:
            cells = leaf.cells(array)
            cells[...] = _default(leaf, cells.dtype)


def _leaves(node: n.Node, route: tuple[tuple[n.Record, int], ...]) -> Iterator[Leaf]:
    if not isinstance(node, n.Record) or node.kind == "tuple":
        yield Leaf(node, route)
        return
    for index, field in enumerate(node.fields):
        yield from _leaves(field.node, (*route, (node, index)))


def _as_cells(value: Any, dtype: Any) -> Any:
    if dtype.names is not None:
        return tuple(_as_cells(getattr(value, name), dtype[name]) for name in dtype.names)
    return value.value if isinstance(value, enum.Enum) else value


def _default(leaf: Leaf, dtype: Any) -> Any:
    make_default = leaf.fields[-1].make_default
    assert make_default is not None
    return _as_cells(make_default(), dtype)


def _is_held(value: Any, dtype: Any) -> bool:
    if dtype.names is not None:
        return all(_is_held(part, dtype[index]) for index, part in enumerate(value))
    if dtype.kind == "f":
        return (
            isinstance(value, Real)
            and not np.finfo(dtype).max.item() < abs(float(value)) < math.inf
        )
    least, most = _whole_limits(dtype)
    return isinstance(value, Integral | np.bool_) and least <= int(value) <= most


def _whole_limits(dtype: Any) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _check_default(leaf: Leaf, dtype: Any) -> None:
    dtype = leaf.cells(np.empty(0, dtype)).dtype
    try:
        fits = _is_held(_default(leaf, dtype), dtype)
    except AttributeError:
        fits = False
    if not fits:
        record, _ = leaf.route[-1]
        path = f"{record.cls.__name__}.{leaf.fields[-1].name}"
        raise SchemaError(f"its default does not fit an array's {dtype}", path)


def _fault(node: n.Node, dtype: Any, path: str) -> str | None:
    what = f"the array's field {path[:-1]!r}" if path else "the array"
    if not isinstance(node, n.Record):
        return None if dtype.kind in "biufO" else f"{what} must hold numbers, not {dtype}"
    names = [field.name for field in node.fields]
    if dtype.names is None:
        return f"{what} must be structured, with the fields {', '.join(names)}, not {dtype}"
    sent = [field for field in node.fields if field.on_wire]
    if missing := [field.name for field in sent if field.name not in dtype.names]:
        return f"the array lacks the field {path + missing[0]!r} of {node.cls.__name__}"
    if extra := [name for name in dtype.names if name not in names]:
        return f"{node.cls.__name__} has no room for the array's field {path + extra[0]!r}"
    faults = (_fault(field.node, dtype[field.name], f"{path}{field.name}.") for field in sent)
    return next(filter(None, faults), None)


def _coding(node: n.Node, cell: Any, msb: bool) -> dict[str, Any]:
    """What the kernels need to know, or nothing if they must leave such cells to the codecs."""
    if cell.kind == "O" or cell.itemsize > 8:
        return {}
    match node:
        case n.Float():
            return _float(node, cell, msb)
        case n.Stepped() | n.Angle():
            return _stored(node.number, node.number.lo, node.number.hi) | _steps(node)
        case n.Bool() if cell.kind == "b":
            return _stored(node.number, node.number.lo, node.number.hi)
        case n.Int() if cell.kind in "biu":
            return _integer(node, cell)
        case n.Choice() | n.Flags() if cell.kind in "iu":
            return _integer(node, cell)
    return {}


def _stored(number: n.Int, lo: int, hi: int) -> dict[str, Any]:
    code = number.code
    assert isinstance(code, n.FixedWidth)
    return {
        "kind": INT,
        "bits": code.bits,
        "swapped": code.swapped,
        "sign_on_top": code.sign == "top-bit",
        "bias": code.bias % 2**64,
        "lo": lo % 2**64,
        "span": hi - lo,
    }


def _integer(node: n.Int | n.Choice | n.Flags, cell: Any) -> dict[str, Any]:
    # Within what the cells can hold, a range check may wrap at their width.
    number = storage_of(node)
    least, most = _whole_limits(cell)
    lo, hi = max(number.lo, least), min(number.hi, most)
    if lo > hi:
        return {}
    column = _stored(number, lo, hi)
    if isinstance(node, n.Int):
        return column | {"clamp": node.clamp}
    if isinstance(node, n.Flags):
        return column | {"stray": number.hi & ~node.mask}
    members = [each - lo for each in node.numbers if lo <= each <= hi]
    if node.open or len(members) == hi - lo + 1:
        return column
    listed = {"members": np.array(members, np.uint64).tobytes(), "member_count": len(members)}
    return column | listed if members else {}


def _float(node: n.Float, cell: Any, msb: bool) -> dict[str, Any]:
    if node.bits > 64:
        return {}
    column = {
        "bits": node.bits,
        "span": 2**node.bits - 1,
        "swapped": node.big_endian != msb,
        "low_word_first": node.low_word_first and node.big_endian,
    }
    if node.bounds is not None:
        least, most = node.bounds
        limits = {"bounded": True, "least": least, "most": most, "clamp": node.clamp}
        return column | limits | {"kind": FLOAT}
    if cell.kind == "f" and 8 * cell.itemsize == node.bits:
        # With nothing to check or round, a float's bits can travel as an integer's.
        return column | {"kind": INT, "type": ord("u")}
    return column | {"kind": FLOAT}


def _steps(node: n.Stepped | n.Angle) -> dict[str, Any]:
    numerator, denominator, number = node.numerator, node.denominator, node.number
    high, low = _split_step(numerator, denominator, max(-number.lo, number.hi))
    column = {"numerator": numerator, "denominator": denominator}
    parts = {"step_high": high, "step_low": low}
    if isinstance(node, n.Stepped):
        limits = {"bounded": True, "least": node.lo, "most": node.hi, "clamp": node.clamp}
        first, last = (
            math.floor(float(end) * denominator / numerator + 0.5) for end in (node.lo, node.hi)
        )
        rounds_past = first < number.lo or last > number.hi
        return column | parts | limits | {"kind": STEPPED, "rounds_past": rounds_past}
    least, most = (k * numerator / denominator for k in (-number.hi - 1, 2 * number.hi + 1))
    return column | parts | {"kind": ANGLE, "least": least, "most": most}


def _split_step(numerator: int, denominator: int, most_steps: int) -> tuple[float, float]:
    """`high` and `low` such that `k * high + k * low` is exactly `k * numerator / denominator`.

    `high` is short enough for its product to be exact, so before its one rounding the sum is off by
    under 2**(bits - 104) of itself. The quotient is never nearer than 2**-54 / denominator of
    itself to a point where rounding changes, so both round alike.
    """
    bits = most_steps.bit_length()
    if bits > 29 or bits + denominator.bit_length() > 48 or bits + numerator.bit_length() > 53:
        return 0.0, 0.0
    fraction, exponent = math.frexp(numerator / denominator)
    high = math.ldexp(math.floor(math.ldexp(fraction, 53 - bits)), exponent - 53 + bits)
    top, bottom = high.as_integer_ratio()
    return high, (numerator * bottom - top * denominator) / (denominator * bottom)
