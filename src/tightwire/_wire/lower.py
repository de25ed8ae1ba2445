"""From the schema tree to the wire form: a rule for each kind of node."""

from typing import Any, assert_never

from tightwire._declare import encodings
from tightwire._declare.errors import SchemaError
from tightwire._declare.format import Format
from tightwire._schema import nodes as n
from tightwire._schema.resolve import resolve
from tightwire._wire import forms as w
from tightwire._wire.arrays import array_dtype
from tightwire._wire.checks import check
from tightwire._wire.forms import unsigned


def schema_for(
    annotation: Any, format: Format | None = None, version: int | None = None
) -> w.Schema:
    """A field type as a whole packet. Raises `SchemaError`."""
    try:
        node, site = resolve(annotation, format, version)
        msb = site.format.bit_order == "msb"
        schema = w.Schema(site.path, _Lowering().form(node, msb), msb, site.format.strict)
    except RecursionError:
        raise SchemaError(
            "the type is nested too deeply", getattr(annotation, "__name__", "")
        ) from None
    for form in w.walk(schema.form):
        try:
            check(form)
            if isinstance(form, w.Sequence) and isinstance(array := form.node, n.Array):
                form.dtype = dtype_of(array)
        except SchemaError as error:
            error.path = next(path for path, each in w.places(schema) if each is form) + error.path
            raise
    return schema


def dtype_of(array: n.Array) -> Any:
    return array_dtype(w.Schema("", _Lowering().form(array.newest, False)).form, array.scalar)


class _Lowering:
    def __init__(self) -> None:
        self._done: dict[n.Node, w.Form] = {}
        # Those that lead back to a node whose form is not finished.
        self._waiting: dict[n.Node, list[w.Reference]] = {}

    def form(self, node: n.Node, msb: bool) -> w.Form:
        if node not in self._done:
            form = self._done[node] = self._lower(node, msb)
            form.node = node
            for reference in self._waiting.pop(node, ()):
                reference.target = form
        return self._done[node]

    def _lower(self, node: n.Node, msb: bool) -> w.Form:
        match node:
            case n.Int():
                exact = None if node.clamp else int
                return w.Number("integer", (node.number,), exact, node.clamp)
            case n.Bool():
                return w.Number("bool", (node.number,), bool)
            case n.Float():
                pattern = unsigned(node.bits, node.big_endian != msb)
                number = w.Number("float", (pattern,), clamp=node.clamp, bounds=node.bounds)
                number.big_endian, number.low_word_first = node.big_endian, node.low_word_first
                return number
            case n.Stepped():
                bounds = node.lo, node.hi
                return w.Number("stepped", (node.number,), None, node.clamp, bounds, node.step)
            case n.Angle():
                return w.Number("angle", (node.number,), step=node.step)
            case n.Rotation():
                return w.Number("rotation", (unsigned(2), *[node.part] * 3))
            case n.Choice():
                members = {"cls": node.cls, "members": node.members, "open": node.open}
                return w.Number("enum", (node.number,), node.cls, **members)  # type: ignore[arg-type]
            case n.Flags():
                return w.Number("flags", (node.number,), node.cls, cls=node.cls, mask=node.mask)
            case n.Text():
                counted = node.counted_bytes
                fewest = encodings.unit_bytes(node.encoding) // counted
                most = encodings.most_bytes_per_character(node.encoding) // counted
                rules = node.encoding, node.strict, node.plain
                return w.Text("text", node.length, unsigned(8 * counted), fewest, most, *rules)
            case n.AlphabetText():
                return w.Text("alphabet", node.length, node.index, encoding=node.characters)
            case n.Bytes():
                return w.Text("bytes", node.length, unsigned(8))
            case n.Sequence():
                return w.Sequence(node.kind, node.length, (self.form(node.item, msb),))
            case n.Mapping():
                each = self.form(node.key, msb), self.form(node.value, msb)
                return w.Sequence("dict", node.length, each)
            case n.Record():
                fields = (
                    w.Field(
                        f.name,
                        node.label(f),
                        self.form(f.node, msb),
                        f.make_default,
                        f.on_wire,
                        f.owner_only,
                    )
                    for f in node.fields
                )
                return w.Record("record", node.cls, tuple(fields))
            case n.Optional():
                inner = self.form(node.inner, msb)
                if isinstance(node.presence, tuple):
                    return w.Optional("conditional", inner, tests=node.presence)
                flag = self.form(node.presence, msb) if type(node.presence) is n.Bool else None
                assert isinstance(flag, w.Number | None)
                return w.Optional("optional" if flag else "trailing", inner, flag)
            case n.Union():
                variants = ((v.id, v.cls, self.form(v.node, msb)) for v in node.variants)
                return w.Union("union", node.number, tuple(variants))
            case n.Ref():
                reference = w.Reference()
                self._waiting.setdefault(node.target, []).append(reference)
                return reference
            case n.Sized():
                return w.Frame("sized", self.form(node.inner, msb), node.strict, node.number)
            case n.Aligned():
                return w.Frame("aligned", self.form(node.inner, msb), node.strict)
            case n.Reordered():
                return w.Frame("reordered", self.form(node.inner, not msb), msb_first=not msb)
            case n.Converted():
                return w.Hook("converted", self.form(node.inner, msb))
            case n.Checked():
                return w.Hook("checked", self.form(node.inner, msb))
            case n.Checksum():
                return w.Hook("checksum", self.form(n.Int(node.number), msb))
            case n.Custom():
                return w.Hook("custom")
            case n.Dynamic():
                return w.Hook("any", strict=node.strict)
            case _:
                assert_never(node)
