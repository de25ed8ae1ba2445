"""The settings that hold for a whole packet."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, get_args

from tightwire._declare.encodings import canonical_encoding
from tightwire._declare.errors import SchemaError
from tightwire._declare.markers import Bits, one_of

Quirk = Literal["", "low word first", "sign on top", "plain text"]


@dataclass(frozen=True)
class Format:
    """Bit order, byte order, and how bools, lengths and text are written.

    `length` is the integer type of every length; None means the fewest bits that `MaxLen` allows,
    or else `tw.varuint`. `strict` refuses padding that is not zero, spare bytes in a sized event
    or message, and varints or meta sizes that are longer than needed. Raises `SchemaError` for a
    setting that makes no sense.

        network = tw.Format(bit_order="msb", byte_order="big", length=tw.u16)
        assert tw.encode("hi", str, format=network) == b"\\x00\\x02hi"
    """

    bit_order: Literal["lsb", "msb"] = "lsb"
    byte_order: Literal["little", "big"] = "little"
    bool_bits: int = 1
    length: object = None
    encoding: str = "utf-8"
    strict: bool = True
    # That of a single preset.
    _quirk: Quirk = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        one_of("bit_order", self.bit_order, "lsb", "msb")
        one_of("byte_order", self.byte_order, "little", "big")
        one_of("bool_bits", self.bool_bits, 1, 8)
        length, parts = self.length, get_args(getattr(self.length, "__value__", self.length))
        if not (length is None or isinstance(length, Bits) or int in (length, *parts)):
            raise SchemaError(f"length must be an integer type such as tw.u16, not {length!r}")
        encoding = canonical_encoding(self.encoding)
        vars(self).update(
            bool_bits=int(self.bool_bits), encoding=encoding, strict=bool(self.strict)
        )

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed. A preset's quirks are kept.

        big_endian_godot = tw.formats.GODOT.replace(byte_order="big")
        """
        return replace(self, **changes)


NATIVE = Format()


def checked_format(format: object) -> Format:
    if not isinstance(format, Format):
        raise SchemaError(f"format must be a tw.Format such as tw.formats.JAVA, not {format!r}")
    return format
