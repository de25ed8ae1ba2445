import collections
import enum
import gc
import itertools
import math
import struct
import sys
import threading
import tracemalloc
from typing import Any

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tightwire as tw
from tightwire.package import dumps, loads

MSB = tw.Format(bit_order="msb")
EDGES = [n + d for bits in range(0, 80, 4) for n in (2**bits, -(2**bits)) for d in (-1, 0, 1)]
TEXT = st.sampled_from(["a", "id", "é", "", "long" * 20]) | st.text() | st.text("ab", max_size=70)
SCALARS = st.none() | st.booleans() | st.floats() | st.floats(width=32) | TEXT | st.binary()
KEYS = st.recursive(
    SCALARS | st.integers(-(2**63), 2**64 - 1), lambda keys: st.lists(keys, max_size=3).map(tuple)
)
VALUES = st.recursive(
    SCALARS | st.integers() | st.sampled_from(EDGES),
    lambda inner: (
        st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner, max_size=4)
    ),
    max_leaves=15,
)
SAMPLE = [
    {"name": "ada", "at": (1.5, 0.1), "id": 70000, (1, "name"): [None, True, -300, 2**70]},
    {"name": "é漢😀", "at": (), "id": 9, b"\x00\xff": {"ada": 200, "x" * 70: 1000}},
]
seeded = settings(max_examples=80, derandomize=True, deadline=None, database=None)


