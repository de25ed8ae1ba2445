"""The private part of a generated module: its codecs, put together from the runtime's."""

from typing import assert_never

from tightwire._codegen import siblings, texts
from tightwire._codegen.typescript import syntax
from tightwire._codegen.typescript.syntax import call, lenient, options
from tightwire._codegen.typescript.values import Values, is_boxed
from tightwire._declare.encodings import MODIFIED_UTF8
from tightwire._declare.errors import show
from tightwire._schema import measure
from tightwire._schema import nodes as n


class Codecs:
    """Every name here starts with `$`, which no Python name can."""

    def __init__(self, values: Values) -> None:
        self.declarations: list[str] = []
        self._values = values
        self._by_expression: dict[str, str] = {}
        self._by_node: dict[n.Node, str] = {}
        self._unfinished: set[n.Node] = set()
        self._least: dict[n.Node, float] = {}

    def named(self, node: n.Node, hint: str) -> str:
        """The name of the node's codec. `hint` is used if it has none yet."""
        return self._declare(self._expression(node), hint)

    def number(self, node: n.Int, *, big: bool = False) -> str:
        """Counts and steps are never `big`: beyond 2 ** 53 they only need to be refused."""
        limits = (syntax.integer(each, big=big) for each in (node.lo, node.hi))
        kind = "new tw.Long" if big else "new tw.Int"
        expression = call(kind, _code(node.code), *limits, options(clamp=node.clamp))
        name = _common_name(node)
        if name and self._values.is_big(node) and not big:
            name += "Count"
        return self._declare(expression, name) if name else expression

    def _declare(self, expression: str, hint: str, annotation: str = "") -> str:
        if expression.startswith("$") and not annotation:
            return expression
        text = f"{annotation} = {expression}"
        if text not in self._by_expression:
            self._by_expression[text] = name = self._values.scope.fresh(f"${hint}")
            self.declarations.append(f"const {name}{text};")
        return self._by_expression[text]

    def _expression(self, node: n.Node) -> str:
        values = self._values
        match node:
            case n.Int():
                return self.number(node, big=values.is_big(node))
            case n.Bool():
                return self._declare(call("new tw.Bool", self.number(node.number)), "bool")
            case n.Float():
                expression = _float(node)
                return expression if node.bounds else self._declare(expression, f"f{node.bits}")
            case n.Stepped():
                limits = syntax.real(node.lo), syntax.real(node.hi)
                steps, clamp = self.number(node.number), options(clamp=node.clamp)
                return call("new tw.Stepped", steps, _step(node), *limits, clamp)
            case n.Angle():
                return call("new tw.Angle", self.number(node.number), _step(node))
            case n.Rotation():
                return call("new tw.Rotation", self.number(node.part))
            case n.Choice():
                return self._choice(node)
            case n.Flags():
                big, name = values.is_big(node), values.type_of(node)
                number, mask = self.number(node.number, big=big), syntax.integer(node.mask, big=big)
                return call(f"new tw.Flags<{name}>", number, syntax.string(name), mask)
            case n.Text():
                return self._text(node)
            case n.AlphabetText():
                index, characters = self.number(node.index), syntax.string(node.characters)
                return call("new tw.Alphabet", self._extent(node.length), index, characters)
            case n.Bytes():
                return call("new tw.Bytes", self._extent(node.length))
            case n.Sequence():
                item = self._expression(node.item)
                return call("new tw.List", self._extent(node.length), item, self._item_bits(node))
            case n.Mapping():
                return self._mapping(node)
            case n.Dynamic():
                strict = options(strict=lenient(node.strict))
                return self._declare(call("new tw.Dynamic", strict), "any")
            case n.Record() if node.kind == "tuple":
                items = [self._expression(field.node) for field in node.fields]
                return call(f"new tw.Tuple<{values.type_of(node)}>", *items)
            case n.Record() | n.Ref():
                return self._once(node)
            case n.Optional():
                return self._optional(node)
            case n.Union():
                return self._union(node)
            case n.Converted():
                return self._expression(node.inner)
            case n.Sized():
                size, strict = self.number(node.number), options(strict=lenient(node.strict))
                return call("new tw.Sized", size, self._expression(node.inner), strict)
            case n.Aligned():
                strict = options(strict=lenient(node.strict))
                return call("tw.aligned", self._expression(node.inner), strict)
            case n.Reordered():
                return call("tw.reordered", self._expression(node.inner))
            case n.Checked() | n.Checksum() | n.Custom():
                raise AssertionError("the module was not checked")
            case _:
                assert_never(node)

    def _once(self, given: n.Record | n.Ref) -> str:
        """A message, or any other type that may hold itself."""
        values = self._values
        node, type = values.shapes.first(given), values.type_of(given)
        if node in self._unfinished:
            return f"tw.lazy(() => {self._by_node[node]})"
        if node not in self._by_node:
            name = self._by_node[node] = values.scope.fresh(f"${type}")
            self._unfinished.add(node)
            if isinstance(node, n.Record) and node.kind != "tuple":
                expression = self._struct(node)
            else:
                expression = self._expression(node)
            self._unfinished.remove(node)
            self.declarations.append(f"const {name}: tw.Codec<{type}> = {expression};\n")
        return self._by_node[node]

    def _struct(self, record: n.Record) -> str:
        values = self._values
        declared, names = values.module.records[record.cls], values.fields[record.cls]
        writes, reads = [], []
        looks_back = False
        for field, member, name in zip(record.fields, declared.members, names, strict=True):
            if not field.on_wire:
                assert member.default is not None
                reads.append(values.constant(member.node, member.default.value))
                continue
            hint = f"{declared.name}_{name}"
            codec = self.named(field.node, hint)
            if values.type_of(field.node) != values.type_of(member.node):
                # An older version has fewer members in a union, and refuses the others.
                whole = f": tw.Codec<{declared.name}[{syntax.string(name)}]>"
                codec = self._declare(codec, hint, whole)
            at = f".at({syntax.string(field.name)})"
            writing, reading = (
                self._looks(record, field.node, each) for each in ("value.{}", "{}$")
            )
            looks_back |= bool(reading)
            writes.append(f"{codec}.write(w{at}{writing}, value.{name});")
            reads.append(f"{codec}.read(r{at}{reading})")
        write = syntax.block("write(w, value) {" if writes else "write() {", writes, "},")
        if looks_back:
            lines = [f"const {name}$ = {each};" for name, each in zip(names, reads, strict=True)]
            result = values.object_of(record.cls, [f"{name}$" for name in names])
            read = syntax.block("read(r) {", [*lines, f"return {result};"], "},")
        else:
            read = f"read: ({'r' if writes else ''}) => ({values.object_of(record.cls, reads)}),"
        return syntax.block(f"new tw.Struct<{declared.name}>({{", [write, read], "})")

    def _looks(self, record: n.Record, node: n.Node, holder: str) -> str:
        """The calls that tell the cursor what a field's `When` and `Count` need."""
        calls = ""
        while True:
            if isinstance(node, n.Optional) and isinstance(node.presence, n.Condition):
                tests = [
                    self._test(test, *self._sibling(record, test.sibling, holder))
                    for test in node.presence.tests
                ]
                calls += f".when({siblings.all_of(tests)})"
            elif counter := siblings.named_by(node):
                calls += f".counted({self._sibling(record, counter[0], holder)[0]})"
            if not isinstance(node, n.Optional | n.Aligned | n.Converted):
                return calls
            node = node.inner

    def _sibling(self, record: n.Record, sibling: n.Sibling, holder: str) -> tuple[str, n.Node]:
        expression, node, dot = "", siblings.value_node(record), ""
        for field in siblings.fields_to(record, sibling):
            assert isinstance(node, n.Record)
            name = self._values.fields[node.cls][node.fields.index(field)]
            expression += dot + name if dot else holder.format(name)
            dot = "?." if self._values.type_of(field.node).endswith("| null") else "."
            node = siblings.value_node(field.node)
        return expression, node

    def _test(self, condition: n.Test, earlier: str, node: n.Node) -> str:
        if condition.mask is not None:
            return f"tw.hasAny({earlier}, {condition.mask:#x}n)"
        tests = []
        for value in siblings.equal_values(node, condition.equals):
            constant = self._values.constant(node, value)
            if isinstance(value, bytes):
                tests.append(f"tw.sameBytes({earlier}, {constant})")
            else:
                tests.append(f"{earlier} === {f'({constant})' if ' | ' in constant else constant}")
        return " || ".join(tests) or "false"

    def _choice(self, node: n.Choice) -> str:
        values, big = self._values, self._values.is_big(node.number)
        members = syntax.array(
            syntax.array([syntax.integer(number, big=big), values.constant(node, value)])
            for number, value in zip(node.numbers, node.values, strict=True)
        )
        if node.cls is not None and len(node.values) == len(node.cls):
            what = f"a member of {node.cls.__name__}"
        else:
            what = f"one of {show([each.name if node.cls else each for each in node.values])}"
        expression = call(
            f"new tw.Choice<{values.type_of(node)}{', bigint' * big}>",
            self.number(node.number, big=big),
            syntax.string(what),
            members,
            options(open=node.open),
        )
        return (
            self._declare(expression, values.module.enums[node.cls].name)
            if node.cls
            else expression
        )

    def _extent(self, length: n.Length) -> str:
        match length.extent:
            case n.Prefixed(number):
                settings = [f"prefix: {self.number(number)}"]
            case n.Exactly(count):
                settings = [f"exactly: {count}"]
            case n.Terminated(byte):
                settings = [f"until: {byte}"]
            case n.ToEnd():
                settings = ["rest: true"]
            case n.Sibling(name=name):
                settings = [f"countedBy: {syntax.string(name)}"]
            case _:
                assert_never(length.extent)
        settings += [f"least: {length.least}"] if length.least else []
        settings += [] if length.most is None else [f"most: {length.most}"]
        return syntax.properties(settings)

    def _text(self, node: n.Text) -> str:
        settings = options(
            encoding=self._encoding(node.encoding),
            units=node.counted_bytes > 1,
            strict=lenient(node.strict or not isinstance(node.length.extent, n.Exactly)),
            plain=node.plain,
        )
        return call("new tw.Text", self._extent(node.length), settings)

    def _encoding(self, name: str) -> str | None:
        if name in ("utf-8", MODIFIED_UTF8):
            return None if name == "utf-8" else "tw.modifiedUtf8"
        if name in texts.UNICODE:
            return f"tw.wideUnicode({name[4:6]}, {syntax.string(name[-2:])})"
        table = texts.code_page(name) or ""
        shared = next((byte for byte, each in enumerate(table) if ord(each) != byte), 256)
        rest = table[shared:].rstrip(texts.UNDEFINED)
        expression = call("tw.codePage", syntax.string(name), str(shared), syntax.string(rest))
        return self._declare(expression, name.replace("-", "_"))

    def _item_bits(self, node: n.Sequence | n.Mapping) -> str:
        if node not in self._least:
            self._least |= measure.least_bits(node)
        return syntax.real(float(sum(self._least[each] for each in measure.children(node))))

    def _mapping(self, node: n.Mapping) -> str:
        key = node.key
        while isinstance(key, n.Converted | n.Aligned):
            key = key.inner
        exact = isinstance(key, n.Text | n.AlphabetText | n.Bool | n.Flags)
        exact |= isinstance(key, n.Int) and not key.clamp
        exact |= isinstance(key, n.Choice) and key.cls is not None and not key.open
        return call(
            "new tw.Dict",
            self._extent(node.length),
            self._expression(node.key),
            self._expression(node.value),
            self._item_bits(node),
            options(exact=exact, label=self._label(key)),
        )

    def _label(self, key: n.Node) -> str | None:
        """What spells a dict's key in a path as Python does, where the runtime could not tell."""
        if isinstance(key, n.Float | n.Stepped | n.Angle):
            return "tw.showFloat"
        if isinstance(key, n.Flags):
            members = [(each.value, each) for each in key.cls]
        elif isinstance(key, n.Choice) and key.cls is not None:
            members = [(each, each) for each in key.values]
        else:
            return None
        # Any other value may print differently on each run.
        members = [pair for pair in members if type(pair[1].value) in (int, str)]
        pairs = ([self._values.constant(key, v), syntax.string(show(m))] for v, m in members)
        labels = f"tw.labels<{self._values.type_of(key)}>"
        return call(labels, syntax.array(map(syntax.array, pairs)))

    def _optional(self, node: n.Optional) -> str:
        inner = self._expression(node.inner)
        if is_boxed(node):
            inner = call("tw.boxed", inner)
        match node.presence:
            case n.Bool():
                return call("new tw.Optional", self._expression(node.presence), inner)
            case n.Condition():
                names = " with ".join(dict.fromkeys(each.name for each in siblings.named_by(node)))
                return call("tw.conditional", syntax.string(names), inner)
            case n.ToEnd():
                return call("tw.trailing", inner)
            case _:
                assert_never(node.presence)

    def _union(self, node: n.Union) -> str:
        values, big = self._values, self._values.is_big(node.number)
        members = [
            [
                syntax.integer(variant.id, big=big),
                syntax.string(values.module.records[variant.cls].name),
                self._expression(variant.node),
            ]
            for variant in node.variants
        ]
        kind = f"new tw.Union<{values.type_of(node)}{', bigint' * big}>"
        ids = self.number(node.number, big=big)
        return call(kind, ids, syntax.array(map(syntax.array, members)))


