"""Text encodings: Python's own, and Java's modified UTF-8."""

import codecs

from tightwire._declare.errors import SchemaError

MODIFIED_UTF8 = "modified-utf-8"

# ASCII text is its own encoding in these, so it needs no codec.
EXTENDING_ASCII = {"utf-8", "ascii", "iso8859-1", "cp1252"}

# Their decoders take quadratic time or read escapes, so they are no way to carry text.
_UNFIT = ("hz", "idna", "iso2022", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7")


def canonical_encoding(name: str) -> str:
    """The one spelling of an encoding's name. Raises `SchemaError` if it cannot be used."""
    if name == MODIFIED_UTF8:
        return name
    try:
        byte_order_mark = "".encode(name)
    except (LookupError, TypeError, ValueError):
        raise SchemaError(f"{name!r} is not a text encoding") from None
    name = codecs.lookup(name).name
    if byte_order_mark:
        raise SchemaError(f"{name} writes a byte order mark: use utf-8, utf-16-le or the like")
    if name.startswith(_UNFIT):
        raise SchemaError(f"{name} is not an encoding for general text")
    return name


def unit_bytes(encoding: str) -> int:
    return 1 if encoding == MODIFIED_UTF8 else len("\0".encode(encoding))


def most_bytes_per_character(encoding: str) -> int:
    return 6 if encoding == MODIFIED_UTF8 else 4


def encode_text(text: str, encoding: str) -> bytes:
    """Raises `UnicodeEncodeError` for text that would not come back the same."""
    if encoding == MODIFIED_UTF8:
        return _encode_modified_utf8(text)
    data = str.encode(text, encoding)
    # Some legacy codecs write a look-alike instead of failing: Shift JIS turns "¥" into "\".
    if not encoding.startswith("utf-") and (returned := data.decode(encoding, "ignore")) != text:
        at = next((i for i, c in enumerate(text) if returned[i : i + 1] != c), 0)
        raise UnicodeEncodeError(encoding, text, at, at + 1, "it would come back as another")
    return data


def decode_text(data: bytes, encoding: str) -> str:
    """Raises `UnicodeDecodeError`."""
    if encoding != MODIFIED_UTF8:
        return data.decode(encoding)
    halves = data.replace(b"\xc0\x80", b"\0").decode("utf-8", "surrogatepass")
    text = halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
    if text and max(halves) > "\uffff":
        at = next(i for i, byte in enumerate(data) if byte >= 0xF0)
        raise UnicodeDecodeError(encoding, data, at, at + 1, "four-byte sequences are not allowed")
    return text


def _encode_modified_utf8(text: str) -> bytes:
    units = str.encode(text, "utf-16-be")
    halves = "".join(
        [chr(high << 8 | low) for high, low in zip(units[::2], units[1::2], strict=True)]
    )
    return halves.encode("utf-8", "surrogatepass").replace(b"\0", b"\xc0\x80")
