"""Markers for describing a layout that someone else chose."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from tightwire._declare.encodings import canonical_encoding
from tightwire._declare.errors import SchemaError
from tightwire._declare.markers import Marker, one_of, require_callable, whole_number

_UNSET: Any = object()


@dataclass(eq=False, repr=False)
class Prefix(Marker):
    """Writes the length as the integer type given; on a nested message, its count of bytes.

    name: Annotated[str, tw.Prefix(tw.u16)]
    """

    type: object


@dataclass(eq=False, repr=False)
class Fixed(Marker):
    """Writes no length: there are exactly `n` items or bytes. Shorter text is padded with NUL.

    tyres: Annotated[list[tw.f32], tw.Fixed(4)]
    """

    n: int

    def __post_init__(self) -> None:
        self._set(n=whole_number("Fixed's length", self.n, 0, 2**48))


@dataclass(eq=False, repr=False)
class Until(Marker):
    """Ends text or bytes with `byte`, which they may not hold.

    CString = Annotated[str, tw.Until(0)]
    """

    byte: int

    def __post_init__(self) -> None:
        self._set(byte=whole_number("Until's byte", self.byte, 0, 255))


class Rest(Marker):
    """Runs to the end of the packet, sized event or prefixed message.

    On `T | None`, the value is present if any bytes remain.

        payload: Annotated[bytes, tw.Rest()]
    """


@dataclass(eq=False, repr=False)
class Count(Marker):
    """Takes the length from an earlier field, which may be inside another: `"header.count"`.

    players: Annotated[list[Player], tw.Count("player_count")]
    """

    field: str

    def __post_init__(self) -> None:
        self._set(field=_field_name("Count", self.field))


class When(Marker):
    """On `T | None`: present if an earlier field has any bit of `mask`, or is `equals`.

    port: Annotated[tw.u16 | None, tw.When("flags", mask=0x80)] = None
    """

    field: str
    mask: int | None
    equals: object

    def __init__(self, field: str, *, mask: object = None, equals: object = _UNSET) -> None:
        if (mask is None) == (equals is _UNSET):
            raise SchemaError(f"When({field!r}) needs either mask= or equals=")
        if equals is None:
            raise SchemaError(f"When({field!r}, equals=None) never holds: None counts as absent")
        if mask is not None:
            mask = whole_number("When's mask", getattr(mask, "value", mask), 1, 2**64 - 1)
        self._set(
            field=_field_name("When", field), mask=mask, equals=equals if mask is None else None
        )


@dataclass(eq=False, repr=False)
class Checksum(Marker):
    """An integer that is `function` of the message's bytes before it.

    Encoding computes it, whatever the field holds; decoding checks it.

        crc: Annotated[tw.u32, tw.Checksum(zlib.crc32)] = 0
    """

    function: Callable[[bytes], int]

    def __post_init__(self) -> None:
        require_callable("Checksum", self.function)


class Align(Marker):
    """Puts zero bits before this field, up to a byte boundary.

    payload: Annotated[bytes, tw.Align()]
    """


@dataclass(eq=False, repr=False)
class ByteOrder(Marker):
    """Sets the byte order for this field alone.

    port: Annotated[tw.u16, tw.ByteOrder("big")]
    """

    order: Literal["little", "big"]

    def __post_init__(self) -> None:
        one_of("ByteOrder", self.order, "little", "big")


@dataclass(eq=False, repr=False)
class Encoding(Marker):
    """Sets the text encoding for this field alone, and whether its length counts bytes or units.

    name: Annotated[str, tw.Encoding("utf-16-le", count="units")]
    """

    name: str
    _: KW_ONLY
    count: Literal["bytes", "units"] = "bytes"

    def __post_init__(self) -> None:
        one_of("Encoding's count", self.count, "bytes", "units")
        self._set(name=canonical_encoding(self.name))


@dataclass(eq=False, repr=False)
class Alphabet(Marker):
    """Writes each character as its index in `chars`, in the fewest bits.

    code: Annotated[str, tw.Alphabet("0123456789ABCDEF"), tw.Fixed(6)]  # 24 bits
    """

    chars: str

    def __post_init__(self) -> None:
        if (
            not isinstance(self.chars, str)
            or len(self.chars) < 2
            or len(set(self.chars)) != len(self.chars)
        ):
            raise SchemaError(
                f"Alphabet needs two or more characters, each once, not {self.chars!r}"
            )


@dataclass(eq=False, repr=False)
class Custom(Marker):
    """Hands the field to `write(packet, value)` and `read(packet)`. Each must move a bit or more.

    Flag = Annotated[bool, tw.Custom(lambda p, on: p.write_i8(-on), lambda p: p.read_i8() != 0)]
    """

    write: Callable[[Any, Any], object]
    read: Callable[[Any], Any]

    def __post_init__(self) -> None:
        require_callable("Custom", self.write, self.read)


def _field_name(marker: str, name: object) -> str:
    if not isinstance(name, str):
        raise SchemaError(f"{marker} needs the name of an earlier field, not {name!r}")
    return name
