"""A long list of records is written a field at a time, and must not differ from one by one."""

import enum
import math
import random
from typing import Annotated

import pytest

import tightwire as tw

pytestmark = pytest.mark.usefixtures("kernels")

FORMATS = [tw.formats.NATIVE, tw.Format(bit_order="msb", byte_order="big", bool_bits=8)]
Stance = enum.IntEnum("Stance", {"LOW": -3, "MIDDLE": 0, "HIGH": 70})


def halfway(step, lo, hi):
    def draw(rng):
        middle = (rng.uniform(lo, hi) // step + 0.5) * step
        near = rng.choice([middle, math.nextafter(middle, lo), math.nextafter(middle, hi)])
        return rng.choice([lo, hi, rng.uniform(lo, hi), min(hi, max(lo, near)), -0.0])

    return draw


def steps(lo, hi, step, *markers):
    return Annotated[(float, tw.Range(lo, hi, step=step), *markers)], halfway(step, lo, hi)


FIELDS = [
    (bool, lambda rng: rng.random() < 0.5),
    (tw.i16, lambda rng: rng.randint(-32768, 32767)),
    (Annotated[int, tw.Range(5, 2**50)], lambda rng: rng.choice([5, 2**50, 2**31])),
    (Stance, lambda rng: rng.choice(list(Stance))),
    (tw.f32, lambda rng: rng.uniform(-9, 9)),
    (tuple[bool, tuple[tw.u8, tw.f32]], lambda rng: (True, (rng.randrange(256), rng.random()))),
    steps(-512, 512, 0.01),
    steps(-10, 10, 0.3),
    steps(-100, 100, 0.5, tw.i16),
    steps(-(2**28), 2**28 - 1, 1),
    steps(-(2**40), 2**40, 0.25),
    (Annotated[float, tw.Angle(step=1)], halfway(1, -360, 719)),
    (Annotated[float, tw.Angle(step=7.5)], halfway(7.5, -360, 720)),
    (Annotated[float, tw.Angle(step=2**-20)], halfway(2**-20, -360, 719)),
]


def one_by_one(rows, kind, format):
    packet = tw.Packet(format=format)
    packet.write_uint(5, 3)
    packet.write_varuint(len(rows))
    for row in rows:
        packet.write(row, kind)
    return bytes(packet)


def at_once(rows, kind, format):
    return tw.encode((5, rows), tuple[Annotated[int, tw.Bits(3)], list[kind]], format=format)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("length", [15, 16, 17, 32, 33, 64, 79, 80, 1100])
def test_a_list_has_the_bytes_of_its_records(length, format):
    rng = random.Random(length)
    for _ in range(4 if length > 100 else 20):
        kinds, draws = zip(*rng.choices(FIELDS, k=rng.choice([1, 3, 8, 40])), strict=True)
        rows = [tuple(draw(rng) for draw in draws) for _ in range(length)]
        assert at_once(rows, tuple[kinds], format) == one_by_one(rows, tuple[kinds], format)


class Point(tw.Message):
    x: Annotated[float, tw.Range(-1, 1, step=0.25)]
    yaw: Annotated[float, tw.Angle(step=1)]
    team: Annotated[int, tw.Range(0, 3, clamp=True)]


class Holder(tw.Message):
    point: Point


@pytest.mark.parametrize("at", [0, 15, 19, 63, 64, 99])
@pytest.mark.parametrize("odd", [Point(1, 720, 0), Point(True, -361.0, 0), Point(0.0, 0.0, 9)])
def test_an_unusual_record_among_plain_ones_is_converted(odd, at):
    rows = [Point(0.5, float(i), i % 4) for i in range(100)]
    rows[at] = odd
    assert at_once(rows, Point, None) == one_by_one(rows, Point, None)


@pytest.mark.parametrize(("length", "at"), [(16, 0), (20, 19), (100, 63), (100, 64), (2000, 1500)])
@pytest.mark.parametrize(
    ("bad", "path"),
    [
        (Holder(Point(1.01, 0.0, 0)), ".point.x"),
        (Holder(Point(math.nan, 0.0, 0)), ".point.x"),
        (Holder(Point(0.0, math.inf, 0)), ".point.yaw"),
        (Holder(Point(0.0, 0.0, "1")), ".point.team"),
        (Holder(Point.__new__(Point)), ".point.x"),
        (Holder.__new__(Holder), ".point"),
        (Holder((0.0, 0.0, 0)), ".point"),
        (None, ""),
    ],
    ids=range(8),
)
def test_a_bad_record_is_named_by_its_index(bad, path, length, at):
    rows = [Holder(Point(0.5, 1.0, 2))] * length
    rows[at] = bad
    with pytest.raises(tw.EncodeError) as caught:
        tw.encode(rows, list[Holder])
    assert caught.value.path.endswith(f"[{at}]{path}")
