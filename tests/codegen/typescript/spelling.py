"""Python values as the JavaScript that docs/typescript.md promises, apart from the generator."""

import enum
import json

import tightwire as tw
from tightwire._codegen.names import camel_case
from tightwire._schema.declaration import declaration_of
from tightwire._wire import forms as w
from tightwire._wire.lower import schema_for

SAFE = 2**53 - 1


def spell_events(protocol, events):
    forms = {event.cls: event.schema.form for event in protocol.events}
    return _array(
        _unknown(each, protocol.id) if type(each) is tw.Unknown else spell(forms[type(each)], each)
        for each in events
    )


def spell(form, value):
    match form:
        case w.Optional() if value is None:
            return "null"
        case w.Optional():
            inner = spell(form.inner, value)
            return f"{{value: {inner}}}" if _is_boxed(form) else inner
        case w.Hook("converted"):
            return spell(form.inner, form.node.to_wire(value))
        case w.Frame():
            return spell(form.inner, value)
        case w.Reference():
            return spell(form.target, value)
        case w.Union():
            variants = {cls: inner for _, cls, inner in form.variants}
            return spell(variants.get(type(value)) or schema_for(type(value)).form, value)
        case w.Record():
            return _record(form, value)
        case w.Sequence("list" | "tuple" | "array"):
            return _array(spell(form.each[0], item) for item in value)
        case w.Sequence("dict"):
            return _map((spell(form.each[0], k), spell(form.each[1], v)) for k, v in value.items())
        case w.Number("integer"):
            return _integer(value, form.storage.stored)
        case w.Number("flags"):
            return f"{getattr(value, 'value', value)}{'n' * (form.mask >= 2**31)}"
        case w.Number("enum") if isinstance(value, enum.Enum):
            return _member(value)
        case w.Number("enum") if type(value) is int:
            numbers = [each for each in form.members.values() if type(each) is int]
            return _integer(value, form.storage.stored if form.open else numbers)
        case w.Number("float" | "stepped" | "angle"):
            return json.dumps(float(value))
        case w.Number("rotation"):
            return json.dumps(value)
    return _dynamic(value)


def _is_boxed(optional):
    inner, converted = optional.inner, False
    while inner.kind in ("converted", "aligned"):
        inner, converted = inner.inner, converted or inner.kind == "converted"
    has_none = inner.kind == "enum" and None in inner.members.values()
    return converted and (has_none or inner.kind in ("optional", "any"))


def _record(form, value):
    if form.cls is tuple:
        return _array(spell(f.form, item) for f, item in zip(form.fields, value, strict=True))
    parts = [f'$type: "{form.cls.__name__}"'] if declaration_of(form.cls).id else []
    for index, field in enumerate(form.fields):
        own = field.form if field.on_wire else schema_for(form.cls).form.fields[index].form
        parts.append(f"{camel_case(field.name)}: {spell(own, getattr(value, field.name))}")
    return f"{{{', '.join(parts)}}}"


def _member(member):
    values = [each.value for each in type(member)]
    if all(type(each) is str for each in values):
        return json.dumps(member.value)
    return _integer(member.value, values)


def _unknown(event, ids):
    levels = event.id if type(event.id) is tuple else [event.id]
    id = ", ".join(_integer(level, ids.stored) for level in levels)
    id = f"[{id}]" if len(levels) > 1 else id
    return f'{{$type: "Unknown", id: {id}, data: {_dynamic(event.data)}}}'


def _dynamic(value):
    if type(value) is int:
        return f"{value}n"
    if type(value) is bytes:
        return f'bytes("{value.hex()}")'
    if type(value) is dict:
        return _map(map(_dynamic, pair) for pair in value.items())
    if type(value) in (list, tuple):
        items = _array(map(_dynamic, value))
        return items if type(value) is list else f"Object.freeze({items})"
    return json.dumps(value)


def _integer(value, possible):
    return f"{value}{'n' * any(abs(each) > SAFE for each in possible)}"


def _array(items):
    return f"[{', '.join(items)}]"


def _map(pairs):
    return f"new Map({_array(map(_array, pairs))})"
