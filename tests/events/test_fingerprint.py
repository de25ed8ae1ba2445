import enum
import zlib
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import pytest

import tightwire as tw


def message(*types, name="M", **options):
    annotations = {f"{name.lower()}{i}": each for i, each in enumerate(types)}
    return type(tw.Message)(name, (tw.Message,), {"__annotations__": annotations}, **options)


def ranged(*limits, **options):
    return Annotated[float if options else int, tw.Range(*limits, **options)]


Quaternion = tuple[float, float, float, float]

# Every entry means something else on the wire than every other.
DISTINCT = [
    *(Any, bool, int, float, str, bytes, tw.u8, tw.i8, tw.u16, tw.varuint, tw.chain, tw.metasize),
    *(tw.f16, tw.f32, tw.f80, Annotated[bool, tw.u8], Annotated[tw.u8, tw.Range(0, 100)]),
    *(ranged(0, 100), ranged(0, 101), ranged(1, 101), ranged(0, 100, step=1)),
    *(ranged(0, 50, step=0.5), Annotated[float, tw.Range(0, 100)]),
    *(Annotated[float, tw.Angle(1)], Annotated[float, tw.Angle(0.5, turn=180)]),
    *(Annotated[Quaternion, tw.Rotation(9)], Annotated[Quaternion, tw.Rotation(10)], Quaternion),
    *(enum.Enum("E", {"A": 0, "B": 3}), enum.Enum("E", {"A": 0, "B": 2, "C": 3})),
    *(enum.Enum("E", {"A": "a", "B": "b"}), enum.Enum("E", {"B": "b", "A": "a"})),
    *(enum.Flag("F", {"A": 1, "C": 4}), enum.Flag("F", "A B C"), Literal["a", "c"]),
    *(Annotated[str, tw.MaxLen(8)], Annotated[str, tw.MaxLen(9)], Annotated[str, tw.Fixed(8)]),
    *(Annotated[str, tw.Until(0)], Annotated[str, tw.Until(1)], Annotated[str, tw.Rest()]),
    *(Annotated[str, tw.Encoding("ascii")], Annotated[str, tw.Prefix(tw.u8)]),
    *(Annotated[str, tw.Alphabet("ab")], Annotated[str, tw.Alphabet("ba")]),
    *(list[int], list[list[int]], dict[int, str], dict[str, int], int | None),
    *(tuple[int, str], tuple[str, int], Annotated[tuple[int, str], tw.Prefix(tw.u8)]),
    *(Annotated[tw.u16, tw.ByteOrder("big")], Annotated[tw.u16, tw.Align()]),
    *(message(int, id=1) | message(str, id=2), message(int, id=2) | message(str, id=1)),
    message(int, format=tw.Format(bit_order="msb")),
    message(int, int, Annotated[bytes, tw.Count("m0")]),
    message(int, int, Annotated[bytes, tw.Count("m1")]),
    message(int, Annotated[int | None, tw.When("m0", mask=1)]),
    message(int, Annotated[int | None, tw.When("m0", equals=1)]),
    message(Annotated[tw.u32, tw.Checksum(zlib.crc32)]),
    message(Annotated[tw.u32, tw.Checksum(zlib.adler32)]),
    tw.Protocol(message(int, id=1)),
    tw.Protocol(message(int, id=2)),
    tw.Protocol(message(int, id=(1, 0))),
    tw.Protocol(message(int, id=1), ids=tw.u8),
    tw.Protocol(message(int, id=1), size=tw.u8),
]


def test_whatever_changes_the_meaning_changes_the_fingerprint():
    assert len({tw.fingerprint(each) for each in DISTINCT}) == len(DISTINCT)


def test_fingerprints_are_the_same_in_every_release():
    assert tw.fingerprint(*DISTINCT) == 0x62102A69EEE7BE49


def test_the_order_of_the_arguments_counts():
    assert tw.fingerprint(int, str) != tw.fingerprint(str, int)


@dataclass
class Plain:
    count: int
    name: str = "default"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (message(int, str), message(int, str, name="Renamed")),
        (message(int, str), Plain),
        (list[int], tuple[int, ...]),
        (enum.Enum("A", "X Y"), enum.Enum("B", "P Q")),
        (Annotated[complex, tw.Via(str, str, complex)], str),
        (ranged(0, 5), Annotated[int, tw.Range(0, 5, clamp=True)]),
        (
            message(int, Annotated[bytes, tw.Count("m0")]),
            message(int, Annotated[bytes, tw.Count("n0")], name="N"),
        ),
    ],
)
def test_what_only_one_side_sees_does_not_count(one, other):
    assert tw.fingerprint(one) == tw.fingerprint(other)


def test_recursion_counts_by_its_meaning_however_it_is_spelled():
    class Link(tw.Message):
        next: "Link | None"

    class Even(tw.Message):
        next: "Odd | None"

    class Odd(tw.Message):
        next: Even | None

    assert tw.fingerprint(Link) == tw.fingerprint(Even) != tw.fingerprint(message(bool | None))


def test_an_old_version_matches_the_old_declaration():
    class Shot(tw.Message, id=1):
        power: Annotated[int, tw.Since(2)] = 0
        size: int = 0
        data: Annotated[bytes, tw.Count("size")] = b""

    added = message(str, id=2, since=2)
    old = message(int, Annotated[bytes, tw.Count("m0")], id=1)
    before = tw.fingerprint(tw.Protocol(old), old)
    assert tw.fingerprint(tw.Protocol(Shot, added), Shot | added, added, version=1) == before
    assert tw.fingerprint(tw.Protocol(Shot, added, version=1), old) == before
    assert tw.fingerprint(tw.Protocol(Shot, added), old) != before


def test_an_enum_that_admits_any_int_can_grow_without_locking_old_clients_out():
    old, new = enum.Enum("Weapon", "BOW"), enum.Enum("Weapon", "BOW AXE")
    before = tw.fingerprint(Annotated[old | int, tw.u8])
    assert before == tw.fingerprint(Annotated[new | int, tw.u8])
    assert before != tw.fingerprint(Annotated[new | int, tw.u16])
    assert tw.fingerprint(Annotated[old, tw.u8]) != tw.fingerprint(Annotated[new, tw.u8])
