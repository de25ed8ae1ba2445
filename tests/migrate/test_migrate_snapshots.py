"""How `migrate.snapshots` is called, and fails. tests/golden has the streams that it must open."""

import random
from typing import Annotated

import pytest
from annotated_types import Predicate

import tightwire as tw
from tests.golden.snapshot_types import Entity, Player
from tests.golden.test_format_1_snapshots import STREAMS
from tightwire import migrate

PACKETS = [bytes.fromhex(each) for each in ("01010000009e00c99306a5108042", "020000a7fac0")]
WORLDS = [{7: Player(3.56, 90)}, {7: Player(3.6, 90)}]


def test_packets_are_read_only_as_worlds_are_asked_for():
    packets = iter([bytearray(PACKETS[0]), memoryview(PACKETS[1]), PACKETS[0]])
    worlds = migrate.snapshots(packets, Player)
    assert [next(worlds), next(worlds)] == WORLDS
    assert list(packets) == [PACKETS[0]]


def test_reading_goes_on_after_a_refused_packet():
    worlds = migrate.snapshots([PACKETS[0], b"\x02", PACKETS[1], PACKETS[0]], Player)
    assert next(worlds) == WORLDS[0]
    with pytest.raises(tw.TruncatedError, match=r"^packets\[1\]: the header needs 2 bytes"):
        next(worlds)
    assert list(worlds) == [WORLDS[1], None]


def test_worlds_share_no_entities():
    first, second = migrate.snapshots([PACKETS[0], b"\x02\x00"], Player)
    assert first == second
    assert first[7].items is not second[7].items


@pytest.mark.parametrize("first", [3, 5, 7])
@pytest.mark.parametrize("rest", [b"", bytes(20)])
def test_format_2_is_named(first, rest):
    with pytest.raises(tw.DecodeError, match=r"packets\[0\]: .* not format 1: read format 2 with"):
        next(migrate.snapshots([bytes([first]) + rest], Player))


@pytest.mark.parametrize(
    ("type", "options", "message"),
    [
        (Player, {"max_entities": 0}, "it has more entities than max_entities, 0"),
        (Player, {"max_blob_bytes": 1}, "its text and lists pass max_blob_bytes, 1"),
        (Annotated[Player, Predicate(lambda p: p.x < 0)], {}, r"world\[7\]: .* does not satisfy"),
    ],
)
def test_refusal_names_the_packet_and_the_cause(type, options, message):
    with pytest.raises(tw.DecodeError, match=rf"^packets\[0\]: {message}"):
        next(migrate.snapshots(PACKETS, type, **options))


def test_bad_arguments_are_refused_before_any_packet():
    with pytest.raises(tw.SchemaError, match="not a field type"):
        migrate.snapshots([], object)
    with pytest.raises(tw.SchemaError, match="max_entities"):
        migrate.snapshots([], Player, max_entities=-1)
    with pytest.raises(TypeError, match="not the bytes of one"):
        migrate.snapshots(PACKETS[0], Player)


def test_damaged_packet_gives_a_world_or_a_decode_error():
    rng, refused = random.Random(0), 0
    stream = [bytes.fromhex(packet) for packet, _ in STREAMS["budget"]["steps"][:6]]
    for _ in range(100):
        *good, last = stream[: rng.randint(1, len(stream))]
        damaged = bytearray(last)
        damaged[rng.randrange(len(last))] = rng.randrange(256)
        try:
            list(migrate.snapshots([*good, damaged], Entity, max_entities=50, max_blob_bytes=500))
        except tw.DecodeError as error:
            assert error.path == f"packets[{len(good)}]"
            refused += 1
    assert refused > 20
