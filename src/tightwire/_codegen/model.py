"""What a generator is given. Every name is as Python spells it, and a missing `doc` is ""."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any

from tightwire._schema import nodes as n


@dataclass(frozen=True)
class Instance:
    """A record as a default: one lowered value for each member of `cls`, or of a plain tuple."""

    cls: type
    values: tuple[Any, ...]


@dataclass(frozen=True)
class Default:
    """A value as its node has it on the wire, with every `Via` applied.

    It is None, a bool, int, float, str or bytes, a member of `Choice.values`, an int for flags, a
    list for a sequence or a rotation, a list of pairs for a mapping, or an `Instance`. For
    `Dynamic` it is the Python value.
    """

    value: Any


@dataclass(frozen=True)
class Member:
    name: str
    # At the newest version, so it gives the type even where the field is not on the wire.
    node: n.Node
    doc: str
    default: Default | None


@dataclass(frozen=True)
class RecordType:
    """A message, dataclass or named tuple. `members` line up with each of its nodes' `fields`."""

    cls: type
    name: str
    doc: str
    members: tuple[Member, ...]
    # It can be an event or a member of a union.
    has_id: bool


@dataclass(frozen=True)
class EnumMember:
    name: str
    # What stands for it on the wire. An alias has the number of the member that it names.
    number: int
    value: Any
    doc: str


@dataclass(frozen=True)
class EnumType:
    cls: type[enum.Enum]
    name: str
    doc: str
    members: tuple[EnumMember, ...]


@dataclass(frozen=True)
class Codec:
    """A type as a whole packet, as `tw.encode` and `tw.decode` have it."""

    name: str
    doc: str
    schema: n.Schema
    # The record type that has this name; None if the name is an alias, such as that of a union.
    cls: type | None = None


@dataclass(frozen=True)
class Protocol:
    """It is generated for its own version alone."""

    name: str
    doc: str
    events: n.Events


@dataclass(frozen=True)
class Receiver:
    """A `SnapshotReceiver` at a module's top level. The limits are its defaults.

    It becomes a class, which `names.receiver_name` names.
    """

    name: str
    doc: str
    schema: n.Schema
    max_entities: int
    max_blob_bytes: int


@dataclass(frozen=True)
class Hello:
    """A hello at a module's top level. It offers only the layout that the code is generated for.

    On the wire `version` is its newest, and its one entry is `oldest` with `fingerprint`.
    """

    name: str
    doc: str
    version: int
    fingerprint: int
    # The first version with the same bytes as `version`.
    oldest: int


Export = Codec | Protocol | Receiver | Hello


@dataclass(frozen=True)
class Module:
    """No node in it runs Python code to check or store, and `texts` describes every encoding."""

    # The last part of the module's name, or its file's stem.
    name: str
    doc: str
    # Every class that the exports can reach, each after those that it holds, recursion apart.
    enums: dict[type, EnumType]
    records: dict[type, RecordType]
    codecs: tuple[Codec, ...]
    protocols: tuple[Protocol, ...]
    receivers: tuple[Receiver, ...]
    hellos: tuple[Hello, ...]
