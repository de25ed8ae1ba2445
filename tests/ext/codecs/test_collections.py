"""Text, bytes, lists, tuples, dicts, and classes carried with Via."""

import itertools
import uuid
from collections import OrderedDict
from typing import Annotated

import pytest
from annotated_types import Len, MaxLen, MinLen

import tightwire as tw
from tests.helpers.arena import Coord, bits_of, round_trip

Id = Annotated[uuid.UUID, tw.Via(bytes, lambda id: id.bytes, lambda raw: uuid.UUID(bytes=raw))]

SIZED = [
    (str, lambda n: "é" * n),
    (bytes, bytes),
    (list[bool], lambda n: [True] * n),
    (tuple[tw.u8, ...], lambda n: tuple(range(n))),
    (dict[tw.u8, bool], lambda n: dict.fromkeys(range(n), False)),
]
each_sized = pytest.mark.parametrize(("bare", "make"), SIZED, ids=[str(b) for b, _ in SIZED])


@each_sized
def test_max_len_sets_the_width_of_the_length(bare, make):
    assert bits_of(make(0), bare) == 8
    assert bits_of(make(0), Annotated[bare, MaxLen(4)]) == (5 if bare is str else 3)


@each_sized
def test_limits_on_length_are_checked_both_ways(bare, make):
    prefixed = Annotated[bare, tw.Prefix(tw.u8)]
    limited = Annotated[prefixed, Len(2, 3)]
    for length in (2, 3):
        assert round_trip(make(length), limited) == make(length)
    for length in (1, 4):
        with pytest.raises(tw.EncodeError, match=f"length of {length}"):
            tw.encode(make(length), limited)
        with pytest.raises(tw.DecodeError, match=f"length of {length}"):
            tw.decode(tw.encode(make(length), prefixed), limited)


def test_min_len_costs_nothing_and_max_len_is_the_same_limit_as_annotated_types():
    assert tw.fingerprint(Annotated[str, tw.MaxLen(3)]) == tw.fingerprint(Annotated[str, MaxLen(3)])
    assert list(tw.MaxLen(3)) == [MaxLen(3)]
    assert tw.encode(b"ab", Annotated[bytes, MinLen(2)]) == b"\x02ab"


@pytest.mark.parametrize("character", ["a", "é", "漢", "😀"])
def test_max_len_counts_characters_and_never_cuts(character):
    name = Annotated[str, MaxLen(3)]
    assert round_trip(character * 3, name) == character * 3
    with pytest.raises(tw.EncodeError, match="above the MaxLen of 3"):
        tw.encode(character * 4, name)


def test_text_must_be_valid_both_ways():
    with pytest.raises(tw.EncodeError, match=r"holds '\\ud800', which utf-8 cannot store"):
        tw.encode("a\ud800", str)
    with pytest.raises(tw.DecodeError, match="not valid utf-8"):
        tw.decode(b"\x02a\xff", str)


@pytest.mark.parametrize("offset", [0, 5])
def test_text_of_any_length_is_checked_to_its_last_byte(offset):
    annotation = tuple[Annotated[int, tw.Bits(offset)], str]
    for length in [*range(70), 255, 256, 257, 5000]:
        for text in ("x" * length, "x" * length + "é"):
            assert round_trip((0, text), annotation) == (0, text)


@pytest.mark.parametrize(("length", "prefix"), [(127, "7f"), (128, "8001"), (256, "8002")])
def test_a_length_grows_a_byte_at_128(length, prefix):
    assert tw.encode(bytes(length), bytes) == bytes.fromhex(prefix) + bytes(length)


@pytest.mark.parametrize(("prefix", "most"), [(tw.i8, 127), (tw.u8, 255)])
def test_a_prefix_refuses_a_length_that_it_cannot_hold(prefix, most):
    annotation = Annotated[bytes, tw.Prefix(prefix)]
    assert round_trip(bytes(most), annotation) == bytes(most)
    with pytest.raises(tw.EncodeError, match=rf"its prefix holds 0\.\.{most}"):
        tw.encode(bytes(most + 1), annotation)


@pytest.mark.parametrize(
    ("given", "annotation", "arrives"),
    [
        (bytearray(b"ab"), bytes, b"ab"),
        (memoryview(b"abcd")[::2], bytes, b"ac"),
        ((1, 2), list[tw.u8], [1, 2]),
        ([1, 2], tuple[tw.u8, ...], (1, 2)),
        ([1, "a"], tuple[tw.u8, str], (1, "a")),
    ],
)
def test_a_near_kin_is_accepted_and_arrives_as_the_declared_type(given, annotation, arrives):
    assert repr(round_trip(given, annotation)) == repr(arrives)


