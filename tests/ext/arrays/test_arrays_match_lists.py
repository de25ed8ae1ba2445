"""An array and a list of the same items give the same bytes, values and errors."""

import enum
import math
import random
from typing import Annotated, Literal

import numpy as np
import pytest

import tightwire as tw

pytestmark = pytest.mark.usefixtures("kernels")

FORMATS = [
    tw.formats.NATIVE,
    tw.Format(bit_order="msb", byte_order="big"),
    tw.Format(bit_order="msb", byte_order="little", bool_bits=8),
    tw.Format(byte_order="big"),
    tw.formats.BITBUFFER.replace(length=None),
    tw.formats.LIDGREN,
    tw.formats.JAVA,
]
INTEGER_DTYPES = [np.dtype(kind + size) for kind in "iu" for size in "1248"]

Dense = enum.Enum("Dense", "A B C D E", start=0)
Sparse = enum.IntEnum("Sparse", {"A": -3, "B": 0, "C": 7, "D": 300, "E": 301})
Gappy = enum.Flag("Gappy", {"A": 1, "B": 4, "C": 512})


def ints(lo, hi, *markers, **options):
    kind = Annotated[(int, *markers)] if markers else Annotated[int, tw.Range(lo, hi, **options)]
    return kind, lambda rng: rng.choice([lo, hi, rng.randint(lo, hi), rng.randint(lo, hi)])


