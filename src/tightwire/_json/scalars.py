"""The forms of values that JSON has no exact place for, each beside its reverse."""

import enum
import math
import operator
import re
import struct
from collections import Counter
from collections.abc import Iterable
from typing import Any

from tightwire._declare.errors import DecodeError, show
from tightwire._schema import nodes as n

# Readers that keep numbers as 64-bit floats, such as JavaScript's, would round a larger one.
MOST_EXACT = 2**53 - 1
MOST_LEVELS = 64
_USUAL_NAN = "7ff8000000000000"
_TAGS = "$int, $float, $bytes, $tuple or $dict"


def unexpected(wanted: str, data: object) -> DecodeError:
    return DecodeError(f"expected {wanted}, got {show(data)}")


def is_text(key: n.Node) -> bool:
    """Whether a dict with such keys is one of JSON's objects."""
    return isinstance(key.inner if isinstance(key, n.Checked) else key, n.Text | n.AlphabetText)


def int_out(value: Any) -> int | str:
    number = int(operator.index(value))
    if abs(number) <= MOST_EXACT:
        return number
    # Decimal takes quadratic time, and Python limits its length.
    return str(number) if number.bit_length() <= 64 else hex(number)


def int_in(data: object) -> int:
    if type(data) is int:
        return data
    if isinstance(data, float) and data.is_integer() and abs(data) <= MOST_EXACT:
        return int(data)  # JSON has one kind of number, and some writers always add ".0".
    if isinstance(data, str) and re.fullmatch("-?([0-9]{1,20}|0x[0-9a-fA-F]+)", data):
        return int(data, 16 if "x" in data else 10)
    raise unexpected("an integer", data)


def float_out(value: Any) -> float | str:
    number = float(value)
    if math.isnan(number):
        pattern = struct.pack(">d", number).hex()
        return "NaN" if pattern == _USUAL_NAN else f"NaN:{pattern}"
    return {math.inf: "Infinity", -math.inf: "-Infinity"}.get(number, number)


def float_in(data: object) -> float:
    if isinstance(data, float) or (type(data) is int and data.bit_length() < 1024):
        return float(data)
    if data in ("Infinity", "-Infinity"):
        return float(str(data))
    if isinstance(data, str) and (found := re.fullmatch("NaN(?::([0-9a-fA-F]{16}))?", data)):
        number: float = struct.unpack(">d", bytes.fromhex(found[1] or _USUAL_NAN))[0]
        if math.isnan(number):
            return number
    raise unexpected('a number, "NaN", "Infinity" or "-Infinity"', data)


def bytes_in(data: Any) -> bytes:
    try:
        return bytes.fromhex(data)
    except (TypeError, ValueError):
        raise unexpected("bytes as a string of hex", data) from None


def list_in(data: object, count: int | None = None) -> list[Any]:
    if not isinstance(data, list | tuple) or count not in (None, len(data)):
        raise unexpected("a list" if count is None else f"a list of {count}", data)
    return list(data)


def dict_of(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    items = {}
    for key, value in pairs:
        try:
            repeated = key in items
        except TypeError:
            raise DecodeError(f"{show(key)} cannot be a key") from None
        if repeated:
            raise DecodeError(f"the key {show(key)} comes twice")
        items[key] = value
    return items


def flags_out(cls: type[enum.Flag], value: Any) -> list[int | str]:
    left = operator.index(value.value if isinstance(value, enum.Flag) else value)
    names: list[int | str] = []
    for member in cls:
        if left & member.value:
            names.append(str(member.name))
            left &= ~member.value
    # Some bits have no name but that of a combination.
    return [*names, int_out(left)] if left else names


def flags_in(cls: type[enum.Flag], data: object) -> enum.Flag:
    bits = 0
    for each in list_in(data):
        if isinstance(each, str) and each in cls.__members__:
            bits |= cls[each].value
        elif str(each).isdecimal():
            bits |= int_in(each)
        else:
            raise unexpected(f"members of {cls.__name__} ({', '.join(cls.__members__)})", each)
    try:
        return cls(bits)
    except ValueError:
        raise DecodeError(f"{bits:#x} has bits that {cls.__name__} lacks") from None


def dynamic_out(value: Any, depth: int = 0) -> Any:
    """Raises `TypeError` for what an `Any` field could not hold."""
    kind = type(value)
    if value is None or kind is bool or kind is str:
        return value
    if kind is int or kind is float:
        form = int_out(value) if kind is int else float_out(value)
        return {f"${kind.__name__}": form} if isinstance(form, str) else form
    if kind is bytes:
        return {"$bytes": value.hex()}
    if kind not in (list, tuple, dict) or depth >= MOST_LEVELS:
        raise TypeError(f"{show(value)} has no form of its own")
    if kind is not dict:
        items = [dynamic_out(each, depth + 1) for each in value]
        return items if kind is list else {"$tuple": items}
    pairs = [[dynamic_out(each, depth + 1) for each in pair] for pair in value.items()]
    if all(type(key) is str and not key.startswith("$") for key in value):
        return dict(pairs)
    return {"$dict": pairs}


def dynamic_in(data: Any, depth: int = 0) -> Any:
    if not isinstance(data, list | dict):
        return data
    if depth > MOST_LEVELS:
        raise DecodeError(f"nesting goes past the limit of {MOST_LEVELS} levels")
    if isinstance(data, list):
        return [dynamic_in(each, depth + 1) for each in data]
    if not any(isinstance(key, str) and key.startswith("$") for key in data):
        return {key: dynamic_in(each, depth + 1) for key, each in data.items()}
    match list(data.items()):
        case [("$int", form)]:
            return int_in(form)
        case [("$float", form)]:
            return float_in(form)
        case [("$bytes", form)]:
            return bytes_in(form)
        case [("$tuple", form)]:
            return tuple(dynamic_in(list_in(form), depth))
        case [("$dict", form)]:
            return dict_of(dynamic_in(list_in(pair, 2), depth) for pair in list_in(form))
    raise unexpected(f"one of {_TAGS} alone", data)


def choice_out(value: object) -> Any:
    return value.name if isinstance(value, enum.Enum) else dynamic_out(value)


def class_names(classes: Iterable[tuple[type, tuple[int, ...]]]) -> list[str]:
    """A name for each class and id. The id is added where the class's own would be ambiguous."""
    named = [(cls.__name__, ".".join(map(str, path))) for cls, path in classes]
    uses = Counter(["Unknown", *(name for name, _ in named)])
    return [name if uses[name] == 1 else f"{name}#{id}" for name, id in named]
