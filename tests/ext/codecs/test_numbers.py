"""Integers, floats, steps, angles and rotations. The conformance vectors pin more bytes."""

import math
import sys
from fractions import Fraction
from random import Random
from typing import Annotated

import numpy as np
import pytest
from annotated_types import Ge, Gt, Interval, Le, Lt

import tightwire as tw
from tests.helpers.arena import Coord, Player, Stance, bits_of, round_trip

Quaternion = tuple[float, float, float, float]
Facing = Annotated[Quaternion, tw.Rotation(10)]
Tenths = Annotated[float, tw.Angle(step=0.1)]


def test_a_player_takes_five_bytes():
    data = tw.encode(Player(3.56, 90, 100))
    assert data.hex() == "64c9b49001"
    assert tw.decode(data, Player) == Player(3.56, 90.0, 100, Stance.STAND, None)


@pytest.mark.parametrize(
    ("annotation", "value", "bits"),
    [
        (Coord, 0.0, 17),
        (Annotated[float, tw.Angle(step=1)], 0.0, 9),
        (Annotated[int, tw.Range(0, 100)], 0, 7),
        (Annotated[int, tw.Range(0, 128)], 0, 8),
        (Annotated[int, tw.Range(5, 5)], 5, 0),
        (Annotated[int, tw.Range(-(2**63), 2**63 - 1)], 2**63 - 1, 64),
        (Annotated[int, Interval(gt=0, lt=5)], 4, 2),
        (Annotated[int, Ge(0), Le(3)], 3, 2),
        (Annotated[int, Ge(0)], 64, 16),
        (Annotated[int, tw.Range(0, 100), tw.Range(90, 200)], 100, 4),
        (Annotated[Coord, tw.Range(0, 1)], 0.37, 7),
        (Annotated[float, tw.Range(0, 1)], 0.3, 64),
        (Annotated[tw.u8, tw.Range(1, 2)], 2, 8),
        (Annotated[tw.u8, tw.Bits(3)], 7, 3),
        (Annotated[int, tw.Bits(3), tw.u16], 300, 16),
        (Annotated[int, "a note", object(), tw.Bits(3)], 7, 3),
        (tw.u16 | None, None, 1),
        (tw.u16 | None, 0, 17),
        (Annotated[int | None, tw.Range(0, 3)], 3, 3),
        (Facing, (0, 0, 0, 1), 32),
    ],
)
def test_markers_decide_the_width(annotation, value, bits):
    assert bits_of(value, annotation) == bits
    assert round_trip(value, annotation) == value


def test_with_a_storage_marker_the_value_itself_is_stored():
    assert tw.encode(100, Annotated[tw.u8, tw.Range(1, 100)]) == b"\x64"
    assert tw.encode(100, Annotated[int, tw.Range(1, 100)]) == b"\x63"
    assert tw.encode(-0.02, Annotated[float, tw.Range(-1, 1, step=0.01), tw.i8]) == b"\xfe"


@pytest.mark.parametrize(
    ("value", "expected"), [(254, "fe"), (255, "ff00"), (509, "fffe"), (510, "ffff00")]
)
def test_a_chain_spends_a_byte_on_each_whole_255(value, expected):
    assert tw.encode(value, tw.chain).hex() == expected


@pytest.mark.parametrize(
    ("annotation", "inside", "outside"),
    [
        (Annotated[int, Gt(0)], 1, 0),
        (Annotated[int, Lt(0.5)], 0, 1),
        (Annotated[float, Gt(0)], 5e-324, 0.0),
        (Annotated[float, Lt(1)], math.nextafter(1, 0), 1.0),
        (Annotated[float, Ge(0)], math.inf, math.nan),
        (Annotated[tw.f32, Gt(0)], 2.0**-149, 0.0),
    ],
)
def test_a_one_sided_limit_checks_both_ways(annotation, inside, outside):
    assert round_trip(inside, annotation) == inside
    with pytest.raises(tw.EncodeError, match="outside"):
        tw.encode(outside, annotation)
    unlimited = tw.f32 if "f32" in repr(annotation) else type(inside)
    with pytest.raises(tw.DecodeError, match="outside"):
        tw.decode(tw.encode(outside, unlimited), annotation)


