"""What an array's items may be, and the dtype that they decode to."""

import sys
from typing import Any, get_args, get_origin

from tightwire._declare.errors import SchemaError
from tightwire._schema import measure
from tightwire._schema import nodes as n
from tightwire._schema.annotation import type_name, unwrap
from tightwire._schema.instances import hooks_of
from tightwire._schema.site import Site

Number = n.Int | n.Bool | n.Float | n.Stepped | n.Angle | n.Choice | n.Flags

# Up to here a 32-bit float is within a quarter of a step, so it encodes to the same step again.
_MOST_FLOAT32_STEPS = 2**22


def is_array_type(bare: Any) -> bool:
    # An annotation can only name NumPy's class if the user has imported it.
    numpy = sys.modules.get("numpy")
    return numpy is not None and (get_origin(bare) or bare) is numpy.ndarray


def storage_of(node: n.Int | n.Bool | n.Stepped | n.Angle | n.Choice | n.Flags) -> n.Int:
    return node if isinstance(node, n.Int) else node.number


def array_dtype(bare: Any, item: n.Node, site: Site) -> Any:
    """The dtype for the array type `bare`: the one that it names, or else the item's own."""
    import numpy as np

    path = site.path
    own = np.dtype(_own_dtype(item.inner if isinstance(item, n.Reordered) else item, path))
    if isinstance(item, n.Reordered) and measure.least_bits(item)[item] % 8:
        raise SchemaError("an item with its own bit order must be whole bytes", path)
    named = get_args(get_args(bare)[1]) if len(get_args(bare)) == 2 else ()
    scalar = unwrap(named[0], site.scope).type if named else Any
    scalar = get_origin(scalar) or scalar
    if not isinstance(scalar, type) or scalar is Any or issubclass(own.type, scalar):
        return own
    if scalar in np.sctypeDict.values() and _holds(np.dtype(scalar), own, item):
        return np.dtype(scalar)
    fitting = "void" if own.names else own.name
    raise SchemaError(f"np.{type_name(scalar)} cannot hold these items: np.{fitting} can", path)


def _own_dtype(node: n.Node, path: str) -> Any:
    if isinstance(node, n.Checked):
        if not isinstance(node.inner, n.Int | n.Float | n.Stepped | n.Angle):
            raise SchemaError(f"{node.rules[0][0]} cannot be checked in an array's items", path)
        node = node.inner
    if isinstance(node, n.Record) and node.kind != "tuple":
        name = node.cls.__name__
        for hook in hooks_of(node.cls):
            raise SchemaError(f"an array makes no {name}, so its {hook} cannot run", path)
        return [(each.name, _own_dtype(each.node, f"{path}.{each.name}")) for each in node.fields]
    if isinstance(node, n.Float):
        return f"f{min(node.bits, 64) // 8}"
    if not isinstance(node, Number) or (isinstance(node, n.Choice) and not _is_numeric(node)):
        raise SchemaError("an array holds only fixed-width numbers, or messages of them", path)
    number = storage_of(node).stored or storage_of(node)
    if not isinstance(number.code, n.FixedWidth):
        raise SchemaError("an array needs a fixed width: use a Range, or a type like tw.i32", path)
    if isinstance(node, n.Bool | n.Stepped | n.Angle):
        return "?" if isinstance(node, n.Bool) else "f8"
    signed = number.lo < 0 or number.code.sign != "none"
    bits = max(number.code.bits, max(number.hi, ~number.lo).bit_length() + signed)
    return f"{'i' if signed else 'u'}{next(size for size in (1, 2, 4, 8) if bits <= 8 * size)}"


def _is_numeric(choice: n.Choice) -> bool:
    values = [each.value for each in choice.values] if choice.cls else list(choice.values)
    return all(type(each) is int for each in values) and values == list(choice.numbers)


def _holds(dtype: Any, own: Any, item: n.Node) -> bool:
    import numpy as np

    if isinstance(item, n.Checked) and isinstance(item.inner, n.Int):
        item = item.inner
    if dtype.kind in "iu" and isinstance(item, n.Int | n.Choice | n.Flags):
        number, limits = storage_of(item), np.iinfo(dtype)
        return bool(limits.min <= number.lo and number.hi <= limits.max)
    if dtype == np.float32 and isinstance(item, n.Stepped | n.Angle):
        ends = item.number.lo, item.number.hi
        if max(map(abs, ends)) > _MOST_FLOAT32_STEPS:
            return False
        if isinstance(item, n.Angle) or item.clamp:
            return True
        first, last = (float(np.float32(k * item.numerator / item.denominator)) for k in ends)
        return item.lo <= first and last <= item.hi
    return bool(dtype.kind == own.kind == "f" and own.itemsize <= dtype.itemsize <= 8)
