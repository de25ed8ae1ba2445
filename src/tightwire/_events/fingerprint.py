"""Fingerprints: whether two programs agree on the bytes."""

from tightwire._events.protocol import Protocol
from tightwire._schema import canonical
from tightwire._schema import nodes as n
from tightwire._schema.declaration import declaration_of
from tightwire._schema.resolve import checked_version, exists_in, resolve


def fingerprint(*protocols_or_types: object, version: int | None = None) -> int:
    """A 64-bit hash of all that decides the bytes and their meaning, and of no name.

    It is the same in every release. The order of the arguments counts. With `version=None` each
    protocol is taken at its own version. Raises `SchemaError` for a bad type.

        assert tw.fingerprint(to_server, version=1) == tw.fingerprint(old_to_server)
    """
    from hashlib import sha256

    texts = (
        canonical.events_text(root) if isinstance(root, n.Events) else canonical.schema_text(root)
        for root in roots_at(protocols_or_types, checked_version(version))
    )
    return int.from_bytes(sha256("\n\n".join(texts).encode()).digest()[:8], "little")


def roots_at(declared: tuple[object, ...], version: int | None) -> list[n.Events | n.Schema]:
    """The schemas of those protocols and types that exist in a version."""
    roots: list[n.Events | n.Schema] = []
    for each in declared:
        if isinstance(each, Protocol):
            roots.append((each if version is None else each.for_version(version))._schema)
        elif exists_in(version, getattr(declaration_of(each), "since", None)):
            roots.append(resolve(each, version=version))
    return roots