@pytest.mark.parametrize("value", [32, -1, 2**70, 10**5000, 1.5, 1.0, "1", None, b"1"], ids=type)
@pytest.mark.parametrize("storage", [tw.Bits(5), tw.u8, tw.u64, tw.varuint, tw.chain, tw.metasize])
def test_an_int_field_never_masks_or_converts(value, storage):
    class Hit(tw.Message):
        amount: Annotated[int, tw.Range(0, 31), storage]

    with pytest.raises(tw.EncodeError) as caught:
        tw.encode([Hit(31), Hit(value)], list[Hit])
    assert caught.value.path == "[1].amount"


@pytest.mark.parametrize("bits", range(1, 65))
def test_a_declared_width_holds_its_ends_and_nothing_past_them(bits):
    half = 2 ** (bits - 1)
    for signed, lo, hi in (True, -half, half - 1), (False, 0, 2 * half - 1):
        annotation = list[Annotated[int, tw.Bits(bits, signed)]]
        assert round_trip([lo, hi, 0, hi, lo], annotation) == [lo, hi, 0, hi, lo]
        for value in lo - 1, hi + 1:
            with pytest.raises(tw.EncodeError, match=f"{value} is outside {lo}..{hi}"):
                tw.encode([value], annotation)


@pytest.mark.parametrize("format", [tw.formats.NATIVE, tw.Format("msb", "big")])
def test_fields_of_64_ones_survive_every_offset(format):
    Widest = Annotated[int, tw.Range(-(2**63), 2**63 - 1)]
    # An odd count of bits in each item brings its fields to every offset.
    annotation = list[tuple[tw.u64, tw.i64, Widest, bool]]
    items = [(2**64 - 1, -1, 2**63 - 1, False)] * 64
    data = tw.encode(items, annotation, format=format)
    assert int.from_bytes(data[1:]).bit_count() == 64 * 3 * 64
    assert tw.decode(data, annotation, format=format) == items


@pytest.mark.parametrize("annotation", [tw.u64, tw.varuint, tw.metasize])
def test_unsigned_64_bit_types_refuse_what_would_wrap(annotation):
    assert round_trip(2**64 - 1, annotation) == 2**64 - 1
    for value in (-1, -(2**63), 2**64):
        with pytest.raises(tw.EncodeError, match="outside"):
            tw.encode(value, annotation)


def test_clamping_takes_the_nearer_end_but_never_nan():
    assert round_trip(2**99, Annotated[int, tw.Range(0, 9, clamp=True)]) == 9
    for step in (None, 0.5):
        clamped = Annotated[float, tw.Range(-1, 1, step=step, clamp=True)]
        assert [round_trip(value, clamped) for value in (-math.inf, 7)] == [-1, 1]
        with pytest.raises(tw.EncodeError, match="nan"):
            tw.encode(math.nan, clamped)


@pytest.mark.parametrize("annotation", [tw.f16, tw.f32, float, tw.f80])
def test_a_plain_float_keeps_nan_infinity_and_negative_zero(annotation):
    for value in (math.nan, math.inf, -math.inf, -0.0):
        assert repr(round_trip(value, annotation)) == repr(value)


@pytest.mark.parametrize(
    ("value", "annotation"), [(1e39, tw.f32), (-65520, tw.f16), (10**400, float)], ids=type
)
def test_float_overflow_is_an_error(value, annotation):
    with pytest.raises(tw.EncodeError, match="too large"):
        tw.encode(value, annotation)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_steps_refuse_what_is_not_finite(value):
    for each, annotation in [(value, Coord), (value, Tenths), ((value, 0, 0, 1), Facing)]:
        with pytest.raises(tw.EncodeError):
            tw.encode(each, annotation)


@pytest.mark.parametrize("value", ["1.0", None, 1j, [1.0]])
def test_a_float_field_refuses_other_types(value):
    for annotation in (float, Coord, Tenths):
        with pytest.raises(tw.EncodeError, match="expected a float"):
            tw.encode(value, annotation)


def test_zero_and_decimal_values_come_back_exactly():
    assert repr(round_trip(0.0, Annotated[float, tw.Range(-10, 10, step=0.3)])) == "0.0"
    values = [float(f"{k}e-2") for k in range(-51200, 51201)]
    assert round_trip(values, list[Coord]) == values


@pytest.mark.parametrize(("hi", "step", "top"), [(255, 1, 255), (1, 0.1, 1), (10, 0.6, 9.6)])
def test_the_top_of_a_range_never_wraps(hi, step, top):
    stepped = Annotated[float, tw.Range(0, hi, step=step)]
    assert round_trip(hi, stepped) == round_trip(math.nextafter(hi, 0), stepped) == top


