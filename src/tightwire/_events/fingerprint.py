"""Fingerprints: whether two programs agree on the bytes."""

from tightwire._events.protocol import Protocol
from tightwire._schema.canonical import order_text, schema_text, storage_text
from tightwire._schema.declaration import declaration_of
from tightwire._schema.resolve import checked_version, exists_in
from tightwire._wire.events import Events
from tightwire._wire.forms import Schema
from tightwire._wire.lower import schema_for


def fingerprint(*protocols_or_types: object, version: int | None = None) -> int:
    """A 64-bit hash of all that decides the bytes and their meaning, and of no name.

    The order of the arguments counts. With `version=None` each protocol
    is taken at its own version. Raises `SchemaError` for a bad type.

        assert tw.fingerprint(to_server, version=1) == tw.fingerprint(old_to_server)
    """
    from hashlib import sha256

    texts = map(_text, roots_at(protocols_or_types, checked_version(version)))
    return int.from_bytes(sha256("\n\n".join(texts).encode()).digest()[:8], "little")


def _text(root: Events | Schema) -> str:
    if isinstance(root, Schema):
        return schema_text(root.form.node, root.msb_first)
    size = "none" if root.size is None else storage_text(root.size)
    lines = [f"events {order_text(root.msb_first)} id {storage_text(root.id)} size {size}"]
    for event in root.events:
        lines += [f"event {' '.join(map(str, event.path))}", _text(event.schema)]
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
