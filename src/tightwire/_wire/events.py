"""The schema of a protocol: its events and their ids."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from tightwire._declare.errors import SchemaError
from tightwire._declare.format import Format
from tightwire._schema import lengths
from tightwire._schema.annotation import type_name
from tightwire._schema.declaration import checked_version, declaration_of, exists_in
from tightwire._schema.resolve import root_site
from tightwire._wire.forms import Schema, Storage, owner_only_fields, runs_to_end
from tightwire._wire.lower import schema_for

MOST_LEVELS = 64


@dataclass(eq=False, repr=False)
class Event:
    """A class, and the id of each level on the way to it."""

    path: tuple[int, ...]
    cls: type
    schema: Schema


@dataclass(eq=False, repr=False)
class Events:
    """A protocol. An event is its `size` if there is one, each id of its path, then its schema."""

    id: Storage
    size: Storage | None
    # Ascending by path.
    events: tuple[Event, ...]
    msb_first: bool
    strict: bool
    version: int | None


def events_for(
    classes: Iterable[type], ids: object, size: object, format: Format, version: int | None
) -> Events:
    """Raises `SchemaError` for a bad event, or for ids that a decoder could not tell apart."""
    site, version = root_site(format), checked_version(version)
    id_number = lengths.integer_type(ids, "ids", site)
    if id_number.least_bits == 0:
        raise SchemaError("ids must take at least one bit")
    size_number = None if size is None else lengths.count_type(size, "size", site)
    if size_number is not None and (size_number.least_bits or 1) % 8:
        raise SchemaError(f"size must take whole bytes, unlike {type_name(size)}")

    # Ids are checked across all versions: a clash in any of them is a mistake in the declaration.
    declared = sorted((_identify(cls, id_number) for cls in classes), key=lambda each: each[0])
    for (path, cls, _), (next_path, next_cls, _) in pairwise(declared):
        if next_path[: len(path)] == path:
            raise SchemaError(
                f"{cls.__name__} (id {show_id(path)}) and {next_cls.__name__}"
                f" (id {show_id(next_path)}) cannot be told apart"
            )

    events = tuple(
        Event(path, cls, schema_for(cls, format, version))
        for path, cls, since in declared
        if exists_in(version, since)
    )
    # The newest version has every field, so the mistake shows whichever is asked for.
    newest = [schema_for(cls, format) for _, cls, _ in declared] if version is not None else []
    for schema in [event.schema for event in events] + newest:
        for name in owner_only_fields(schema.form):
            reason = f"{name} is OwnerOnly, which only snapshots hide: an event would show it"
            raise SchemaError(reason, schema.name)
    for event in events if size_number is None else ():
        if runs_to_end(event.schema.form):
            raise SchemaError("an event with Rest needs a protocol with size=", event.schema.name)
    return Events(id_number, size_number, events, format.bit_order == "msb", format.strict, version)


def show_id(path: tuple[int, ...]) -> str:
    return str(path[0] if len(path) == 1 else path)


def _identify(cls: type, ids: Storage) -> tuple[tuple[int, ...], type, int | None]:
    declaration = declaration_of(cls)
    if declaration is None:
        advice = ": pass several as Protocol(*classes)" if isinstance(cls, list | tuple) else ""
        raise SchemaError(f"an event must be a message class, not {cls!r}{advice}")
    name, path = cls.__name__, declaration.id
    if path is None:
        raise SchemaError(f"an event needs an id, as in class {name}(tw.Message, id=1)", name)
    if len(path) > MOST_LEVELS:
        raise SchemaError(f"an id has at most {MOST_LEVELS} levels", name)
    for level in path:
        if not ids.lo <= level <= ids.hi:
            raise SchemaError(f"id {level} is outside the protocol's {ids.lo}..{ids.hi}", name)
    return path, cls, declaration.since
