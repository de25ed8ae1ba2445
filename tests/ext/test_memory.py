"""Failing calls leak nothing, whether they fail on their input or for want of memory."""

import enum
import gc
import sys
import zlib
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Annotated, Any

import numpy as np
import pytest

import tightwire as tw
from tests.ext.snapshot.game import Entity, Game
from tests.helpers.arena import Login, Player, World, to_server

# The sanitizers replace the allocator whose blocks are counted here.
pytestmark = pytest.mark.unsanitized

Numbers = list[int]
Gear = enum.Flag("Gear", "A B C")


@dataclass
class Tag:
    name: str


class Inner(tw.Message):
    text: Annotated[str, tw.Encoding("utf-16-le")]
    rest: Annotated[bytes, tw.Rest()]


class Everything(tw.Message, id=1):
    odd: bool
    world: World
    tag: Tag
    gear: Gear
    wide: tuple[tw.u64, float, tw.f80, tw.f32]
    inner: Annotated[Inner, tw.Prefix(tw.varuint)]
    many: dict[tw.u16, bool]
    anything: Any
    array: Annotated[np.ndarray, tw.ArrayOf(tw.u16)]
    letters: Annotated[str, tw.Alphabet("abc")]
    ended: Annotated[str, tw.Until(0)]
    via: Annotated[str, tw.Via(bytes, str.encode, bytes.decode)]
    custom: Annotated[str, tw.Custom(tw.Packet.write_str, tw.Packet.read_str)]
    large: Annotated[bytes, tw.Align()]
    check: Annotated[tw.u32, tw.Checksum(zlib.crc32)] = 0


ANYTHING = [{"key": n * 2**70, "é": (0.1, b"bytes")} for n in range(3)] + [*"abcdefghij" * 2]
ANYTHING += [f"text {n}" for n in range(70)]
EVERYTHING = Everything(
    True,
    World([Player(3.56, 90, 100), Player(-1, 0, 5, target=60000)], {"né": (1, True)}),
    Tag("a tag"),
    Gear.A | Gear.C,
    (2**64 - 1, 0.1, 0.3, 1.5),
    Inner("wide", bytes(600)),
    dict.fromkeys(range(70), True),
    ANYTHING,
    np.arange(40),
    "cab",
    "the end",
    "via",
    "custom",
    bytes(5000),
)
DATA = tw.encode(EVERYTHING)
PROTOCOL = tw.Protocol(Everything)
GAME = Game(1, churn=0.7)
WORLDS = [GAME.tick() for _ in range(4)]


def surviving(step, *arguments, **options):
    """Runs a step that promises to change nothing if it fails, and again if memory ran out."""
    try:
        return step(*arguments, **options)
    except MemoryError:
        return step(*arguments, **options)


# These use no closures and grow no lists, where Python itself goes wrong if memory runs out: 3.11.7
# leaks, and 3.15.1 frees what `append` was given twice.
def use_packet():
    packet = tw.Packet()
    surviving(packet.write_str, "é" * 99)
    surviving(packet.write, [5] * 900, Numbers)
    return surviving(packet.read_str), surviving(packet.read, Numbers), bytes(packet)


def use_parser():
    parser, events, data = PROTOCOL.parser(), {}, b"\1" + DATA
    for start in range(0, len(data), 500):
        surviving(parser.feed, data[start : start + 500])
        events[start] = surviving(next, parser, None)
    return events


def use_snapshots(max_bytes, ordered=False):
    sender, seen = tw.SnapshotSender(Entity, ordered=ordered, seed=0), {}
    receiver = tw.SnapshotReceiver(Entity, ordered=ordered)
    for world in WORLDS:
        packet = surviving(sender.encode, world, max_bytes=max_bytes)
        if ordered:
            receiver = tw.SnapshotReceiver(Entity, ordered=True)
            packet = surviving(sender.keyframe)
        seen[packet] = surviving(receiver.decode, packet)
        sender.ack(receiver.ack)
    return seen


def refusal(call, *arguments):
    try:
        call(*arguments)
    except tw.Error as error:
        return type(error), error.path


CALLS = {
    "encode": lambda: tw.encode(EVERYTHING),
    "decode": lambda: tw.decode(DATA, Everything),
    "refused value": lambda: refusal(tw.encode, World([Player(1, 2, 3)] * 400 + [None])),
    "refused bytes": lambda: refusal(tw.decode, DATA[:900], Everything),
    "construct": lambda: (World([]), World([]).__init__(players=[])),
    "events": lambda: to_server.decode(to_server.encode(Login("ada", "é" * 2000))),
    "package": lambda: tw.package.loads(tw.package.dumps(ANYTHING)),
    "pieces": lambda: tw.package.split(tw.package.join([b"ab", bytearray(3000)])),
    "packet": use_packet,
    "parser": use_parser,
    "snapshots": lambda: use_snapshots(None),
    "budget": lambda: use_snapshots(36),
    "keyframes": lambda: use_snapshots(36, ordered=True),
}