def _code(code: n.Code) -> str:
    match code:
        case n.FixedWidth():
            settings = options(
                bias=syntax.integer(code.bias, big=syntax.is_big(code.bias)) if code.bias else None,
                sign=None if code.sign == "none" else syntax.string(code.sign),
                swapped=code.swapped,
            )
            return call("new tw.Fixed", str(code.bits), settings)
        case n.Leb128():
            return call("new tw.Varint", options(zigzag=code.zigzag, strict=lenient(code.strict)))
        case n.Chain():
            return "new tw.Chain()"
        case n.MetaSize():
            return call("new tw.MetaSize", options(strict=lenient(code.strict)))
        case _:
            assert_never(code)


def _common_name(node: n.Int) -> str | None:
    """What Python calls an integer that has no limits but those of its storage."""
    match node.code:
        case n.FixedWidth(bits, 0) if node.hi - node.lo == 2**bits - 1:
            return f"{'i' if node.lo else 'u'}{bits}"
        case n.Leb128() | n.MetaSize() if node.hi - node.lo == 2**64 - 1:
            return (
                "metasize" if type(node.code) is n.MetaSize else f"var{'' if node.lo else 'u'}int"
            )
        case n.Chain() if node.hi - node.lo == 65535:
            return "chain"
    return None


def _step(node: n.Stepped | n.Angle) -> str:
    return f"[{node.numerator}, {node.denominator}]"


def _float(node: n.Float) -> str:
    bounds = node.bounds and options(lo=syntax.real(node.bounds[0]), hi=syntax.real(node.bounds[1]))
    settings = options(
        bigEndian=node.big_endian, lowWordFirst=node.low_word_first, bounds=bounds, clamp=node.clamp
    )
    return call("new tw.Float", str(node.bits), settings)
