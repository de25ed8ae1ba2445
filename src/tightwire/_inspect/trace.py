"""A packet, bit by bit."""

from dataclasses import dataclass
from typing import Any, Literal, cast

from tightwire._core import Tally, Tracer
from tightwire._declare.errors import DecodeError
from tightwire._declare.format import Format
from tightwire._events.protocol import Unknown
from tightwire._inspect.roots import Root, root_of
from tightwire._wire.forms import Union

Kind = Literal[
    "value",
    "key",
    "checksum",
    "presence",
    "id",
    "size",
    "length",
    "terminator",
    "tag",
    "padding",
    "skipped",
]

_TAGS = (
    *("None", "False", "True", "uint4", "uint8", "uint16", "positive", "negative"),
    *("f32", "f64", "str", "earlier str", "bytes", "list", "tuple", "dict"),
)


@dataclass(frozen=True, slots=True)
class Entry:
    """A run of `bits` bits that starts `bit_offset` bits into the packet, and what it holds.

    `meaning` names what an id or a tag stands for. With `bit_order="lsb"` offsets count from each
    byte's lowest bit, and with "msb" from its highest.
    """

    __module__ = "tightwire.inspect"

    path: str
    kind: Kind
    value: Any
    bit_offset: int
    bits: int
    bit_order: Literal["lsb", "msb"]
    meaning: str | None = None


@dataclass(frozen=True, slots=True)
class Explanation:
    """The entries follow each other with no gap, to the packet's end or to the `error`."""

    __module__ = "tightwire.inspect"

    data: bytes
    entries: tuple[Entry, ...]
    error: DecodeError | None


def explain(
    data: bytes | bytearray | memoryview,
    target: object,
    *,
    format: Format | None = None,
    version: int | None = None,
) -> Explanation:
    """Decodes a packet of a protocol or a type, and says what each of its bits is for.

    For bad bytes the result has the entries that could be read and the decoder's own error. Raises
    `SchemaError` for a bad target.

        for entry in explain(data, to_server).entries:
            print(entry.path, entry.kind, entry.value, entry.bit_offset, entry.bits)
    """
    return explain_with(tracer_for(root_of(target, format, version)), data)


def tracer_for(root: Root) -> Tracer:
    return Tracer(root, Unknown)


def explain_with(tracer: Tracer, data: bytes | bytearray | memoryview) -> Explanation:
    found, _, error = tracer.trace(data)
    entries = tuple(
        Entry(
            path,
            cast(Kind, tally.kind),
            value,
            offset,
            bits,
            "msb" if msb_first else "lsb",
            _meaning(tally, value),
        )
        for tally, path, offset, bits, value, msb_first in found
    )
    return Explanation(bytes(data), entries, error)


def _meaning(tally: Tally, value: Any) -> str | None:
    if tally.kind == "tag":
        return _TAGS[int(value)]
    if tally.kind == "id" and isinstance(tally.form, Union):
        return next((cls.__name__ for id, cls, _ in tally.form.variants if id == value), None)
    return None
