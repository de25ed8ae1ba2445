"""The internal class that puts the runtime's codecs together for a module's types."""

from collections import deque
from dataclasses import dataclass, replace
from typing import assert_never

from tightwire._codegen.csharp import conditions, storage, syntax
from tightwire._codegen.csharp.constants import Constants
from tightwire._codegen.csharp.naming import Names
from tightwire._codegen.csharp.storage import length, number, strictness
from tightwire._codegen.csharp.syntax import Call, block, call, real, string
from tightwire._codegen.csharp.types import INTEGERS, Type, Types, is_class, never_null
from tightwire._codegen.shapes import Shapes
from tightwire._declare.errors import show
from tightwire._schema import measure
from tightwire._schema import nodes as n

# What is left of a line inside the namespace and the class.
_ROOM = syntax.WIDTH - 2 * len(syntax.INDENT)


@dataclass(frozen=True)
class Made:
    """An expression, and its class: a field of a sealed class is called directly."""

    cls: str
    expression: Call | str


def new(cls: str, *arguments: Call | str | int, **named: Call | str | int | None) -> Made:
    return Made(f"Tw::{cls}", call(f"new Tw::{cls}", *arguments, **named))


class Codecs:
    def __init__(self, names: Names, types: Types, roots: list[n.Node]) -> None:
        self._names, self._types = names, types
        self._constants = Constants(names, types)
        self._conditions = conditions.Conditions(
            names, types, lambda value: self.declare("expected", Made("object", value))
        )
        self._shapes = Shapes()
        self._least = {node: b for root in roots for node, b in measure.least_bits(root).items()}
        keys = [node.key for node in self._least if isinstance(node, n.Mapping)]
        inside_keys = (node for key in keys for node in measure.walk(key))
        self._keys = {
            self._shapes.first(node) for node in inside_keys if isinstance(node, n.Record)
        }
        self._records: dict[tuple[n.Node, str], Made] = {}
        self._unwritten: deque[tuple[n.Record, Made]] = deque()
        self._boxes: dict[n.Node, str] = {}
        self._statics: dict[str, str] = {}
        self._groups: list[list[str]] = []

    def declare(self, name: str, made: Made) -> str:
        """Adds a field for the public types to use, and returns its full name."""
        if str(made.expression) not in self._statics:
            name = self._statics[str(made.expression)] = self._fresh(name)
            self._groups.append(_static("internal", name, made))
        return f"{self._names.codecs}.{self._statics[str(made.expression)]}"

    def schema(self, name: str, schema: n.Schema) -> str:
        made = new(
            f"Schema<{self._types.of(schema.node)}>",
            string(schema.name),
            self.expression(schema.node),
            msbFirst=schema.msb_first,
            strict=strictness(schema.strict),
        )
        return self.declare(f"{name}_schema", made)

    def lines(self) -> list[str]:
        records = []
        while self._unwritten:
            records += self._record_class(*self._unwritten.popleft())
        # Fields are set in order. A record's codec needs nothing until it runs, so these come
        # first, and any type can then hold any other.
        first = [
            f"private static readonly {m.cls} {m.expression} = new();"
            for m in self._records.values()
        ]
        return block(f"internal static class {self._names.codecs}", first, *self._groups, *records)

    def _fresh(self, name: str) -> str:
        name = syntax.lower_camel(name)
        taken = name in syntax.KEYWORDS or name in ("r", "w", "value", "number", "id", "data")
        return self._names.fresh(f"{name}Codec" if taken else name)

    def expression(self, node: n.Node) -> Call | str:
        return self._of(node).expression

    def _of(self, node: n.Node) -> Made:
        kind = self._types.of(node)
        match node:
            case n.Int():
                head = f"Tw::Ints.{INTEGERS[kind.name][0]}"
                return Made(f"Tw::IntCodec<{kind}>", call(head, number(node), clamp=node.clamp))
            case n.Bool():
                return new("BoolCodec", number(node.number))
            case n.Float():
                bounds = node.bounds and call("", *map(real, node.bounds))
                order = {"bigEndian": node.big_endian, "lowWordFirst": node.low_word_first}
                made = new("FloatCodec", node.bits, **order, bounds=bounds, clamp=node.clamp)
                return made if node.bits > 32 else new("SingleCodec", made.expression)
            case n.Stepped():
                step, limits = (node.numerator, node.denominator), map(real, (node.lo, node.hi))
                spelled = (each if each < 2**53 else real(each) for each in step)
                return new("SteppedCodec", number(node.number), *spelled, *limits, clamp=node.clamp)
            case n.Angle():
                return new(
                    "AngleCodec", number(node.number), real(node.numerator), node.denominator
                )
            case n.Rotation():
                return new("RotationCodec", number(node.part))
            case n.Choice() if node.cls is None:
                values = (self._constants.of(node, value) for value in node.values)
                choices = (call("", *pair) for pair in zip(node.numbers, values, strict=True))
                return new(f"LiteralCodec<{kind}>", number(node.number), *choices)
            case n.Choice() | n.Flags():
                return self._enum(node)
            case n.Text():
                return new(
                    "TextCodec",
                    length(node.length),
                    self._encoding(node.encoding),
                    countedBytes=node.counted_bytes if node.counted_bytes > 1 else None,
                    strict=strictness(node.strict),
                    plain=node.plain,
                )
            case n.AlphabetText():
                alphabet = number(node.index), string(node.characters)
                return new("AlphabetCodec", length(node.length), *alphabet)
            case n.Bytes():
                return new("BytesCodec", length(node.length))
            case n.Sequence():
                cls = (
                    f"{'Array' if node.cls is tuple else 'List'}Codec<{self._types.of(node.item)}>"
                )
                return new(
                    cls, length(node.length), self.expression(node.item), self._item_bits(node)
                )
            case n.Mapping():
                return self._dictionary(node)
            case n.Dynamic():
                return new("DynamicCodec", strict=strictness(node.strict))
            case n.Record():
                return self._record(node)
            case n.Optional():
                return self._optional(node)
            case n.Union():
                made = new(f"UnionCodec<{kind}>", number(node.number))
                return chained(
                    made, [call(".With", v.id, self.expression(v.node)) for v in node.variants]
                )
            case n.Ref():
                return self._box(node) if self._types.is_boxed(node) else self._of(node.target)
            case n.Converted():
                return self._of(node.inner)
            case n.Sized():
                parts = number(node.number), self.expression(node.inner)
                return new(f"SizedCodec<{kind}>", *parts, strict=strictness(node.strict))
            case n.Aligned():
                inner = self.expression(node.inner)
                return new(f"AlignedCodec<{kind}>", inner, strict=strictness(node.strict))
            case n.Reordered():
                msb_first = str(node.msb_first).lower()
                return new(
                    f"ReorderedCodec<{kind}>", self.expression(node.inner), msbFirst=msb_first
                )
            case n.Checked() | n.Checksum() | n.Custom():
                raise AssertionError("a module holds only what can be generated")
            case _:
                assert_never(node)

    def _item_bits(self, node: n.Node) -> int:
        bits = sum(self._least[child] for child in measure.children(node))
        return int(min(bits, storage.MOST_COUNTED))

    def _encoding(self, name: str) -> Call | str:
        spelled = storage.encoding(name)
        if isinstance(spelled, str):
            return spelled
        return self.declare(f"{name}_text", Made("Tw::TextEncoding", spelled)).partition(".")[2]

    def _enum(self, node: n.Choice | n.Flags) -> Made:
        assert node.cls is not None
        kind = self._types.of(node)
        cast = "unchecked({})" if self._types.underlying(node.cls) == "ulong" else "{}"
        casts = (
            f"value => {cast.format('(long)value')}",
            f"number => {cast.format(f'({kind})number')}",
        )
        if isinstance(node, n.Flags):
            labels = [(member.value, name) for name, member in node.cls.__members__.items()]
        else:
            labels = [(member, show(member)) for member in node.values]
        pairs = (
            call("", self._constants.member(node.cls, m), string(label)) for m, label in labels
        )
        return new(
            f"{'Flags' if isinstance(node, n.Flags) else 'Enum'}Codec<{kind}>",
            string(node.cls.__name__),
            number(node.number),
            *casts,
            syntax.initializer(f"new ({kind}, string)[]", pairs),
            isOpen=isinstance(node, n.Choice) and node.open,
        )

    def _never_null(self, node: n.Node) -> tuple[Type, Call | str]:
        kind, codec = self._types.of(node), self.expression(node)
        return never_null(kind), call("Tw::Singleton.Of", codec) if kind.is_nullable else codec

    def _dictionary(self, node: n.Mapping) -> Made:
        key, keys = self._never_null(node.key)
        cls = f"DictionaryCodec<{key}, {self._types.of(node.value)}>"
        return new(
            cls, length(node.length), keys, self.expression(node.value), self._item_bits(node)
        )

    def _optional(self, node: n.Optional) -> Made:
        kind, present = self._types.of(node), self._types.of(node.inner)
        if self._types.has_two_nulls(node):
            present, inner = self._never_null(node.inner)
        else:
            inner = self.expression(node.inner)
        if present.is_struct and not present.is_nullable:
            inner = new(f"NullableCodec<{present}>", inner).expression
        match node.presence:
            case n.Bool():
                return new(f"OptionalCodec<{kind}>", self.expression(node.presence), inner)
            case n.Condition():
                condition = string(conditions.describe(node.presence))
                return new(f"ConditionalCodec<{kind}>", condition, inner)
            case n.ToEnd():
                return new(f"TrailingCodec<{kind}>", inner)
            case _:
                assert_never(node.presence)

    def _box(self, ref: n.Ref) -> Made:
        box, target = self._types.of(ref), ref.target
        if target not in self._boxes:
            name = self._boxes[target] = self._fresh(f"{box}Value")
            self._groups.append(_static("private", name, self._of(target)))
        contents = f"box => Tw::Codec<{box}>.Present(box).Value"
        conversions = f"() => {self._boxes[target]}", contents, "value => new(value)"
        return new(f"ConvertedCodec<{box}, {self._types.of(target)}>", *conversions)

    def _record(self, node: n.Record) -> Made:
        key = self._shapes.first(node), self._types.of(node).name
        if key not in self._records:
            name = self._names.classes[node.cls] if is_class(node) else "Tuple"
            self._records[key] = Made(self._names.fresh(f"{name}Codec"), self._fresh(name))
            self._unwritten.append((node, self._records[key]))
        return self._records[key]

    def _record_class(self, node: n.Record, made: Made) -> list[list[str]]:
        kind = self._types.of(node)
        fields = [field for field in node.fields if field.on_wire]
        statics, writes, reads, parts, apart = [], [], [], [], []
        for index, field in enumerate(fields):
            members = self._names.members[node.cls] if is_class(node) else {}
            member = members.get(field.name, f"Item{index + 1}")
            inner = self._of(field.node)
            codec = inner.expression
            if not isinstance(codec, str):
                codec = self._names.fresh(f"{made.expression}{member}")
                statics += _static("private", codec, inner)
            for assignment in self._conditions.before(node, field):
                writes.append(f"w.{assignment}")
                reads.append(f"if (!r.IsDry) r.{assignment}")
            writes.append(f"w.Field({codec}, value.{member});")
            reads.append(f"value.{member} = r.Field({codec});")
            parts.append(f"Tw::KeyPart.Of({codec}, value.{member})")
            apart.append(f"{codec}.KeepsKeysApart")
        labels = [node.cls.__name__ if is_class(node) else "", *(field.name for field in fields)]
        base = call("base", *map(string, labels))
        override = "private protected override"
        room = _ROOM - len(syntax.INDENT)
        key_parts = syntax.wrapped(
            f"{override} Tw::KeyPart[] KeyParts({kind} value) => ",
            syntax.initializer("new Tw::KeyPart[]", parts),
            ";",
            room,
        )
        is_key = self._shapes.first(node) in self._keys
        # A record may have been changed since it became a key. A tuple cannot have been.
        keeps_apart = f"internal override bool KeepsKeysApart => {' && '.join(apart) or 'true'};"
        return [
            statics,
            block(
                f"private sealed class {made.cls} : Tw::RecordCodec<{kind}>",
                syntax.wrapped(f"public {made.cls}() : ", base, " { }", room),
                block(f"{override} void WriteFields(ref Tw::Writer w, {kind} value)", writes),
                block(
                    f"{override} {kind} ReadFields(ref Tw::Reader r)",
                    [
                        f"{kind} value = {'new()' if is_class(node) else 'default'};",
                        *reads,
                        "return value;",
                    ],
                ),
                key_parts if is_key else [],
                [keeps_apart] if is_key and not is_class(node) else [],
            ),
        ]


def chained(made: Made, links: list[Call]) -> Made:
    assert isinstance(made.expression, Call)
    return Made(made.cls, replace(made.expression, chain=tuple(links)))


def _static(access: str, name: str, made: Made) -> list[str]:
    expression = made.expression
    if (
        isinstance(expression, Call)
        and expression.head == f"new {made.cls}"
        and not expression.chain
    ):
        expression = replace(expression, head="new")
    return syntax.wrapped(f"{access} static readonly {made.cls} {name} = ", expression, ";", _ROOM)