def reals(lo, hi, kind, step=1):
    def draw(rng):
        halfway = (rng.uniform(lo, hi) // step + 0.5) * step
        return rng.choice([lo, hi, rng.uniform(lo, hi), min(hi, max(lo, halfway))])

    return kind, draw


def steps(lo, hi, step, *markers):
    return reals(lo, hi, Annotated[(float, tw.Range(lo, hi, step=step), *markers)], step)


def one_of(kind, values):
    return kind, lambda rng: rng.choice(values)


def floats(kind, least_exponent, most_exponent):
    def draw(rng):
        # Few significant bits, so that many values lie just halfway.
        short = math.ldexp(rng.randint(-4095, 4095), rng.randint(least_exponent, most_exponent))
        usual = [short, rng.uniform(-9, 9)]
        return rng.choice([*usual * 8, math.inf, -math.inf, math.nan, -0.0])

    return kind, draw


NUMBERS = {
    "bool": one_of(bool, [False, True]),
    "wide bool": one_of(Annotated[bool, tw.i16], [False, True]),
    "u8": ints(0, 255, tw.u8),
    "i8": ints(-128, 127, tw.i8),
    "i16": ints(-(2**15), 2**15 - 1, tw.i16),
    "u32": ints(0, 2**32 - 1, tw.u32),
    "u64": ints(0, 2**64 - 1, tw.u64),
    "i64": ints(-(2**63), 2**63 - 1, tw.i64),
    "limited u16": ints(1, 100, tw.u16, tw.Range(1, 100)),
    "limited i32": ints(0, 100, tw.i32, tw.Range(0, 100)),
    "signed 13": ints(-4096, 4095, tw.Bits(13, signed=True)),
    "signed 61": ints(-(2**60), 2**60 - 1, tw.Bits(61, signed=True)),
    "biased byte": ints(-128, 127),
    "biased 24": ints(-5, 2**24 - 100),
    "far off": ints(2**63 + 5, 2**63 + 1000),
    "all 64": ints(-(2**63), 2**63 - 1),
    "clamped": (ints(-20, 90, clamp=True)[0], lambda rng: rng.randint(-30, 120)),
    "enum": one_of(Dense, list(Dense)),
    "sparse enum": one_of(Sparse, list(Sparse)),
    "open enum": one_of(Annotated[Sparse | int, tw.i16], [*Sparse, 5, -9]),
    "literal": one_of(Literal[2, 3, 50], [2, 3, 50]),
    "flags": one_of(Gappy, [Gappy(0), Gappy.A, Gappy.B | Gappy.C]),
    "f16": floats(tw.f16, -38, 3),
    "f32": floats(tw.f32, -165, 115),
    "f64": floats(float, -1080, 1000),
    "f80": floats(tw.f80, -1080, 1000),
    "bounded f16": reals(0, 0.1, Annotated[tw.f16, tw.Range(0, 0.1)]),
    "clamped f32": reals(-2, 2, Annotated[tw.f32, tw.Range(-1, 1, clamp=True)]),
    "coordinate": steps(-512, 512, 0.01),
    "ragged ends": steps(-1.009, 1.009, 0.01),
    "thirds": steps(-10, 10, 0.3),
    "stored steps": steps(-100, 100, 0.25, tw.i16),
    "fine steps": steps(-1e6, 1e6, 1e-6),
    "clamped steps": reals(-2, 2, Annotated[float, tw.Range(-1, 1, step=0.07, clamp=True)]),
    "angle": reals(-360, 719.9, Annotated[float, tw.Angle(0.1)], 0.1),
    "spun angle": reals(-1e4, 1e4, Annotated[float, tw.Angle(360 / 256)]),
}


def message_of(fields, **options):
    annotations = {name: kind for name, (kind, _) in fields.items()}
    cls = type(tw.Message)("Item", (tw.Message,), {"__annotations__": annotations}, **options)
    return cls, lambda rng: cls(*[draw(rng) for _, draw in fields.values()])


def random_message(rng, depth=0):
    choices = [*NUMBERS.values(), ints(5, 5)]
    fields = {f"f{i}": rng.choice(choices) for i in range(rng.randint(0, 6))}
    if depth < 2 and rng.random() < 0.4:
        fields["inner"] = random_message(rng, depth + 1)
    return message_of(fields | {"last": rng.choice(list(NUMBERS.values()))})


def cells(value):
    if isinstance(value, tw.Message):
        return tuple(cells(getattr(value, name)) for name in value.__match_args__)
    return value.value if isinstance(value, enum.Enum) else value


def both(item, *markers):
    return (
        Annotated[(np.ndarray, tw.ArrayOf(item), *markers)],
        Annotated[(list[item], *markers, None)],
    )


def unrounded(dtype):
    if dtype.names:
        return np.dtype([(name, unrounded(dtype[name])) for name in dtype.names])
    return np.dtype(float) if dtype.kind == "f" else dtype


def as_array(items, item):
    dtype = tw.decode(b"\0", both(item)[0]).dtype
    return np.array([cells(each) for each in items], unrounded(dtype))


def written(value, kind, format=tw.formats.NATIVE, offset=0):
    packet = tw.Packet(format=format)
    packet.write_uint(2**offset - 1, offset)
    try:
        packet.write(value, kind)
    except tw.EncodeError as error:
        return str(error)
    packet.write_uint(5, 3)
    return bytes(packet)


def read(data, kind, format=tw.formats.NATIVE, offset=0):
    packet = tw.Packet(data, format=format)
    try:
        packet.read_uint(offset)
        value = packet.read(kind)
    except tw.DecodeError as error:
        return type(error), str(error), error.bit_offset
    values = value.tolist() if isinstance(value, np.ndarray) else list(map(cells, value))
    return repr(values), packet.read_pos  # as text, NaN is itself and -0.0 is not 0.0


def disguises(array):
    yield array
    yield np.repeat(array, 3)[::3]
    yield array[::-1].copy()[::-1]
    yield array.astype(array.dtype.newbyteorder())
    yield np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)  # unaligned, read-only