def blocks():
    gc.collect()
    sys._clear_type_cache() if sys.version_info < (3, 13) else sys._clear_internal_caches()
    return sys.getallocatedblocks()


def references():
    gc.collect()
    held = [Everything, Player, World, Tag, Gear.A | Gear.C, DATA, ANYTHING, *ANYTHING[-70:]]
    held += [EVERYTHING, EVERYTHING.world, EVERYTHING.array, EVERYTHING.large, *WORLDS[0].values()]
    return [sys.getrefcount(each) for each in held]


def fail_each_allocation(call, expected):
    """Returns how many of the failures reached the caller."""
    testcapi = pytest.importorskip("_testcapi")
    noticed = last_noticed = 0
    for at in count():
        testcapi.set_nomemory(at, at + 1)
        try:
            try:
                result = call()
            finally:
                testcapi.remove_mem_hooks()
        except MemoryError:
            noticed, last_noticed = noticed + 1, at
        else:
            assert result == expected, f"with allocation {at} failing"
        if at > last_noticed + 600:
            return noticed


@pytest.fixture
def no_collector():
    """Other libraries' callbacks from the collector would get some of the failures."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("no_collector")
@pytest.mark.parametrize("name", CALLS)
def test_any_failed_allocation_gives_memory_error_or_the_right_result_and_no_leak(name):
    call, expected = CALLS[name], CALLS[name]()
    assert fail_each_allocation(call, expected) > 0
    held, counts = references(), np.zeros(5, int)
    for at in range(5):
        fail_each_allocation(call, expected)
        counts[at] = blocks()
    # A leak grows with every pass. The cache of the tracebacks' frames grows with few.
    assert sum(after > before for before, after in pairwise(counts)) <= 2
    assert references() == held
    assert call() == expected


def test_a_million_failing_calls_leave_memory_flat():
    world = World([Player(1.5, 2, 3)], {"name": (1, True)})
    data, bad, packet = tw.encode(world), World([Player(1.5, 2, 3), Player(1, 2, 300)]), tw.Packet()
    package, receiver = tw.package.dumps({"key": [0.1]}), tw.SnapshotReceiver(Player)
    snapshot = tw.SnapshotSender(Player).encode({1: Player(1, 2, 3)}) + b"\1" * 9
    calls = [
        (tw.encode, bad),
        (packet.write, bad),
        (tw.decode, data[:-1], World),
        (tw.decode, data + b"\0", World),
        (to_server.decode, b"\1\2ab\2cd\x09"),
        (tw.package.loads, package[:-1]),
        (receiver.decode, snapshot),
        (packet.read_str,),
    ]

    def fail(rounds):
        failures = 0
        for call, *arguments in calls:
            for _ in range(rounds):
                try:
                    call(*arguments)
                except tw.Error:
                    failures += 1
        return failures

    fail(100)
    before = blocks(), references()
    assert fail(125_000) == 1_000_000
    assert blocks() - before[0] < 50
    assert references() == before[1]


def test_every_cut_of_a_message_with_every_kind_of_field_leaks_nothing():
    def fail():
        for size in range(len(DATA) - 4990):
            with suppress(tw.TruncatedError):
                tw.decode(DATA[:size], Everything)
        return blocks()

    before = fail()
    assert fail() - before < 10


def test_pools_hand_over_between_classes_and_stay_bounded():
    class First(tw.Message):
        x: float
        n: int

    class Second(tw.Message):
        text: str
        more: str

    many, pairs = list[First], list[tuple[float, int]]

    def churn(how_many):
        values = [(n / 3, (-1) ** n * n * 4099) for n in range(how_many)]
        data = tw.encode(values, pairs)
        assert [(each.x, each.n) for each in tw.decode(data, many)] == values
        assert not hasattr(Second.__new__(Second), "text")
        assert [type(Second("a", "b")) for _ in range(3)] == [Second] * 3

    churn(10_000)
    before = blocks(), sys.getrefcount(First), sys.getrefcount(Second)
    churn(100_000)
    assert blocks() - before[0] < 50
    assert (sys.getrefcount(First), sys.getrefcount(Second)) == before[1:]


def test_a_reused_result_has_the_hash_and_the_end_of_its_new_bytes():
    for size in [*range(300), *range(300, 0, -1)]:
        data = tw.encode(b"7" * size, Annotated[bytes, tw.Rest()])
        assert hash(data) == hash(b"7" * size)
        assert not size or float(data) == float("7" * size)  # float reads up to the NUL
        del data
