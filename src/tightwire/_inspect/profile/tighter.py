"""What a field's declaration allows, and the marker that would just hold what was seen."""

import math
from dataclasses import replace

from tightwire._declare import encodings
from tightwire._inspect.profile.result import FieldProfile
from tightwire._schema import nodes as n
from tightwire._schema.floats import MOST_STEPS

Span = tuple[float, float]


def advised(field: FieldProfile, node: object, characters: Span | None) -> FieldProfile:
    """`characters` is what a text field used, for when `field` is its length."""
    if field.used is None or field.kind not in ("value", "key", "length"):
        return replace(field, used=None)
    if isinstance(node, n.Dynamic | n.Custom) or (isinstance(node, n.Choice) and _is_indexed(node)):
        return replace(field, used=None)  # Its values have no common scale.
    allowed, marker, width = None, None, 0
    # The items of a collection must take a bit at least.
    spare = int("[]" in field.path or "[key]" in field.path)
    if field.kind == "length":
        marker, width = _max_len(node, max(int((characters or field.used)[1]), spare))
        if not isinstance(node, n.Text):  # There the length on the wire is not `len(value)`.
            allowed = _lengths(node)
    else:
        allowed = _lengths(node) or _numbers(node)
        marker, width = _range(node, *field.used, spare)
    saved = int(field.bits) - width * field.count
    if marker is None or saved <= 0:
        return replace(field, allowed=allowed)
    return replace(field, allowed=allowed, tighter=marker, saved_bits=saved)


def _is_indexed(node: n.Choice) -> bool:
    return tuple(getattr(each, "value", each) for each in node.values) != node.numbers


def _lengths(node: object) -> Span | None:
    length: n.Length | None = getattr(node, "length", None)
    return None if length is None or length.most is None else (length.least, length.most)


def _numbers(node: object) -> Span | None:
    if isinstance(node, n.Int | n.Stepped):
        return node.lo, node.hi
    if isinstance(node, n.Choice | n.Flags):
        return node.number.lo, node.number.hi
    if isinstance(node, n.Angle):
        return 0, node.number.hi * node.numerator / node.denominator
    return node.bounds if isinstance(node, n.Float) else None


def _max_len(node: object, most: int) -> tuple[str, int]:
    on_wire = most
    if isinstance(node, n.Text):
        on_wire *= encodings.most_bytes_per_character(node.encoding) // node.counted_bytes
    return f"MaxLen({most})", on_wire.bit_length()


def _range(node: object, least: float, most: float, spare: int) -> tuple[str | None, int]:
    if isinstance(node, n.Int):
        if least == most:
            least, most = (least - spare, most) if most > 0 else (least, most + spare)
        return f"Range({least}, {most})", int(most - least).bit_length()
    if isinstance(node, n.Stepped):
        top, bottom = node.numerator, node.denominator
        first, last = round(least * bottom / top), round(most * bottom / top)
    elif isinstance(node, n.Float) and max(-least, most) < MOST_STEPS // 10**6:
        # Only the user knows how fine is enough. This gives at least a thousand steps.
        digits = 2 if most == least else math.ceil(3 - math.log10(most - least))
        top, bottom = 1, 10 ** min(max(digits, 2), 6)
        first, last = math.floor(least * bottom), math.ceil(most * bottom)
        first -= first / bottom > least
        last += last / bottom < most
    else:
        return None, 0
    last = max(last, first + spare)
    lo, hi, step = (repr(k * top / bottom).removesuffix(".0") for k in (first, last, 1))
    return f"Range({lo}, {hi}, step={step})", (last - first).bit_length()