def check(rng, item, draw, count, format, offset):
    array_kind, list_kind = both(item)
    items = [draw(rng) for _ in range(count)]
    data = written(items, list_kind, format, offset)
    assert isinstance(data, bytes)
    for array in disguises(as_array(items, item)):
        assert written(array, array_kind, format, offset) == data
    damaged = bytearray(data)
    for _ in range(3):
        damaged[rng.randrange(len(data))] = rng.choice([255, rng.randrange(256)])
    for each in data, damaged, data[: rng.randrange(len(data))]:
        assert read(each, array_kind, format, offset) == read(each, list_kind, format, offset)


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers_match_in_every_format(name):
    rng = random.Random(name)
    for format in FORMATS:
        for count in 0, rng.randrange(1, 16), rng.randrange(16, 80):
            check(rng, *NUMBERS[name], count, format, rng.choice([0, rng.randrange(8)]))
    check(rng, *NUMBERS[name], 2100, rng.choice(FORMATS), rng.randrange(8))


@pytest.mark.parametrize("seed", range(20))
def test_random_messages_match(seed):
    rng = random.Random(seed)
    for count in 1, 40, 270:
        check(rng, *random_message(rng), count, rng.choice(FORMATS), rng.randrange(8))


@pytest.mark.parametrize("bits", range(1, 65))
def test_every_width_offset_and_tail_matches(bits):
    rng = random.Random(bits)
    array_kind, list_kind = both(Annotated[int, tw.Bits(bits)])
    numbers = [rng.getrandbits(bits) for _ in range(48)]
    dtypes = [each for each in INTEGER_DTYPES if np.iinfo(each).max >= 2**bits - 1]
    arrays = [np.array(numbers, dtype) for dtype in dtypes]
    for format in FORMATS[: 2 if bits % 8 else 4]:
        for offset in range(8):
            for count in range(32, 48):
                data = written(numbers[:count], list_kind, format, offset)
                array = rng.choice(arrays)[:count]
                assert written(array, array_kind, format, offset) == data
                # Spare bytes let the kernels read in place.
                packet = tw.Packet(data + b"\xff" * rng.choice([0, 40]), format=format)
                packet.read_pos = offset
                assert packet.read(array_kind).tolist() == numbers[:count]


@pytest.mark.parametrize("name", [name for name in NUMBERS if name not in ("enum", "flags")])
def test_any_dtype_is_taken_or_refused_as_its_values_would_be(name):
    rng = random.Random(name)
    item, draw = NUMBERS[name]
    array_kind, list_kind = both(item)
    for dtype in *INTEGER_DTYPES, *map(np.dtype, "?efdO"):
        odd = [-1, 2, 101, 2**7, 2**15 - 1, 2**31, -(2**31), 2**32 + 1, 2**53, -(2**63), 2**63]
        if dtype.kind == "f":
            odd += [math.nan, math.inf, 512.001, 65520.0, 1e39, 1e308]
        for value in odd:
            with np.errstate(all="ignore"):
                array = np.resize(as_array([draw(rng) for _ in range(4)], item), 40).astype(dtype)
                array[rng.randrange(40)] = np.array(value).astype(dtype)
            if "would change" not in str(outcome := written(array, array_kind)):
                assert outcome == written(array.tolist(), list_kind)


@pytest.mark.parametrize("index", [0, 255, 256, 1024, 2999])
def test_first_bad_value_is_the_one_reported(index):
    inner = message_of({"x": NUMBERS["coordinate"], "hp": ints(0, 100)})
    item, draw = message_of({"id": ints(0, 100), "inner": inner})
    rng = random.Random(0)
    items = [draw(rng) for _ in range(3001)]
    items[index].inner.hp, items[index + 1].id = 101, 102
    array_kind, list_kind = both(item)
    error = f"[{index}].inner.hp: 101 is outside 0..100"
    assert written(as_array(items, item), array_kind) == written(items, list_kind) == error


@pytest.mark.parametrize(
    "marker", [tw.MaxLen(20), tw.Fixed(20), tw.Prefix(tw.Bits(4)), tw.Prefix(tw.u16), tw.Rest()]
)
def test_length_markers_match(marker):
    array_kind, list_kind = both(Annotated[int, tw.Bits(19)], marker)
    for count in 0, 15, 20, 21:
        data = written(list(range(count)), list_kind)
        outcome = written(np.arange(count), array_kind)
        if isinstance(data, str):
            assert outcome.partition(" has ")[2] == data.partition(" has ")[2]
            continue
        assert outcome == data
        for each in data, data[:-1], data + b"\0", b"\xff" + data:
            assert read(each, array_kind) == read(each, list_kind)


