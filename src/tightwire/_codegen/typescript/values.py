"""The names, types and constants that users of the generated module see."""

import enum
from typing import Any, assert_never

from tightwire._codegen import model, names
from tightwire._codegen.shapes import Shapes
from tightwire._codegen.typescript import syntax
from tightwire._schema import nodes as n

_KEYWORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval
    export extends false finally for function if implements import in instanceof interface let new
    null package private protected public return static super switch this throw true try typeof var
    void while with yield any as bigint boolean infer keyof never number object readonly string
    symbol unique unknown"""
# What the generated code itself needs to be able to say.
_IN_USE = "Infinity NaN undefined globalThis exports require tw w r value fields"
# `|` and `&` on a number give a signed 32-bit result.
_MOST_FLAGS_IN_A_NUMBER = 2**31 - 1


def is_boxed(node: n.Optional) -> bool:
    """Whether a `Via` gives it a value that is None on the wire, and yet is there."""
    inner, converted = node.inner, False
    while isinstance(inner, n.Converted | n.Aligned):
        inner, converted = inner.inner, converted or isinstance(inner, n.Converted)
    has_none = isinstance(inner, n.Choice) and None in inner.values
    return converted and (has_none or isinstance(inner, n.Optional | n.Dynamic))


class Values:
    def __init__(self, module: model.Module) -> None:
        self.module = module
        self.shapes = Shapes()
        self.scope = names.Namespace("TypeScript", f"{_KEYWORDS} {_IN_USE}".split())
        # The declarations of the types that hold themselves with no message in between.
        self.aliases: list[str] = []
        self._alias_names: dict[n.Node, str] = {}
        self.fields: dict[type, list[str]] = {}
        classes: list[model.EnumType | model.RecordType]
        classes = [*module.enums.values(), *module.records.values()]
        for each in classes:
            self.scope.claim(each.name, f"{each.cls.__module__}.{each.cls.__qualname__}")
        for cls, record in module.records.items():
            own = names.Namespace("TypeScript")
            self.fields[cls] = [
                own.claim(names.camel_case(member.name), f"{cls.__name__}.{member.name}")
                for member in record.members
            ]

    def builtin(self, name: str) -> str:
        """A global, even where the module has a message called `Map`."""
        return f"globalThis.{name}" if name in self.scope else name

    def is_big(self, node: n.Int | n.Flags) -> bool:
        if isinstance(node, n.Flags):
            return node.mask > _MOST_FLAGS_IN_A_NUMBER
        stored = node.stored or node
        return syntax.is_big(stored.lo, stored.hi)

    def enum_constants(self, declared: model.EnumType) -> list[str]:
        """Its own values if they are all text, or else the numbers on the wire."""
        numbers = [member.number for member in declared.members]
        if all(type(member.value) is str for member in declared.members):
            return [syntax.string(member.value) for member in declared.members]
        if issubclass(declared.cls, enum.Flag):
            big = max(numbers) > _MOST_FLAGS_IN_A_NUMBER
        else:
            big = syntax.is_big(*numbers)
        return [syntax.integer(number, big=big) for number in numbers]

    def type_of(self, node: n.Node) -> str:
        return " | ".join(dict.fromkeys(self._alternatives(node)))

    def _alternatives(self, node: n.Node) -> list[str]:
        match node:
            case n.Int():
                return ["bigint" if self.is_big(node) else "number"]
            case n.Bool():
                return ["boolean"]
            case n.Float() | n.Stepped() | n.Angle():
                return ["number"]
            case n.Rotation():
                return ["tw.Quaternion"]
            case n.Choice():
                return self._choices(node) + (self._alternatives(node.number) if node.open else [])
            case n.Flags():
                return [self.module.enums[node.cls].name]
            case n.Text() | n.AlphabetText():
                return ["string"]
            case n.Bytes():
                return [self.builtin("Uint8Array")]
            case n.Sequence():
                item = self.type_of(node.item)
                return [f"({item})[]" if " " in item else f"{item}[]"]
            case n.Mapping():
                key, value = self.type_of(node.key), self.type_of(node.value)
                return [f"{self.builtin('Map')}<{key}, {value}>"]
            case n.Dynamic():
                return ["tw.Value"]
            case n.Record() if node.kind == "tuple":
                return [f"[{', '.join(self.type_of(field.node) for field in node.fields)}]"]
            case n.Record():
                return [self.module.records[node.cls].name]
            case n.Optional() if is_boxed(node):
                return [f"{{ value: {self.type_of(node.inner)} }}", "null"]
            case n.Optional():
                return [*self._alternatives(node.inner), "null"]
            case n.Union():
                return [self.module.records[variant.cls].name for variant in node.variants]
            case n.Ref():
                return [self._recursive_type(self.shapes.first(node))]
            case n.Converted() | n.Sized() | n.Aligned() | n.Reordered():
                return self._alternatives(node.inner)
            case n.Checked() | n.Checksum() | n.Custom():
                raise AssertionError("the module was not checked")
            case _:
                assert_never(node)

    def _choices(self, node: n.Choice) -> list[str]:
        if node.cls is None:
            return [
                self.builtin("Uint8Array") if type(each) is bytes else self.constant(node, each)
                for each in node.values
            ]
        if len(node.values) == len(node.cls):
            return [self.module.enums[node.cls].name]
        return [f"typeof {self.constant(node, each)}" for each in node.values]

    def _recursive_type(self, node: n.Node) -> str:
        if isinstance(node, n.Record) and node.kind != "tuple":
            return self.type_of(node)
        if node not in self._alias_names:
            name = self._alias_names[node] = self.scope.fresh("Nested")
            self.aliases.append(f"type {name} = {self.type_of(node)};")
        return self._alias_names[node]

    def constant(self, node: n.Node, value: Any) -> str:
        """An expression for a value in the form that `model.Default` describes."""
        match node:
            case n.Int():
                return syntax.integer(value, big=self.is_big(node))
            case n.Bool() | n.Float() | n.Stepped() | n.Angle():
                return self._plain(value)
            case n.Text() | n.AlphabetText() | n.Bytes() | n.Rotation() | n.Dynamic():
                return self._plain(value)
            case n.Choice():
                return self._choice(node, value)
            case n.Flags():
                return self._flags(node, value)
            case n.Sequence():
                return syntax.array(self.constant(node.item, item) for item in value)
            case n.Mapping():
                pairs = [
                    (self.constant(node.key, k), self.constant(node.value, v)) for k, v in value
                ]
                return self._map(f"<{self.type_of(node.key)}, {self.type_of(node.value)}>", pairs)
            case n.Record():
                return self._instance(node, value)
            case n.Optional() if value is None:
                return "null"
            case n.Optional():
                inner = self.constant(node.inner, value)
                return f"{{ value: {inner} }}" if is_boxed(node) else inner
            case n.Union():
                return self.constant(
                    next(v.node for v in node.variants if v.cls is value.cls), value
                )
            case n.Ref():
                return self.constant(node.target, value)
            case n.Converted() | n.Sized() | n.Aligned() | n.Reordered():
                return self.constant(node.inner, value)
            case n.Checked() | n.Checksum() | n.Custom():
                raise AssertionError("the module was not checked")
            case _:
                assert_never(node)

    def object_of(self, cls: type, values: list[str]) -> str:
        """A message, with its properties always in one order so that the JIT sees one shape."""
        record = self.module.records[cls]
        tag = [f"$type: {syntax.string(record.name)}"] if record.has_id else []
        pairs = zip(self.fields[cls], values, strict=True)
        return syntax.properties(tag + [f"{name}: {value}" for name, value in pairs])

    def _instance(self, node: n.Record, instance: model.Instance) -> str:
        parts = node.fields if node.kind == "tuple" else self.module.records[node.cls].members
        pairs = zip([part.node for part in parts], instance.values, strict=True)
        values = [self.constant(*pair) for pair in pairs]
        return syntax.array(values) if node.kind == "tuple" else self.object_of(node.cls, values)

    def _choice(self, node: n.Choice, value: Any) -> str:
        if isinstance(value, enum.Enum):
            return self._member(type(value), value.name)
        if node.open:
            return self.constant(node.number, value)
        if type(value) is int:
            big = syntax.is_big(*(each for each in node.values if type(each) is int))
            return syntax.integer(value, big=big)
        return self._plain(value)

    def _flags(self, node: n.Flags, bits: int) -> str:
        members = self.module.enums[node.cls].members
        used = {m.number: m.name for m in members if m.number & bits and m.number.bit_count() == 1}
        if not bits or sum(used) != bits:
            return syntax.integer(bits, big=self.is_big(node))
        return " | ".join(self._member(node.cls, name) for name in used.values())

    def _member(self, cls: type, name: str) -> str:
        holder = self.module.enums[cls].name
        return f"{holder}.{name}" if name.isidentifier() else f"{holder}[{syntax.string(name)}]"

    def _plain(self, value: Any) -> str:
        """A value as an `Any` field has it."""
        match value:
            case None | bool():
                return {None: "null", False: "false", True: "true"}[value]
            case int():
                return syntax.integer(value, big=True)
            case float():
                return syntax.real(value)
            case str():
                return syntax.string(value)
            case bytes():
                return f"new {self.builtin('Uint8Array')}({syntax.array(map(str, value))})"
            case dict():
                pairs = [(self._plain(key), self._plain(each)) for key, each in value.items()]
                return self._map("<tw.Value, tw.Value>", pairs)
        items = syntax.array(map(self._plain, value))
        return f"{self.builtin('Object')}.freeze({items})" if type(value) is tuple else items

    def _map(self, types: str, pairs: list[tuple[str, str]]) -> str:
        entries = syntax.array(map(syntax.array, pairs)) if pairs else ""
        return f"new {self.builtin('Map')}{types}({entries})"
