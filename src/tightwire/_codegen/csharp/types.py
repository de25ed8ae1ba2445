"""The C# type of each node.

A type follows from a node's limits and never from its storage, so that a class is the same in
every format and version, and in the packed form of a snapshot.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, assert_never

from tightwire._codegen import model, siblings
from tightwire._codegen.csharp.naming import Names
from tightwire._declare.errors import SchemaError
from tightwire._schema import measure
from tightwire._schema import nodes as n

# Each of C#'s integer types, its name in .NET, and its range.
INTEGERS = {
    "byte": ("Byte", 0, 2**8 - 1),
    "sbyte": ("SByte", -(2**7), 2**7 - 1),
    "ushort": ("UInt16", 0, 2**16 - 1),
    "short": ("Int16", -(2**15), 2**15 - 1),
    "uint": ("UInt32", 0, 2**32 - 1),
    "int": ("Int32", -(2**31), 2**31 - 1),
    "long": ("Int64", -(2**63), 2**63 - 1),
    "ulong": ("UInt64", 0, 2**64 - 1),
}


@dataclass(frozen=True)
class Type:
    name: str
    is_struct: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def is_nullable(self) -> bool:
        return self.name.endswith("?")

    def or_null(self) -> "Type":
        return self if self.is_nullable else Type(f"{self.name}?", self.is_struct)


OBJECT = Type("object?")


def is_class(node: n.Node) -> bool:
    return isinstance(node, n.Record) and node.kind != "tuple"


def within_field(node: n.Node) -> list[n.Node]:
    """The nodes that make up a type, short of the fields of any class."""
    return measure.walk(node, lambda each: not is_class(each))


def integer_holding(lo: int, hi: int) -> str | None:
    roomy = ("int", "long", "ulong")
    return next(
        (each for each in roomy if INTEGERS[each][1] <= lo <= hi <= INTEGERS[each][2]), None
    )


def never_null(kind: Type) -> Type:
    """For where null is not allowed or means something else: a tuple of one can hold it."""
    return _tuple([kind]) if kind.is_nullable else kind


class Types:
    """`roots` are all the trees that will be generated."""

    def __init__(self, module: model.Module, names: Names, roots: Iterable[n.Node]) -> None:
        self._module, self._names = module, names
        # The interface that stands for each union, by its members.
        self.unions: dict[frozenset[type], str] = {}
        # The record that stands where a type holds itself with no class between, and its contents.
        self.boxes: dict[str, n.Node] = {}
        self._box_names: dict[str, str] = {}
        self._newest: dict[n.Node, n.Union] = {}
        self._numbers = {
            cls: [member.number for member in enum.members] for cls, enum in module.enums.items()
        }
        for codec in module.codecs:
            union = codec.schema.node
            if isinstance(union, n.Union) and _members(union) not in self.unions:
                name = f"I{names.exports[codec.name]}"
                self.unions[_members(union)] = names.claim(name, codec.name)
        fields = [member.node for record in module.records.values() for member in record.members]
        for node in (node for root in [*fields, *roots] for node in measure.walk(root)):
            self._learn(node)
        for record in module.records.values():
            for member in record.members:
                self._name_boxes(record.cls, member)

    def of(self, node: n.Node, outline: bool = False) -> Type:
        """With `outline`, the places where a type holds itself are left blank."""
        match node:
            case n.Int():
                node = node.stored or node
                exact = (name for name, each in INTEGERS.items() if each[1:] == (node.lo, node.hi))
                name = None if node.clamp else next(exact, None)
                return Type(name or str(integer_holding(node.lo, node.hi)), True)
            case n.Bool():
                return Type("bool", True)
            case n.Float():
                return Type("float" if node.bits <= 32 else "double", True)
            case n.Stepped() | n.Angle():
                return Type("double", True)
            case n.Rotation():
                return Type("(double X, double Y, double Z, double W)", True)
            case n.Choice():
                return (
                    Type(self._names.classes[node.cls], True) if node.cls else _literal(node.values)
                )
            case n.Flags():
                return Type(self._names.classes[node.cls], True)
            case n.Text() | n.AlphabetText():
                return Type("string")
            case n.Bytes():
                return Type("byte[]")
            case n.Sequence():
                item = self.of(node.item, outline)
                return Type(f"{item}[]" if node.cls is tuple else f"List<{item}>")
            case n.Mapping():
                key, value = self.of(node.key, outline), self.of(node.value, outline)
                return Type(f"Dictionary<{never_null(key)}, {value}>")
            case n.Dynamic():
                return OBJECT
            case n.Record() if is_class(node):
                return Type(self._names.classes[node.cls])
            case n.Record():
                return _tuple([self.of(field.node, outline) for field in node.fields])
            case n.Optional():
                present = self.of(node.inner, outline)
                return (never_null(present) if self.has_two_nulls(node) else present).or_null()
            case n.Union():
                return Type(self._interface(self._newest.get(node, node)))
            case n.Ref() if self.is_boxed(node):
                return Type("" if outline else self._box_names[self.of(node.target, True).name])
            case n.Ref():
                return self.of(node.target, outline)
            case n.Converted() | n.Sized() | n.Aligned() | n.Reordered():
                return self.of(node.inner, outline)
            case n.Checked() | n.Checksum() | n.Custom():
                raise AssertionError("a module holds only what can be generated")
            case _:
                assert_never(node)

    def has_two_nulls(self, node: n.Optional) -> bool:
        """Whether a value that is there can be null as well, because a `Via` makes it so."""
        is_via = isinstance(siblings.value_node(node.inner), n.Converted)
        return is_via and self.of(node.inner, outline=True).is_nullable

    def is_boxed(self, ref: n.Ref) -> bool:
        return ref in within_field(ref.target)

    def underlying(self, cls: type) -> str:
        """The integer type of an enum, with room for the numbers that stand for no member."""
        numbers = self._numbers[cls] or [0]
        if name := integer_holding(min(numbers), max(numbers)):
            return name
        reason = f"no C# enum holds all of {min(numbers)}..{max(numbers)}, as its fields need"
        raise SchemaError(reason, cls.__name__)

    def _learn(self, node: n.Node) -> None:
        if isinstance(node, n.Choice) and node.cls and node.open:
            self._numbers[node.cls] += node.number.lo, node.number.hi
        if isinstance(node, n.Record) and is_class(node):
            # In an older version a union lacks members, but the field's type is still the same.
            for field, member in zip(
                node.fields, self._module.records[node.cls].members, strict=True
            ):
                self._newest.update(zip(_unions(field.node), _unions(member.node), strict=False))

    def _name_boxes(self, cls: type, member: model.Member) -> None:
        name = f"{self._names.classes[cls]}{self._names.members[cls][member.name]}"
        for node in within_field(member.node):
            if isinstance(node, n.Ref) and self.is_boxed(node):
                outline = self.of(node.target, True).name
                if outline not in self._box_names:
                    name = self._names.claim(f"{name}Item", f"{cls.__name__}.{member.name}")
                    self._box_names[outline], self.boxes[name] = name, node.target

    def _interface(self, union: n.Union) -> str:
        if _members(union) not in self.unions:
            names = sorted(self._names.classes[cls] for cls in _members(union))
            name = self._names.claim("I" + "Or".join(names), " | ".join(names))
            self.unions[_members(union)] = name
        return self.unions[_members(union)]


def _members(union: n.Union) -> frozenset[type]:
    return frozenset(variant.cls for variant in union.variants)


def _unions(node: n.Node) -> list[n.Union]:
    return [each for each in within_field(node) if isinstance(each, n.Union)]


def _tuple(items: list[Type]) -> Type:
    listed = ", ".join(map(str, items))
    if len(items) > 1:
        return Type(f"({listed})", True)
    return Type(f"System.ValueTuple<{listed}>" if items else "System.ValueTuple", True)


def _literal(values: tuple[Any, ...]) -> Type:
    present = [value for value in values if value is not None]
    kinds = {type(value) for value in present}
    if kinds == {int} and (name := integer_holding(min(present), max(present))):
        found = Type(name, True)
    elif len(kinds) == 1:
        plain = {bool: Type("bool", True), str: Type("string"), bytes: Type("byte[]")}
        found = plain.get(kinds.pop(), Type("object"))
    else:
        found = Type("object")
    return found if len(present) == len(values) else found.or_null()