@pytest.mark.parametrize(
    ("value", "annotation"),
    [
        (b"a", str),
        ("a", bytes),
        (3, bytes),
        ("ab", list[str]),
        ({1}, list[tw.u8]),
        ((1,), tuple[tw.u8, tw.u8]),
        ((1, 2, 3), tuple[tw.u8, tw.u8]),
        ([(1, 2)], dict[tw.u8, tw.u8]),
    ],
)
def test_another_kind_of_container_is_refused(value, annotation):
    with pytest.raises(tw.EncodeError, match="expected"):
        tw.encode(value, annotation)


def test_long_lists_round_trip():
    for items, item in [(list(range(70_000)), tw.u32), (["ab", ""] * 3000, str)]:
        assert round_trip(items, list[item]) == items


def test_a_dict_keeps_its_order():
    ordered = OrderedDict(a=1, b=2, c=3)
    ordered.move_to_end("a")
    assert list(round_trip(ordered, dict[str, tw.u8])) == ["b", "c", "a"]


def test_a_repeated_key_is_refused_both_ways():
    with pytest.raises(tw.DecodeError, match="the key 1 comes twice"):
        tw.decode(bytes([2, 1, 5, 1, 6]), dict[tw.u8, tw.u8])
    for keys, key in [
        ([1.001, 1.002], Coord),
        ([10, 11], Annotated[int, tw.Range(0, 10, clamp=True)]),
        (["a", "A"], Annotated[str, tw.Via(str, str.lower, str)]),
    ]:
        with pytest.raises(tw.EncodeError, match="as an earlier one does"):
            tw.encode(dict.fromkeys(keys, True), dict[key, bool])


def as_dict(keys, key):
    entries = [(each, True) for each in keys]
    return tw.decode(tw.encode(entries, list[tuple[key, bool]]), dict[key, bool])


def test_keys_with_one_hash_are_refused():
    # -1 and -2 have the same hash, and so do all tuples of them.
    keys = list(itertools.product([-1, -2], repeat=13))
    assert len({hash(key) for key in keys}) == 1
    with pytest.raises(tw.DecodeError, match="collide"):
        as_dict(keys, tuple[tw.i8, ...])


def test_distinct_hashes_that_share_one_path_through_the_table_are_refused():
    # Once a small key's own bits are used up, every search follows slot -> 5 * slot + 1.
    slots, walked, slot = 2**15, [], 0
    for _ in range(12_000):
        walked.append(slot)
        slot = (5 * slot + 1) % slots
    taken, early = set(walked), set(walked[:6000])

    def joins_the_walk(key):
        slot, rest = key % slots, key
        while rest and slot in taken:
            rest >>= 5
            slot = (5 * slot + rest + 1) % slots
        return slot in early

    late = itertools.islice(filter(joins_the_walk, itertools.count(slots)), 3000)
    with pytest.raises(tw.DecodeError, match="collide"):
        as_dict([*walked, *late], tw.u32)


@pytest.mark.parametrize(
    ("make", "key"),
    [
        (lambda i: i, tw.u32),
        (lambda i: i << 16, tw.u32),
        (lambda i: i << 44, tw.u64),
        (lambda i: i / 1024, float),
        (lambda i: (i % 100 - 50, i // 100 - 50), tuple[tw.i16, tw.i16]),
        (str, str),
    ],
)
def test_regular_honest_keys_are_not_taken_for_an_attack(make, key):
    keys = [make(i) for i in range(20_000)]
    assert list(as_dict(keys, key)) == keys


def test_via_carries_a_users_class_and_passes_markers_on():
    id = uuid.UUID(int=5)
    assert tw.encode(id, Annotated[Id, tw.Fixed(16)]) == id.bytes
    assert round_trip({id: None}, dict[Id, Id | None]) == {id: None}


def test_a_failing_via_function_becomes_the_cause_of_an_error():
    with pytest.raises(tw.EncodeError, match=r"^\[0\]: 5 was refused") as caught:
        tw.encode([5], list[Id])
    assert isinstance(caught.value.__cause__, AttributeError)
    with pytest.raises(tw.DecodeError, match="refused by ValueError") as caught:
        tw.decode(b"\x01a", Id)
    assert isinstance(caught.value.__cause__, ValueError)


@pytest.mark.parametrize("count", [1, 100])
def test_a_key_whose_hash_fails_is_an_error_of_ours(count):
    class Key(tw.Message, frozen=True):
        n: tw.u8

        def __hash__(self):
            return {}[self.n]

    data = tw.encode(dict.fromkeys(range(count), 0), dict[tw.u8, tw.u8])
    with pytest.raises(tw.DecodeError, match=r"cannot be a key: KeyError"):
        tw.decode(data, dict[Key, tw.u8])
    with pytest.raises(tw.EncodeError, match="would not decode"):
        tw.encode({0: 0}, dict[Annotated[int, tw.Via(tw.u8, int, Key)], tw.u8])
