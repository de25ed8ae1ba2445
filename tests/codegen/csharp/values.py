"""Python's values as JSON that Values.cs can build, and that it prints for what C# decodes.

None and bools are themselves. All else is a pair: a tag, then a string or an array of values.
"""

import contextlib
import enum
import json
import math
import struct

import tightwire as tw
from tightwire._wire import forms as w


class Speller:
    def __init__(self, modules):
        self.records = {cls: each for m in modules for cls, each in m.records.items()}
        self.enums = {cls: each for m in modules for cls, each in m.enums.items()}
        self.exports = {(m.name, e.name): e for m in modules for e in [*m.codecs, *m.protocols]}

    def spell(self, module, export, value):
        export = self.exports[module, export]
        if hasattr(export, "events"):
            tree = ["list", [self.event(each) for each in value]]
        else:
            tree = self.typed(export.schema.form, value)
        return json.dumps(tree, separators=(",", ":"))

    def event(self, event):
        if not isinstance(event, tw.Unknown):
            return self.message(event)
        id = event.id if isinstance(event.id, tuple) else (event.id,)
        return ["Unknown", [plain(id), plain(event.data)]]

    def message(self, value):
        record = self.records[type(value)]
        return [record.name, [self.typed(m.form, getattr(value, m.name)) for m in record.members]]

    def typed(self, form, value):
        match form:
            case w.Hook("converted"):
                return self.typed(form.inner, form.node.to_wire(value))
            case w.Reference(target=w.Sequence()):  # Only awkward.py has one.
                return ["DefaultsTreeItem", [self.typed(form.target, value)]]
            case w.Reference():
                return self.typed(form.target, value)
            case w.Optional() if value is None:
                return None
            case w.Optional() if w.contents(form.inner).kind == "converted":
                return self.never_null(form.inner, value)
            case w.Optional() | w.Frame():
                return self.typed(form.inner, value)
            case w.Record() if form.cls is tuple:
                pairs = zip(form.fields, value, strict=True)
                return ["tuple", [self.typed(field.form, item) for field, item in pairs]]
            case w.Record() | w.Union():
                return self.message(value)
            case w.Sequence("list" | "tuple" | "array"):
                items = [self.typed(form.each[0], item) for item in value]
                is_bytes = form.kind == "tuple" and is_byte(form.each[0])
                return ["bytes" if is_bytes else form.kind.replace("array", "list"), items]
            case w.Sequence("dict"):
                pairs = [
                    [self.never_null(form.each[0], k), self.typed(form.each[1], v)]
                    for k, v in value.items()
                ]
                return ["dict", [["tuple", pair] for pair in pairs]]
            case w.Number("float") if form.storage.bits <= 32:
                return plain(narrowed(form, float(value)))
            case w.Number("float" | "stepped" | "angle"):
                return plain(float(value))
            case w.Number("rotation"):
                return plain(tuple(map(float, value)))
            case w.Number("enum") if isinstance(value, enum.Enum):
                members = self.enums[type(value)].members
                return plain(next(each.number for each in members if each.name == value.name))
            case w.Number("flags"):
                return plain(getattr(value, "value", value))
        return plain(value)

    def never_null(self, form, value):
        spelled = self.typed(form, value)
        return ["tuple", [spelled]] if may_be_none(form) else spelled


def narrowed(form, value):
    """A `float` that has the same bytes, for a value that Python would round but not refuse."""
    lo, hi = form.bounds or (-math.inf, math.inf)
    code = "<e" if form.storage.bits == 16 else "<f"
    with contextlib.suppress(OverflowError):
        if lo <= value <= hi and through("<f", value) != value:
            return through(code, value)
    return value


def through(code, value):
    return struct.unpack(code, struct.pack(code, value))[0]


def may_be_none(form):
    if form.kind in ("converted", "aligned"):
        return may_be_none(form.inner)
    return isinstance(form, w.Optional) or (form.kind == "enum" and None in form.members.values())


def is_byte(form):
    if form.kind in ("converted", "aligned"):
        return is_byte(form.inner)
    return form.kind == "integer" and (*form.storage.stored, form.clamp) == (0, 255, False)


def plain(value):
    match value:
        case None | bool():
            return value
        case int():
            return ["int", str(value)]
        case float():
            return ["float", "nan" if math.isnan(value) else struct.pack(">d", value).hex()]
        case str():
            return ["str", value.encode("utf-16-le", "surrogatepass").hex()]
        case dict():
            return ["dict", [plain(entry) for entry in value.items()]]
    return [type(value).__name__, [plain(item) for item in value]]
