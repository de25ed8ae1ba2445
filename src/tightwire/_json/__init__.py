"""Values as what JSON can hold, and back. The work is imported on first use."""

from typing import Any, TypeVar, overload

from tightwire._declare.format import Format

_T = TypeVar("_T")


def to_builtins(
    value: object, type: object = None, *, format: Format | None = None, version: int | None = None
) -> Any:
    """Returns a value as dicts, lists, strings and numbers that pass through JSON with no loss.

    It takes what `encode` takes, or a protocol as the `type` of an event or a list of events.
    Raises `EncodeError` for a value that its type does not allow.

        assert tw.to_builtins(Move(Buttons.UP | Buttons.LEFT)) == {"buttons": ["UP", "LEFT"]}
    """
    from tightwire._json.outward import convert

    return convert(value, type, format, version)


@overload
def from_builtins(
    data: object, type: type[_T], *, format: Format | None = None, version: int | None = None
) -> _T: ...
@overload
def from_builtins(
    data: object, type: object, *, format: Format | None = None, version: int | None = None
) -> Any: ...
def from_builtins(
    data: object, type: object, *, format: Format | None = None, version: int | None = None
) -> Any:
    """The reverse of `to_builtins`. A field that has a default may be left out.

    Raises `DecodeError` unless the result is a value that can be encoded.

        move = tw.from_builtins(json.loads('{"buttons": ["UP"]}'), Move)
    """
    from tightwire._json.inward import convert

    return convert(data, type, format, version)