class Wire:
    """A writer that follows docs/wire-format-packages.md, and can be made to break its rules."""

    def __init__(self, order="lsb"):
        self.step = -1 if order == "lsb" else 1
        self.parts = []
        self.strings = {}

    def bits(self, number, count):
        self.parts.append(f"{number:0{count}b}"[:: self.step] if count else "")
        return self

    def size(self, number):
        width = number.bit_length()
        return self.bits(0, width).bits(1, 1).bits(number, width)

    def head(self, tag, size):
        return self.bits(tag, 4).size(size)

    def blob(self, tag, data):
        self.head(tag, len(data))
        for byte in data:
            self.bits(byte, 8)
        return self

    def values(self, *values):
        for value in values:
            self.value(value)
        return self

    def value(self, value):
        match value:
            case None | bool():
                return self.bits([None, False, True].index(value), 4)
            case int() if 0 <= value < 65536:
                tag, count = (3, 4) if value < 16 else (4, 8) if value < 256 else (5, 16)
                return self.bits(tag, 4).bits(value, count)
            case int():
                tag, rest = (7, -1 - value) if value < 0 else (6, value)
                return self.blob(tag, rest.to_bytes((rest.bit_length() + 7) // 8, "little"))
            case float():
                with np.errstate(all="ignore"):
                    tag, code = (8, ">f") if float(np.float32(value)) == value else (9, ">d")
                data = struct.pack(code, value)
                return self.bits(tag, 4).bits(int.from_bytes(data), 8 * len(data))
            case str() if value in self.strings:
                return self.head(11, self.strings[value])
            case str():
                self.strings[value] = len(self.strings)
                return self.blob(10, value.encode())
            case bytes():
                return self.blob(12, value)
            case dict():
                return self.head(15, len(value)).values(*itertools.chain(*value.items()))
        return self.head(13 if type(value) is list else 14, len(value)).values(*value)

    def __bytes__(self):
        text = "".join(self.parts)
        text += "0" * (-len(text) % 8)
        return bytes(int(text[i : i + 8][:: self.step], 2) for i in range(0, len(text), 8))


def nested(levels, wrap=lambda inner: [inner]):
    value = None
    for _ in range(levels):
        value = wrap(value)
    return value


def refusal(wire):
    with pytest.raises(tw.DecodeError) as caught:
        loads(bytes(wire))
    return caught.value


def peak_memory(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@seeded
@given(VALUES, st.integers(0, 7))
def test_bytes_follow_the_standard_and_values_keep_their_types(value, offset):
    assert dumps(value) == bytes(Wire().value(value))
    assert repr(loads(dumps(value))) == repr(value)
    for format in tw.formats.NATIVE, MSB:
        packet = tw.Packet(format=format)
        packet.write_uint(0, offset)
        packet.write(value, Any)
        assert bytes(packet) == bytes(Wire(format.bit_order).bits(0, offset).value(value))
        packet.read_uint(offset)
        assert repr(packet.read(Any)) == repr(value)
        assert packet.bits_left == 0


@pytest.mark.parametrize("format", [tw.formats.NATIVE, MSB])
@pytest.mark.parametrize(
    "value",
    [
        EDGES * 20,
        [str(n % 700) for n in range(3000)],
        ["x" * n for n in range(300)],
        {n << 40: -0.1 * n for n in range(3000)},
    ],
    ids=["ints", "repeats", "lengths", "dict"],
)
def test_large_values_follow_the_standard(value, format):
    data = tw.encode(value, Any, format=format)
    assert data == bytes(Wire(format.bit_order).value(value))
    assert tw.decode(data, Any, format=format) == value


def test_golden_bytes():
    golden = "cf95b785c12992ac6e8e4e791ad95c236708d9385c44c039c0e99e7024020000fc80b0ff01"
    value = {"map": "dust", "ids": [3, 200, 70000, -2], ("map", 1): (0.5, None, True, b"\xff")}
    assert dumps(value).hex() == golden
    assert loads(bytes.fromhex(golden)) == value


def test_sizes_too_long_for_one_word_round_trip():
    value = [bytes(2**25), "x" * 2**25, 1]
    assert loads(dumps(value)) == value


def test_an_int_too_long_to_print_round_trips():
    for number in 7**200_000, -(1 << 8_000_000):
        assert (loads(dumps(number)) == number) is True


@pytest.mark.parametrize(
    "pattern", ["8000000000000000", "7ff0000000000000", "fff8000000000123", "0000000000000001"]
)
def test_floats_keep_every_bit(pattern):
    (real,) = struct.unpack(">d", bytes.fromhex(pattern))
    assert struct.pack(">d", loads(dumps(real))).hex() == pattern


def test_dicts_alike_and_unlike_their_neighbours_keep_their_own_contents():
    orders = list(itertools.permutations(["a", "bb", 1, None], 3))
    value = [dict(zip(keys, range(n, n + 3), strict=True)) for n, keys in enumerate(orders * 2)]
    value += [{True: 1}, {1: 1}, {1.0: 1}, {"a": {"a": {"bb": 1}}}, {"a": {"a": 2}}, {}, {}]
    value += [dict.fromkeys(map(str, range(count)), n) for count in (32, 33) for n in range(3)]
    result = loads(dumps(value))
    assert repr(result) == repr(value)
    assert len(set(map(id, result))) == len(value)


def test_a_dict_copied_from_one_of_scalars_is_tracked_once_it_holds_a_list():
    first, second = loads(dumps([{"key": 1}, {"key": []}]))
    assert (first["key"], second["key"]) == (1, [])
    assert gc.is_tracked(second)


class Colour(enum.IntEnum):
    RED = 1


SUBCLASSED = [type("Sub", (base,), {})() for base in (int, float, str, bytes, list, tuple, dict)]


@pytest.mark.parametrize(
    "value",
    [
        *SUBCLASSED,
        *(Colour.RED, collections.OrderedDict(), np.float64(1), np.int8(1), np.True_),
        *(bytearray(), memoryview(b""), {1}, 1j),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_that_would_come_back_as_another_type_is_refused(value):
    with pytest.raises(tw.EncodeError, match=f"got {type(value).__name__}") as caught:
        dumps({"": 0, "items": [0, value]})
    assert caught.value.path == "['items'][1]"


def test_a_lone_surrogate_is_refused_both_ways():
    with pytest.raises(tw.EncodeError, match=r"\[0\]: .* holds '\\ud800'"):
        dumps(["a\ud800"])
    assert "not valid utf-8" in str(refusal(Wire().blob(10, b"\xed\xa0\x80")))


@pytest.mark.parametrize("key", [2**64, -(2**63) - 1, (1, (2**64,))])
def test_a_key_past_64_bits_is_refused_both_ways(key):
    with pytest.raises(tw.EncodeError, match="a key must be"):
        dumps({key: 0})
    assert "a key must be" in str(refusal(Wire().value({key: 0})))


@pytest.mark.parametrize("key", [[], {}, (1, [])])
def test_a_mutable_key_is_refused(key):
    assert "a key must be" in str(refusal(Wire().head(15, 1).values(key, 0)))


@pytest.mark.parametrize("keys", [("a", "a"), (1, True), (0, -0.0), ((1, "a"), (1.0, "a"))])
def test_a_repeated_key_is_refused_even_after_a_dict_that_starts_alike(keys):
    pairs = keys[0], 0, keys[1], 0
    assert "comes twice" in str(refusal(Wire().head(15, 2).values(*pairs)))
    after = Wire().head(13, 2).value({keys[0]: 0, "other": 0}).head(15, 2).values(*pairs)
    assert "comes twice" in str(refusal(after))


def test_nan_keys_stay_apart():
    result = loads(dumps({float("nan"): 1, float("nan"): 2}))
    assert [(math.isnan(key), value) for key, value in result.items()] == [(True, 1), (True, 2)]


def test_keys_chosen_to_collide_are_refused():
    # A tuple's hash comes from those of its items, and these two have the same.
    keys = itertools.product([-1, -2], repeat=11)
    wire = Wire().head(15, 2**11).values(*(part for key in keys for part in (key, None)))
    assert "collide" in str(refusal(wire))


def test_a_reference_to_no_string_is_refused_with_its_place():
    error = refusal(Wire().head(15, 1).value("a").head(13, 1).head(11, 1))
    assert (error.path, error.bit_offset) == ("['a'][0]", 29)
    assert "refers to string 1, but only 1 came before" in str(error)


def test_references_cost_no_copies():
    data = dumps(["x" * 100_000] * 10_000)
    assert len(data) < 107_000
    assert peak_memory(lambda: loads(data)) < 5 * len(data)


def test_a_long_string_spelled_twice_is_one_object_so_that_keys_compare_quickly():
    text = b"x" * 65
    first, second, third = loads(
        bytes(Wire().head(13, 3).blob(10, text).blob(10, text).head(11, 1))
    )
    assert first is second is third


def test_forms_that_a_writer_would_not_choose_are_read():
    wire = Wire().head(13, 4).bits(4, 4).bits(5, 8).blob(6, b"\x01" + bytes(20)).blob(6, b"")
    assert loads(bytes(wire.bits(9, 4).bits(0x3FF8 << 48, 64))) == [5, 1, 0, 1.5]


@pytest.mark.parametrize("tag", [6, 7, 10, 11, 12, 13, 14, 15])
def test_a_size_longer_than_needed_is_refused_only_when_strict(tag):
    def wire():
        return Wire().head(13, 2).value("a")

    long = wire().bits(tag, 4).bits(0, 2).bits(1, 1).bits(0, 2)
    assert "longer than its value needs" in str(refusal(long))
    lenient = tw.decode(bytes(long), Any, format=tw.Format(strict=False))
    assert lenient == loads(bytes(wire().head(tag, 0)))


@pytest.mark.parametrize("format", [tw.formats.NATIVE, MSB])
def test_every_proper_prefix_is_truncated(format):
    data = tw.encode(SAMPLE, Any, format=format)
    for cut in range(len(data)):
        with pytest.raises(tw.TruncatedError):
            tw.decode(data[:cut], Any, format=format)


def test_padding_and_spare_bytes_are_checked():
    assert "left over" in str(refusal(dumps(SAMPLE) + b"\0"))
    assert "padding" in str(refusal(b"\x10"))


def test_any_flipped_bit_gives_a_value_or_a_decode_error():
    data = dumps(SAMPLE * 2)
    refused = 0
    for bit in range(8 * len(data)):
        damaged = (int.from_bytes(data) ^ 1 << bit).to_bytes(len(data))
        try:
            value = loads(damaged)
        except tw.DecodeError:
            refused += 1
        else:
            assert repr(loads(dumps(value))) == repr(value)
    assert 0 < refused < 8 * len(data)


@pytest.mark.parametrize("tag", [6, 7, 10, 12, 13, 14, 15])
@pytest.mark.parametrize("claim", [2**24, 2**32, 2**61, 2**64 - 1])
def test_a_huge_claim_allocates_nothing(tag, claim):
    wire = Wire().head(tag, claim).bits(0, 64)
    assert type(refusal(wire)) is tw.TruncatedError
    assert peak_memory(lambda: refusal(wire)) < 50_000


def test_nested_claims_do_not_multiply():
    wire = Wire()
    for _ in range(100):
        wire.head(13, 1_000_000)
    data = bytes(wire) + bytes(500_000)
    assert peak_memory(lambda: refusal(data)) < 2 * len(data)


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: (v,), lambda v: {1: v}])
def test_nesting_stops_at_64_levels(wrap):
    assert loads(dumps(nested(64, wrap))) == nested(64, wrap)
    with pytest.raises(tw.EncodeError, match="64 levels"):
        dumps(nested(65, wrap))
    assert "64 levels" in str(refusal(Wire().value(nested(65, wrap))))


def test_endless_nesting_is_an_error_on_a_small_stack():
    cycle = []
    cycle.append({"self": cycle})
    deep = bytes(Wire().head(15, 1).bits(0, 4).head(13, 1).head(14, 1).head(13, 1)) * 25_000
    errors = []

    def attempt():
        for call in lambda: dumps(cycle), lambda: loads(deep):
            try:
                call()
            except tw.Error as error:
                errors.append("64 levels" in str(error))

    before = threading.stack_size(128 * 1024)
    try:
        thread = threading.Thread(target=attempt)
        thread.start()
    finally:
        threading.stack_size(before)
    thread.join()
    assert errors == [True, True]


def test_the_result_does_not_refer_to_the_buffer():
    buffer = bytearray(dumps(SAMPLE))
    result = loads(memoryview(buffer))
    buffer[:] = bytes(len(buffer))
    assert result == SAMPLE


def test_nothing_leaks_on_success_or_failure():
    text = "held" * 30
    good = [*SAMPLE, *SAMPLE, text, *map(str, range(100))]
    data = dumps(good)

    def work(rounds):
        for _ in range(rounds):
            loads(dumps(good))
            for call, bad in (dumps, [good, object()]), (loads, data[:-1]), (loads, data[:120]):
                try:
                    call(bad)
                except tw.Error:
                    continue
                raise AssertionError

    work(200)
    before = sys.getallocatedblocks(), sys.getrefcount(text)
    work(3000)
    assert sys.getallocatedblocks() - before[0] < 500
    assert sys.getrefcount(text) == before[1]
