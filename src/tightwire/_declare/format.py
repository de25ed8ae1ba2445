"""The settings that hold for a whole packet."""

from typing import Any, Literal, Self, get_args

from tightwire._declare.encodings import canonical_encoding
from tightwire._declare.errors import SchemaError
from tightwire._declare.markers import Bits, one_of
from tightwire._frozen import Value


class Format(Value):
    """Bit order, byte order, and how bools, lengths and text are written.

    `length` is the integer type of every length; None means the fewest bits that `MaxLen` allows,
    or else `tw.varuint`. `strict` refuses padding that is not zero, spare bytes in a sized event
    or message, and varints or meta sizes that are longer than needed. Raises `SchemaError` for a
    setting that makes no sense.

        network = tw.Format(bit_order="msb", byte_order="big", length=tw.u16)
        assert tw.encode("hi", str, format=network) == b"\\x00\\x02hi"
    """

    bit_order: Literal["lsb", "msb"]
    byte_order: Literal["little", "big"]
    bool_bits: int
    length: object
    encoding: str
    strict: bool
    # Quirks of single presets.
    _low_word_first = False
    _sign_on_top = False
    _plain_text = False

    def __init__(
        self,
        bit_order: Literal["lsb", "msb"] = "lsb",
        byte_order: Literal["little", "big"] = "little",
        bool_bits: int = 1,
        length: object = None,
        encoding: str = "utf-8",
        strict: bool = True,
    ) -> None:
        one_of("bit_order", bit_order, "lsb", "msb")
        one_of("byte_order", byte_order, "little", "big")
        one_of("bool_bits", bool_bits, 1, 8)
        underlying = getattr(length, "__value__", length)
        if not (
            length is None or isinstance(length, Bits) or int in (length, *get_args(underlying))
        ):
            raise SchemaError(f"length must be an integer type such as tw.u16, not {length!r}")
        self._set(
            bit_order=bit_order,
            byte_order=byte_order,
            bool_bits=int(bool_bits),
            length=length,
            encoding=canonical_encoding(encoding),
            strict=bool(strict),
        )

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed. A preset's quirks are kept.

        big_endian_godot = tw.formats.GODOT.replace(byte_order="big")
        """
        quirks = {name: value for name, value in vars(self).items() if name.startswith("_")}
        settings = {name: value for name, value in vars(self).items() if name not in quirks}
        return type(self)(**settings | changes)._with_quirks(**quirks)

    def _with_quirks(self, **quirks: bool) -> Self:
        self._set(**quirks)
        return self


NATIVE = Format()


def checked_format(format: object) -> Format:
    if not isinstance(format, Format):
        raise SchemaError(f"format must be a tw.Format such as tw.formats.JAVA, not {format!r}")
    return format
