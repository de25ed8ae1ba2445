"""C# expressions for values in the form that `model.Default` describes."""

import enum
import struct
from collections.abc import Container
from contextlib import suppress
from typing import Any, assert_never

from tightwire._codegen import model
from tightwire._codegen.csharp import syntax
from tightwire._codegen.csharp.naming import Names
from tightwire._codegen.csharp.syntax import Call, call, initializer
from tightwire._codegen.csharp.types import INTEGERS, Types, is_class
from tightwire._schema import nodes as n


class Constants:
    """An enum whose name is `hidden` by a member of the class around is spelled in full."""

    def __init__(self, names: Names, types: Types, hidden: Container[str] = ()) -> None:
        self._names, self._types, self._hidden = names, types, hidden

    def of(self, node: n.Node, value: Any) -> Call | str:
        match node:
            case n.Int():
                return str(value)
            case n.Bool() | n.Text() | n.AlphabetText() | n.Bytes() | n.Dynamic():
                return _dynamic(value)
            case n.Float() if node.bits <= 32:
                return _single(_rounded_once(value) if node.bits == 16 else value)
            case n.Float() | n.Stepped() | n.Angle():
                return syntax.real(value)
            case n.Rotation():
                return call("", *map(syntax.real, value))
            case n.Choice() if node.cls is None:
                is_whole = self._types.of(node).name.removesuffix("?") in INTEGERS
                return str(value) if is_whole and value is not None else _dynamic(value)
            case n.Choice() | n.Flags():
                assert node.cls is not None
                return self.member(node.cls, value)
            case n.Sequence():
                items = (self.of(node.item, item) for item in value)
                return initializer(f"new {self._types.of(node)}", items)
            case n.Mapping():
                entries = (self._entry(node, key, each) for key, each in value)
                return initializer("new()", entries)
            case n.Record():
                return self._record(node, value)
            case n.Optional():
                if value is not None and self._types.has_two_nulls(node):
                    return self._never_null(node.inner, value)
                return "null" if value is None else self.of(node.inner, value)
            case n.Union():
                return self.of(next(v.node for v in node.variants if v.cls is value.cls), value)
            case n.Ref() if self._types.is_boxed(node):
                return call(f"new {self._types.of(node)}", self.of(node.target, value))
            case n.Ref():
                return self.of(node.target, value)
            case n.Converted() | n.Sized() | n.Aligned() | n.Reordered():
                return self.of(node.inner, value)
            case n.Checked() | n.Checksum() | n.Custom():
                raise AssertionError("a module holds only what can be generated")
            case _:
                assert_never(node)

    def member(self, cls: type[enum.Enum], value: enum.Enum | int) -> str:
        """A member, or the number of a flag or of an open enum."""
        name, members = self._names.classes[cls], self._names.members[cls]
        if name in self._hidden:
            name = f"global::{self._names.namespace}.{name}"
        if isinstance(value, enum.Enum):
            return f"{name}.{members[value.name]}"
        exact = [key for key, each in cls.__members__.items() if each.value == value]
        parts = [each for each in cls if issubclass(cls, enum.Flag) and each.value & value]
        if exact or (parts and sum(each.value for each in parts) == value):
            keys = exact[:1] or [each.name for each in parts]
            return " | ".join(f"{name}.{members[key]}" for key in keys)
        return f"({name})({value})"

    def _entry(self, node: n.Mapping, key: Any, value: Any) -> Call:
        return _pair(self._never_null(node.key, key), self.of(node.value, value))

    def _never_null(self, node: n.Node, value: Any) -> Call | str:
        spelled = self.of(node, value)
        return call("new", spelled) if self._types.of(node).is_nullable else spelled

    def _record(self, node: n.Record, value: model.Instance) -> Call:
        pairs = list(zip(node.fields, value.values, strict=True))
        if not is_class(node):
            head = "" if len(pairs) > 1 else f"new {self._types.of(node)}"
            return call(head, *(self.of(field.node, each) for field, each in pairs))
        members = self._names.members[node.cls]
        assignments = (f"{members[f.name]} = {self.of(f.node, each)}" for f, each in pairs)
        return initializer(f"new {self._types.of(node)}", assignments)


def _pair(key: Call | str, value: Call | str) -> Call:
    return Call("", (key, value), brackets=("{ ", " }"))


def _rounded_once(value: float) -> float:
    """The value, unless as a float it would land on a tie and so become another half."""
    with suppress(OverflowError):
        half = struct.pack("<e", value)
        (exact,) = struct.unpack("<e", half)
        with suppress(OverflowError):
            if struct.pack("<e", *struct.unpack("<f", struct.pack("<f", value))) == half:
                return value
        return float(exact)
    return value


def _single(value: float) -> str:
    """The shortest spelling of the float that Python narrows the value to."""
    try:
        narrowed = struct.pack("<f", value)
    except OverflowError:
        return syntax.real(value * float("inf"), single=True)
    (exact,) = struct.unpack("<f", narrowed)
    spellings = (float(f"{exact:.{digits}g}") for digits in range(1, 9))
    fitting = (each for each in spellings if abs(each) < 3.4e38)
    return syntax.real(next((x for x in fitting if struct.pack("<f", x) == narrowed), exact), True)


def _dynamic(value: Any) -> Call | str:
    """A value of an `Any`, with the type that decoding gives it."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case int() if -(2**63) <= value < 2**63:
            return f"{value}L"
        case int():
            digits = _dynamic(value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True))
            return call("new System.Numerics.BigInteger", digits)
        case float():
            return syntax.real(value)
        case str():
            return syntax.string(value)
        case bytes():
            return initializer("new byte[]", (f"0x{byte:02x}" for byte in value))
        case dict():
            keys = ("global::System.DBNull.Value" if k is None else _dynamic(k) for k in value)
            entries = map(_pair, keys, map(_dynamic, value.values()))
            return initializer("new Dictionary<object, object?>", entries)
    head = "new object?[]" if isinstance(value, tuple) else "new List<object?>"
    return initializer(head, map(_dynamic, value))
