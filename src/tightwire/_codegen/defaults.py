"""Turns a field's default into a constant that another language can spell."""

import operator
from typing import Any, assert_never

from tightwire import _core
from tightwire._codegen.factories import is_constant
from tightwire._codegen.model import Default, Instance
from tightwire._schema import nodes as n
from tightwire._schema.declaration import declaration_of


def default_of(cls: type, field: n.Field) -> Default | None:
    """None if it has no default, one that may vary, or one that does not fit the field's type."""
    declaration = declaration_of(cls)
    assert declaration is not None
    # A magic number's implied default is added to the declaration after its first resolution.
    options = next(each.options for each in declaration.fields if each.name == field.name)
    make = options.make_default
    if make is None or (options.factory and not is_constant(options.factory)):
        return None
    try:
        first, second = lower(field.node, make()), lower(field.node, make())
    except Exception:  # It may run the user's functions, which can raise anything.
        return None
    return Default(first) if repr(first) == repr(second) else None


def lower(node: n.Node, value: Any) -> Any:
    """`value` in the form that `Default` describes. Raises if it is not of the node's type."""
    match node:
        case n.Int():
            _require(node.lo <= operator.index(value) <= node.hi or node.clamp)
            return max(node.lo, min(node.hi, int(value)))
        case n.Bool():
            _require(value in (False, True))
            return bool(value)
        case n.Float() | n.Stepped() | n.Angle():
            _require(not isinstance(value, str | bytes))
            return float(value)
        case n.Rotation():
            _require(len(value) == 4)
            return [float(part) for part in value]
        case n.Choice():
            equal = [each for each in node.values if each == value]
            same = [each for each in equal if type(each) is type(value)] or equal
            return lower(node.number, value) if node.open and not same else same[0]
        case n.Flags():
            bits = value.value if isinstance(value, node.cls) else operator.index(value)
            _require(bits & ~node.mask == 0)
            return bits
        case n.Text() | n.AlphabetText():
            return str.__str__(value)
        case n.Bytes():
            return bytes(memoryview(value))
        case n.Sequence():
            _require(not isinstance(value, str | bytes | set | frozenset))
            return [lower(node.item, item) for item in value]
        case n.Mapping():
            return [(lower(node.key, key), lower(node.value, each)) for key, each in value.items()]
        case n.Dynamic():
            return _core.loads(_core.dumps(value))
        case n.Record():
            items = value if node.cls is tuple else [getattr(value, f.name) for f in node.fields]
            pairs = zip(node.fields, items, strict=True)
            return Instance(node.cls, tuple(lower(field.node, item) for field, item in pairs))
        case n.Optional():
            inner = None if value is None else lower(node.inner, value)
            _require(value is None or inner is not None)  # A Via can make None of a value.
            return inner
        case n.Union():
            return lower(next(v.node for v in node.variants if v.cls is type(value)), value)
        case n.Ref():
            return lower(node.target, value)
        case n.Converted():
            return lower(node.inner, node.to_wire(value))
        case n.Checked() | n.Sized() | n.Aligned() | n.Reordered():
            return lower(node.inner, value)
        case n.Checksum() | n.Custom():
            raise TypeError("it has no form in another language")
        case _:
            assert_never(node)


def _require(fits: bool) -> None:
    if not fits:
        raise ValueError("the value does not fit its type")