@pytest.mark.parametrize("step", [0.01, 0.3, 1 / 3, math.pi / 1000, 7, 1e-9])
def test_encoding_a_decoded_value_gives_the_same_bytes(step):
    random = Random(2)
    values = [random.uniform(-1000, 1000) for _ in range(1000)]
    annotation = list[Annotated[float, tw.Range(-1000, 1000, step=step)]]
    decoded = round_trip(values, annotation)
    assert tw.encode(decoded, annotation) == tw.encode(values, annotation)
    assert max(abs(a - b) for a, b in zip(values, decoded, strict=True)) <= step


def test_halves_round_up_on_both_sides_of_zero():
    whole = list[Annotated[float, tw.Range(-9, 9, step=1)]]
    assert round_trip([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5], whole) == [-2, -1, 0, 1, 2, 3]


def test_angles_wrap_into_one_turn():
    assert round_trip([-1, 360, 359.96, -725], list[Tenths]) == [359, 0, 0, 355]
    radians = Annotated[float, tw.Angle(math.tau / 256, math.tau)]
    assert tw.encode(-math.pi / 2, radians) == bytes([192])


def test_the_identity_rotation_is_exact_at_every_width():
    for bits in range(3, 33):
        assert round_trip((0, 0, 0, 1), Annotated[Quaternion, tw.Rotation(bits)]) == (0, 0, 0, 1)


def test_a_rotation_and_its_negative_arrive_as_the_same_rotation():
    random = Random(3)
    for _ in range(500):
        parts = [random.choice([1, -1, random.gauss(0, 1)]) for _ in range(4)]
        q = tuple(part / math.hypot(*parts) for part in parts)
        assert tw.encode(q, Facing) == tw.encode(tuple(-part for part in q), Facing)
        once = round_trip(q, Facing)
        for before, after in [(q, once), (once, round_trip(once, Facing))]:
            distance = min(math.dist(before, after), math.dist(before, [-part for part in after]))
            assert distance < 2 / (511 * math.sqrt(2))


def test_any_rotation_that_decodes_has_unit_length():
    lengths = []
    for code in range(2**11):
        try:
            q = tw.decode(code.to_bytes(2, "little"), Annotated[Quaternion, tw.Rotation(3)])
        except tw.DecodeError:
            continue
        lengths.append(math.hypot(*q))
    assert 1000 < len(lengths) < 2**11
    assert lengths == pytest.approx([1] * len(lengths))


@pytest.mark.parametrize(
    ("scalar", "plain", "annotation"),
    [
        (np.uint8(200), 200, tw.u8),
        (np.int64(-5), -5, int),
        (np.uint64(2**64 - 1), 2**64 - 1, tw.u64),
        (np.int16(3), 3, Coord),
        (np.float16(1.5), 1.5, tw.f32),
        (np.float32(3.5), 3.5, Coord),
        (np.float64(0.1), 0.1, float),
        (np.float32("inf"), math.inf, tw.f16),
        (np.bool_(True), True, bool),
        (np.str_("é"), "é", str),
        (np.bytes_(b"ab"), b"ab", bytes),
        (tuple(np.array([0, 0, 0, 1], np.float32)), (0, 0, 0, 1), Facing),
        (Fraction(7, 2), 3.5, float),
    ],
)
def test_numpy_scalars_count_as_pythons(scalar, plain, annotation):
    assert tw.encode(scalar, annotation) == tw.encode(plain, annotation)


@pytest.mark.parametrize(
    ("scalar", "annotation"),
    [(np.int8(-1), tw.u8), (np.float32(1), tw.u8), (np.uint8(1), bool), (np.array([1, 2]), tw.u8)],
)
def test_numpy_values_are_checked_like_pythons(scalar, annotation):
    with pytest.raises(tw.EncodeError):
        tw.encode(scalar, annotation)


def test_reused_number_objects_never_change_under_their_holder():
    class Pair(tw.Message):
        whole: tw.i32
        real: float

    kept = [round_trip(Pair(10**6 + i, i + 0.5)) for i in range(100)]
    kept = [(pair.whole, pair.real) for pair in kept]
    for i in range(1000):
        assert round_trip(Pair(-70_000 - i, sys.float_info.max)).whole == -70_000 - i
    assert kept == [(10**6 + i, i + 0.5) for i in range(100)]
