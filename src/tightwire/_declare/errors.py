"""The exceptions, and how values are shown in them."""

import reprlib


class Error(ValueError):
    """The base of every Tightwire error. `path` names the field, such as `World.players[3].x`."""

    __module__ = "tightwire"

    def __init__(self, reason: str, path: str = "") -> None:
        super().__init__(reason)
        self.path = path

    def __str__(self) -> str:
        return f"{self.path}: {self.args[0]}" if self.path else str(self.args[0])


class SchemaError(Error):
    """A declaration that cannot be put on the wire."""

    __module__ = "tightwire"


class EncodeError(Error):
    """A value that its declaration does not allow."""

    __module__ = "tightwire"


class DecodeError(Error):
    """Bytes that hold no valid value. `bit_offset` is where the bad field starts."""

    __module__ = "tightwire"

    def __init__(self, reason: str, path: str = "", bit_offset: int = 0) -> None:
        super().__init__(reason, path)
        self.bit_offset = bit_offset


class TruncatedError(DecodeError):
    """The bytes ended too early: more of them could make a valid value."""

    __module__ = "tightwire"


class MismatchError(DecodeError):
    """The other side's hello shows no version in common, or another declaration of it."""

    __module__ = "tightwire"


class _BriefRepr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 2
        self.maxstring = self.maxother = 60

    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to print a huge integer, and is slow well before that.
        return repr(x) if x.bit_length() <= 128 else f"<an integer of {x.bit_length()} bits>"

    def repr_bytes(self, x: bytes, level: int) -> str:
        return repr(x[:24]) + ("..." if len(x) > 24 else "")


show = _BriefRepr().repr


def show_number(number: float) -> str:
    """A limit as it would be typed: 512, not 512.0."""
    return repr(number).removesuffix(".0")
