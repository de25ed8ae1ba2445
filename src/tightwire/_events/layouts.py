"""The layouts of protocols and types in each version."""

from tightwire._events.protocol import Protocol
from tightwire._schema import nodes as n
from tightwire._schema.canonical import order_text, schema_text, storage_text
from tightwire._schema.declaration import declaration_of, exists_in
from tightwire._schema.walk import walk
from tightwire._wire.events import Events
from tightwire._wire.forms import Schema
from tightwire._wire.lower import schema_for


def canonical_text(root: Events | Schema) -> str:
    if isinstance(root, Schema):
        return schema_text(root.form.node, root.msb_first)
    size = "none" if root.size is None else storage_text(root.size)
    lines = [f"events {order_text(root.msb_first)} id {storage_text(root.id)} size {size}"]
    for event in root.events:
        lines += [f"event {' '.join(map(str, event.path))}", canonical_text(event.schema)]
    return "\n".join(lines)


def roots_at(declared: tuple[object, ...], version: int | None) -> list[Events | Schema]:
    """The schemas of those protocols and types that exist in a version."""
    roots: list[Events | Schema] = []
    for each in declared:
        if isinstance(each, Protocol):
            roots.append((each if version is None else each.for_version(version))._schema)
        elif exists_in(version, getattr(declaration_of(each), "since", None)):
            roots.append(schema_for(each, version=version))
    return roots


def versions_mentioned(declared: tuple[object, ...]) -> set[int]:
    """Every version that a `Since` or a `since=` names."""
    newest = [each.for_version(None) if isinstance(each, Protocol) else each for each in declared]
    versions = set()
    for root in roots_at(tuple(newest), None):
        for schema in [each.schema for each in root.events] if isinstance(root, Events) else [root]:
            for node in walk(schema.form.node):
                if isinstance(node, n.Record):
                    versions |= {node.since, *(field.since for field in node.fields)}
    return {version for version in versions if version is not None}
