"""How the cost of snapshots grows with a world: each row is one case over another."""

import random
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import tightwire as tw
from benchmarks.harness import Bench, RoundTripError
from benchmarks.messages.world import Coord
from benchmarks.results import Table, duration, figure
from benchmarks.snapshots import LAG, Stream, race

SEEN, MOVING = 200, 40


class Dot(tw.Message):
    x: Coord
    y: Coord


class Bag(tw.Message):
    items: list[tuple[tw.u16, tw.u8]]


def run(bench: Bench) -> Iterator[Table]:
    small, large, ticks = (400, 800, 24) if bench.quick else (1000, 100_000, 60)
    middle = large // 10
    rows = []

    def timed(title: str, ours: Stream, theirs: Stream) -> None:
        first, second = race(bench, [ours, theirs], ticks, 1, 3 * LAG)
        rows.append([title, duration(first), duration(second), figure(first / second)])

    title = f"in a world of {large:,}, and of {small:,}"
    timed(f"`encode` of {SEEN} entities {title}", encoding(large, ticks), encoding(small, ticks))
    timed(f"`apply` of {MOVING} changes {title}", applying(large, ticks), applying(small, ticks))
    timed(f"`near` among {middle:,}, and a NumPy mask", *finding(middle, ticks))
    for moving in 0, middle // 5:
        never, acking = (memory(middle, moving, acks, 3 * ticks) for acks in (False, True))
        title = f"a sender of {middle:,}, {moving:,} of them moving: with no acks, and with acks"
        rows.append([title, f"{never / 1e6:.1f} MB", f"{acking / 1e6:.1f} MB", figure(never / acking)])
    removing, idle = bytes_to_remove_an_item()
    title = "the first of 200 items leaves a list, and nothing changes"
    rows.append([title, f"{removing} bytes", f"{idle} bytes", figure(removing / idle)])
    yield Table(["Two cases", "First", "Second", "Ratio"], rows)


def scattered(count: int) -> Any:
    dots = np.zeros(count, [("x", "f8"), ("y", "f8")])
    for axis in "xy":
        dots[axis] = np.random.default_rng(ord(axis)).integers(-40_000, 40_000, count) / 100
    return dots


def encoding(count: int, ticks: int) -> Stream:
    """A fifth of what the client sees moves. Each tick's world is captured beforehand."""
    rng, dots = random.Random(0), scattered(count)
    ids = np.array(sorted(rng.sample(range(3 * count), count)))
    places = sorted(rng.sample(range(count), SEEN))
    visible, worlds = ids[places].tolist(), []
    sender, receiver = tw.SnapshotSender(Dot, seed=0), tw.SnapshotReceiver(Dot)
    acks: list[int | None] = [None] * LAG
    for tick in range(ticks):
        dots["x"][places[:: SEEN // MOVING]] += 0.25
        worlds.append(tw.SnapshotWorld(Dot))
        worlds[tick].capture(dots, ids=ids)
        sender.ack(acks[tick])
        if list(receiver.decode(sender.encode(worlds[tick], visible=visible)) or ()) != visible:
            raise RoundTripError("the visible entities")
        acks.append(receiver.ack)

    def start() -> Callable[[int], None]:
        sender = tw.SnapshotSender(Dot, seed=0)

        def step(tick: int) -> None:
            sender.ack(acks[tick])
            sender.encode(worlds[tick], visible=visible)

        return step

    return start


def applying(count: int, ticks: int) -> Stream:
    """The client has the whole world. In each tick the lowest id also leaves, and another comes."""
    dots, ids, options = scattered(count), np.arange(count), {"ordered": True, "max_entities": count}
    world, sender = tw.SnapshotWorld(Dot), tw.SnapshotSender(Dot, **options)  # type: ignore[call-overload]
    packets = []
    for tick in range(ticks):
        dots["x"][:: count // MOVING] += 0.25
        ids[tick] += count
        world.capture(dots, ids=ids)
        packets.append(sender.encode(world))

    def start() -> Callable[[int], object]:
        receiver = tw.SnapshotReceiver(Dot, **options)  # type: ignore[call-overload]
        return lambda tick: receiver.apply(packets[tick])

    return start


def finding(count: int, ticks: int) -> tuple[Stream, Stream]:
    """Sixteen queries a tick, each of which finds about a fiftieth of the world."""
    dots, ids, radius = scattered(count), np.arange(count), 64
    xs, ys = dots["x"].copy(), dots["y"].copy()
    world = tw.SnapshotWorld(Dot, position=("x", "y"))
    world.capture(dots, ids=ids)
    centres = np.random.default_rng(0).uniform(-330, 330, (ticks, 16, 2)).tolist()

    def near(tick: int) -> list[Any]:
        return [world.near(centre, radius) for centre in centres[tick]]

    def mask(tick: int) -> list[Any]:
        return [ids[(xs - x) ** 2 + (ys - y) ** 2 <= radius**2] for x, y in centres[tick]]

    if near(0) != [found.tolist() for found in mask(0)]:
        raise RoundTripError("near")
    return lambda: near, lambda: mask


def memory(count: int, moving: int, with_acks: bool, ticks: int) -> int:
    """The most that is held between packets, by a sender and the world that it shares."""
    dots, ids = scattered(count), np.arange(count)

    def play(acks: list[int | None], receiver: tw.SnapshotReceiver[Dot] | None) -> int:
        now, world, sender, most = dots.copy(), tw.SnapshotWorld(Dot), tw.SnapshotSender(Dot, seed=0), 0
        for tick in range(ticks):
            now["x"][:moving] += 0.25
            world.capture(now, ids=ids)
            sender.ack(acks[tick] if with_acks else None)
            packet = sender.encode(world)
            if receiver is not None:
                receiver.apply(packet)
                acks.append(receiver.ack)
            most = max(most, tracemalloc.get_traced_memory()[0])
        return most

    acks: list[int | None] = [None] * LAG
    if with_acks:
        play(acks, tw.SnapshotReceiver(Dot))
    tracemalloc.start()
    try:
        return play(acks, None)
    finally:
        tracemalloc.stop()


def bytes_to_remove_an_item() -> tuple[int, int]:
    rng = random.Random(0)
    items = [(rng.getrandbits(16), rng.getrandbits(8)) for _ in range(200)]
    sender, receiver, sizes = tw.SnapshotSender(Bag), tw.SnapshotReceiver(Bag), []
    for bag in *[Bag(items)] * 8, Bag(items[1:]):
        packet = sender.encode({1: bag})
        if receiver.decode(packet) != {1: bag}:
            raise RoundTripError("the list")
        sender.ack(receiver.ack)
        sizes.append(len(packet))
    return sizes[-1], sizes[-2]
