"""What `lerp` needs to know of a form, in every language."""

import math
import struct

from tightwire._wire import forms as w

# By width: the `struct` codes of a float and of its pattern, and the largest finite value.
_NARROW = {16: ("<e", "<H", 65504.0), 32: ("<f", "<I", 3.4028234663852886e38)}


def moves(root: w.Form) -> bool:
    """Whether anything in it has values between two others."""
    return any(form.kind in ("float", "stepped", "angle", "rotation") for form in w.walk(root))


def turn_of(angle: w.Number) -> float:
    assert angle.step
    return float(angle.storage.hi + 1) * angle.step[0] / angle.step[1]


def reach_of(number: w.Number, bits: int = 64) -> tuple[float, float]:
    """The least and the most that can be encoded, and that a float of `bits` also holds."""
    lo, hi = number.bounds or (-math.inf, math.inf)
    if number.kind == "float":
        bits = min(bits, number.storage.bits)
    return (-_at_most(-lo, bits), _at_most(hi, bits)) if bits < 64 else (lo, hi)


def _at_most(limit: float, bits: int) -> float:
    real, whole, largest = _NARROW[bits]
    packed = struct.pack(real, max(-largest, min(limit, largest)))
    if struct.unpack(real, packed)[0] > limit > -largest:
        packed = struct.pack(whole, struct.unpack(whole, packed)[0] + (1 if limit < 0 else -1))
    return float(struct.unpack(real, packed)[0])
