"""Tightwire's own format, and those of buffer classes that existing games use.

packet = tw.Packet(format=tw.formats.JAVA)
"""

from typing import Annotated as _Annotated

from tightwire._declare import markers as _markers
from tightwire._declare.format import NATIVE, Format

__all__ = [
    "BITBUFFER",
    "DOTNET",
    "GODOT",
    "JAVA",
    "LIDGREN",
    "NATIVE",
    "UNITY_PACKET",
    "VB6",
    "VBNET",
]

_BITS = Format(strict=False)
_BYTES = _BITS.replace(bool_bits=8)
# These originals read a length into a signed 32-bit integer, so a larger one is a negative count.
_INT32_COUNT = _markers.Range(0, 2**31 - 1)

BITBUFFER = _BITS.replace(
    bit_order="msb", byte_order="big", length=_markers.i8, _quirk="low word first"
)
VBNET = _BYTES.replace(length=_markers.i16, encoding="ascii")
VB6 = _BYTES.replace(length=_markers.u8, encoding="cp1252")
UNITY_PACKET = _BITS
DOTNET = _BYTES.replace(length=_Annotated[_markers.varuint, _INT32_COUNT])
JAVA = _BYTES.replace(
    bit_order="msb", byte_order="big", length=_markers.u16, encoding="modified-utf-8"
)
GODOT = _BYTES.replace(length=_Annotated[_markers.u32, _INT32_COUNT], _quirk="plain text")
LIDGREN = _BITS.replace(length=DOTNET.length, _quirk="sign on top")