@pytest.mark.parametrize("offset", [0, 3])
def test_item_with_its_own_bit_order_matches(offset):
    item = message_of({"a": ints(0, 30), "b": ints(0, 2000)}, format=FORMATS[1])
    check(random.Random(0), *item, 50, FORMATS[0], 0)
    array_kind, list_kind = both(item[0])
    items = [item[0](1, 2)]
    assert written(as_array(items, item[0]), array_kind, offset=offset) == written(
        items, list_kind, offset=offset
    )
    assert read(b"\x08" * 30, array_kind, offset=offset) == read(
        b"\x08" * 30, list_kind, offset=offset
    )


@pytest.mark.parametrize("levels", [62, 63, 64])
def test_nesting_stops_at_the_same_level(levels):
    item, _ = message_of({"a": NUMBERS["u8"]})
    kinds, values = both(item), (as_array([item(1)], item), [item(1)])
    for _ in range(levels):
        kinds, values = [list[kind] for kind in kinds], [[value] for value in values]
    assert written(values[0], kinds[0]) == written(values[1], kinds[1])
    if levels > 62:
        assert read(b"\1" * 70, kinds[0]) == read(b"\1" * 70, kinds[1])


@pytest.mark.parametrize("step", [0.01, 0.1, 0.3, 1 / 3, 360 / 256, 7, 1e-3, 1e-6, 0.123457])
@pytest.mark.parametrize("most", [100, 51200, 2**22, 2**28 - 1, 2**31 - 2])
def test_steps_decode_to_exactly_the_quotient(step, most):
    item = Annotated[float, tw.Range(-most * step, most * step, step=step), tw.i32]
    array_kind, list_kind = both(item)
    counts = np.random.default_rng(0).integers(1 - most, most, 20_000)
    data = tw.encode(counts, both(tw.i32)[0])
    assert tw.decode(data, array_kind).tolist() == tw.decode(data, list_kind)


@pytest.mark.parametrize("bits", range(2, 33))
def test_steps_match_at_every_width(bits):
    rng, top = random.Random(bits), 2 ** (bits - 1) - 1
    for storage in (), (tw.Bits(bits, signed=True),):
        for format in FORMATS[:4]:
            item = steps(-top / 4, top / 4, 0.25, *storage)
            check(rng, *item, rng.randrange(32, 48), format, rng.choice([0, rng.randrange(8)]))


@pytest.mark.parametrize("name", ["limited u16", "limited i32", "clamped", "coordinate", "angle"])
@pytest.mark.parametrize("index", [None, 17, 16383, 20_001, 39_999])
def test_long_arrays_match_wherever_a_fault_lies(name, index):
    item, draw = NUMBERS[name]
    rng, (array_kind, list_kind) = random.Random(0), both(item, tw.Prefix(tw.u16))
    array = np.resize(as_array([draw(rng) for _ in range(997)], item), 40_000)
    data = bytearray(written(array, array_kind))
    if index is not None:
        array[index] = math.nan if array.dtype.kind == "f" else 101
        at = 2 + index * (len(data) - 7) // len(array)
        data[at : at + 4] = b"\xff" * 4
    assert written(array, array_kind) == written(array.tolist(), list_kind)
    assert read(data, array_kind) == read(data, list_kind)


@pytest.mark.parametrize("bad", [math.nan, -math.nan, math.inf, -math.inf, 1e300, -5e-324, 1.0001])
def test_bad_float_is_caught_in_every_lane(bad):
    array_kind, list_kind = both(Annotated[float, tw.Range(0, 1, step=0.01)])
    for index in range(32):
        array = np.resize([0.0, -0.0, 1.0], 32)
        array[index] = bad
        assert written(array, array_kind) == written(array.tolist(), list_kind)
