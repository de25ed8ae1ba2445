"""The maths of `lerp`. The generated languages' runtimes do the same.

Where there is no way from `a` to `b`, as with an infinity, the value is `a` until `t` reaches 1.
"""

from collections.abc import Callable, Sequence
from math import atan2, cos, isfinite, sin, sqrt
from typing import Any, TypeAlias

# Takes a, b and t. Given one value twice and a `t` of 0, it makes an exact copy.
Blend: TypeAlias = Callable[[Any, Any, float], Any]

# Below this sine, rounding would choose the direction from one rotation to the other.
_LEAST_ARC = 1e-9


def line(lo: float, hi: float) -> Blend:
    def blend(a: float, b: float, t: float) -> float:
        if a == b:
            return a
        value = a + (b - a) * t
        if not isfinite(value):
            return a if t < 1.0 else b
        return lo if value < lo else hi if value > hi else value

    return blend


def circle(turn: float) -> Blend:
    half = turn / 2

    def blend(a: float, b: float, t: float) -> float:
        if not t:
            return a
        way = (b - a) % turn
        value = (a + (way - turn if way > half else way) * t) % turn
        if value < turn:
            return value
        # The remainder of a tiny negative number rounds up to a whole turn.
        return 0.0 if value == turn else a if t < 1.0 else b

    return blend


def sphere(a: Sequence[float], b: Sequence[float], t: float) -> Sequence[float]:
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    a_length = sqrt(ax * ax + ay * ay + az * az + aw * aw)
    b_length = sqrt(bx * bx + by * by + bz * bz + bw * bw)
    if t and a_length and b_length:
        ax, ay, az, aw = ax / a_length, ay / a_length, az / a_length, aw / a_length
        dot = ax * bx + ay * by + az * bz + aw * bw
        # q and -q are one rotation, and the nearer of them gives the short way.
        scale = -b_length if dot < 0 else b_length
        dot /= scale
        # The part of b that is at right angles to a.
        x, y = bx / scale - dot * ax, by / scale - dot * ay
        z, w = bz / scale - dot * az, bw / scale - dot * aw
        sine = sqrt(x * x + y * y + z * z + w * w)
        angle = atan2(sine, dot) * t
        if sine > _LEAST_ARC and isfinite(angle):
            p, q = cos(angle), sin(angle) / sine
            return p * ax + q * x, p * ay + q * y, p * az + q * z, p * aw + q * w
    return (a if t < 1.0 else b)[:]
