"""The public part of a generated module, and the order of the whole."""

import enum

from tightwire._codegen import model, names
from tightwire._codegen.output import NOTICE
from tightwire._codegen.typescript import syntax
from tightwire._codegen.typescript.codecs import Codecs
from tightwire._codegen.typescript.syntax import block, call, documented, lenient, options
from tightwire._codegen.typescript.values import Values
from tightwire._declare.errors import SchemaError
from tightwire._schema import nodes as n
from tightwire._schema.columns import Column, layout_of


def module_text(module: model.Module, runtime: str) -> str:
    values = Values(module)
    _claim_exports(module, values.scope)
    codecs = Codecs(values)
    own_codecs = {codec.cls: codec for codec in module.codecs}
    types = [_enum(each, values) for each in module.enums.values()]
    types += [_interface(each, values) for each in module.records.values()]
    exports = [
        *(_factory(r, own_codecs.get(r.cls), values, codecs) for r in module.records.values()),
        *(_alias(each, values, codecs) for each in module.codecs if each.cls is None),
        *(_protocol(each, values, codecs) for each in module.protocols),
        *(_receiver(each, values, codecs) for each in module.receivers),
        *map(_hello, module.hellos),
    ]
    heading = f"// {NOTICE}: run `tightwire generate typescript` again."
    imports = documented(module.doc, f'import * as tw from "./{runtime}.js";')
    private = "\n".join(codecs.declarations).strip()
    parts = [heading, imports, *types, *values.aliases, private, *exports]
    return "\n\n".join(filter(None, parts)) + "\n"


def _claim_exports(module: model.Module, scope: names.Namespace) -> None:
    for codec in module.codecs:
        if codec.cls is None:
            scope.claim(codec.name, codec.name)
    for protocol in module.protocols:
        scope.claim(names.camel_case(protocol.name), protocol.name)
        scope.claim(_event_type(protocol), f"the events of {protocol.name}")
    for receiver in module.receivers:
        scope.claim(names.receiver_name(receiver.name), receiver.name)
    for hello in module.hellos:
        scope.claim(names.camel_case(hello.name), hello.name)


def _event_type(protocol: model.Protocol) -> str:
    return f"{names.pascal_case(protocol.name)}Event"


def _enum(declared: model.EnumType, values: Values) -> str:
    """An object, not an `enum`, which tools that only strip types cannot run."""
    name, constants = declared.name, values.enum_constants(declared)
    members = (
        documented(member.doc, f"{syntax.key(member.name)}: {constant},")
        for member, constant in zip(declared.members, constants, strict=True)
    )
    type = f"(typeof {name})[keyof typeof {name}]"
    if issubclass(declared.cls, enum.Flag):
        type = "bigint" if any(each.endswith("n") for each in constants) else "number"
    constant = documented(declared.doc, block(f"export const {name} = {{", members, "} as const;"))
    return f"{constant}\n{documented(declared.doc, f'export type {name} = {type};')}"


def _interface(record: model.RecordType, values: Values) -> str:
    lines = [f"readonly $type: {syntax.string(record.name)};"] if record.has_id else []
    for name, member in zip(values.fields[record.cls], record.members, strict=True):
        lines.append(documented(member.doc, f"{name}: {values.type_of(member.node)};"))
    return documented(record.doc, block(f"export interface {record.name} {{", lines))


def _factory(
    record: model.RecordType, codec: model.Codec | None, values: Values, codecs: Codecs
) -> str:
    given, defaulted = [], []
    for name, member in zip(values.fields[record.cls], record.members, strict=True):
        if member.default is None:
            given.append(f"fields.{name}")
        else:
            default = values.constant(member.node, member.default.value)
            given.append(call("tw.given", "fields", syntax.string(name), default))
            defaulted.append(syntax.string(name))
    fields = f"tw.Fields<{', '.join(filter(None, [record.name, ' | '.join(defaulted)]))}>"
    fallback = f" = {{}} as {fields}" if len(defaulted) == len(given) else ""
    parameter = f"fields{fallback or f': {fields}'}" if given else ""
    lines = [f"create: ({parameter}): {record.name} => ({values.object_of(record.cls, given)}),"]
    if codec:
        lines.append(f"...{_packet(codec, record.name, codecs)},")
    return documented(record.doc, block(f"export const {record.name} = {{", lines, "};"))


def _alias(codec: model.Codec, values: Values, codecs: Codecs) -> str:
    type = f"export type {codec.name} = {values.type_of(codec.schema.node)};"
    constant = f"export const {codec.name} = {_packet(codec, codec.name, codecs)};"
    return f"{documented(codec.doc, type)}\n{documented(codec.doc, constant)}"


def _packet(codec: model.Codec, type: str, codecs: Codecs) -> str:
    return call(f"tw.packet<{type}>", options(**_schema(codec.schema, codec.name, codecs)))


def _schema(schema: n.Schema, hint: str, codecs: Codecs) -> dict[str, str | bool | None]:
    return {
        "name": syntax.string(schema.name),
        "codec": codecs.named(schema.node, hint),
        "msb": schema.msb_first,
        "strict": lenient(schema.strict),
    }


def _protocol(protocol: model.Protocol, values: Values, codecs: Codecs) -> str:
    events, big = protocol.events, values.is_big(protocol.events.id)
    types = [values.module.records[event.cls].name for event in events.events]
    if events.size is not None and "Unknown" in types:
        reason = "in TypeScript an event called Unknown would be taken for tw.Unknown: rename it"
        raise SchemaError(reason, protocol.name)
    rows = [
        options(
            id=syntax.array(syntax.integer(level, big=big) for level in event.path),
            type=type != event.schema.name and syntax.string(type),
            **_schema(event.schema, type, codecs),
        )
        for event, type in zip(events.events, types, strict=True)
    ]
    settings = options(
        ids=codecs.number(events.id, big=big),
        size=None if events.size is None else codecs.number(events.size),
        msb=events.msb_first,
        strict=lenient(events.strict),
        events=syntax.array(filter(None, rows)),
    )
    union = " | ".join(types + ["tw.Unknown"] * (events.size is not None)) or "never"
    name, event_type = names.camel_case(protocol.name), _event_type(protocol)
    constant = f"export const {name} = {call(f'new tw.Protocol<{event_type}>', settings)};"
    return f"export type {event_type} = {union};\n{documented(protocol.doc, constant)}"


def _receiver(receiver: model.Receiver, values: Values, codecs: Codecs) -> str:
    layout, name = layout_of(receiver.schema), names.receiver_name(receiver.name)
    kinds = syntax.array(syntax.array(map(_column, kind.columns)) for kind in layout.kinds)
    codec = codecs.named(layout.packed.node, name)
    limits = f"maxEntities = {receiver.max_entities}, maxBlobBytes = {receiver.max_blob_bytes}"
    made = call("super", codec, kinds, "{ maxEntities, maxBlobBytes }")
    constructor = block(f"constructor({{ {limits} }} = {{}}) {{", [f"{made};"])
    base = f"tw.SnapshotReceiver<{values.type_of(receiver.schema.node)}>"
    return documented(receiver.doc, block(f"export class {name} extends {base} {{", [constructor]))


def _column(column: Column) -> str:
    guards = [column.guards] if column.guards else []
    return syntax.array(map(str, [column.size, column.zero, *guards])) if column.size else "null"


def _hello(hello: model.Hello) -> str:
    made = f"new tw.Hello({hello.oldest}, {hello.version}, {hello.fingerprint:#018x}n)"
    return documented(hello.doc, f"export const {names.camel_case(hello.name)} = {made};")
