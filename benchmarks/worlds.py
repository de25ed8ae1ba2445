"""How the cost of snapshots grows with a world: each row is one case over another."""

import random
import time
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import tightwire as tw
from benchmarks.harness import Bench, RoundTripError
from benchmarks.messages.world import Coord
from benchmarks.results import Table, duration, figure
from benchmarks.snapshots import LAG, Stream, race

CLIENTS, SEEN, MOVING, QUERIES = 16, 200, 40, 16


class Dot(tw.Message):
    x: Coord
    y: Coord


class Bag(tw.Message):
    items: list[tuple[tw.u16, tw.u8]]


def run(bench: Bench) -> Iterator[Table]:
    small, large, ticks = (400, 800, 24) if bench.quick else (1000, 100_000, 60)
    middle = large // 10
    rows = []

    def add(title: str, first: float, second: float, unit: Callable[[float], str]) -> None:
        rows.append([title, unit(first), unit(second), figure(first / second)])

    sizes = f"in a world of {large:,}, and of {small:,}"
    times = [encoding(count, ticks, 1 if bench.quick else 5) for count in (large, small)]
    add(f"`encode` of {SEEN} entities {sizes}", times[0], times[1], duration)
    times = race(bench, [looking(large), looking(small)], ticks, 1, 3 * LAG)
    add(
        "the same for one client, whose view moves over a still world", times[0], times[1], duration
    )
    times = race(bench, [applying(large, ticks), applying(small, ticks)], ticks, 1, 3 * LAG)
    add(f"`apply` of {MOVING} changes {sizes}", times[0], times[1], duration)
    times = race(bench, finding(middle, ticks), ticks, 1) / QUERIES
    add(f"`near` among {middle:,}, and a NumPy mask", times[0], times[1], duration)
    for moving in 0, middle // 5:
        never, acking = (memory(middle, moving, acks, 3 * ticks) for acks in (False, True))
        title = f"a sender of {middle:,}, {moving:,} moving, with no acks and with acks"
        add(title, never, acking, lambda size: f"{size / 1e6:.1f} MB")
    title = "a packet in which the first of 200 items leaves a list, and an idle one"
    add(title, *bytes_to_remove_an_item(), lambda size: f"{size} bytes")
    yield Table(["Two cases", "First", "Second", "Ratio"], rows)


def scattered(count: int) -> Any:
    dots = np.zeros(count, [("x", "f8"), ("y", "f8")])
    for axis in "xy":
        dots[axis] = np.random.default_rng(ord(axis)).integers(-40_000, 40_000, count) / 100
    return dots


def encoding(count: int, ticks: int, runs: int) -> float:
    """Seconds for each of several clients with their own views. A fifth of the world moves."""
    rng = random.Random(0)
    ids = np.array(sorted(rng.sample(range(3 * count), count)))
    views = [sorted(rng.sample(ids.tolist(), SEEN)) for _ in range(CLIENTS)]
    acks: list[list[int | None]] = [[None] * LAG for _ in views]
    receivers, best = [tw.SnapshotReceiver(Dot) for _ in views], np.full(ticks, np.inf)
    for run in range(runs):
        dots, world = scattered(count), tw.SnapshotWorld(Dot)
        clients = [
            (tw.SnapshotSender(Dot, seed=0), *each) for each in zip(views, acks, strict=True)
        ]
        for tick in range(ticks):
            dots["x"][:: SEEN // MOVING] += 0.25
            world.capture(dots, ids=ids)
            began, packets = time.thread_time(), []
            for sender, view, own_acks in clients:
                sender.ack(own_acks[tick])
                packets.append(sender.encode(world, visible=view))
            best[tick] = min(best[tick], time.thread_time() - began)
            for packet, receiver, (_, view, own_acks) in zip(
                packets, receivers, clients, strict=True
            ):
                if run == 0:
                    if list(receiver.decode(packet) or ()) != view:
                        raise RoundTripError("the visible entities")
                    own_acks.append(receiver.ack)
    return float(best[3 * LAG :].mean()) / CLIENTS


def looking(count: int) -> Stream:
    """With no capture between its packets, a sender's own state stays in the processor's cache."""
    ids = sorted(random.Random(0).sample(range(3 * count), count))
    world, order = tw.SnapshotWorld(Dot), random.Random(1).sample(ids, 2 * SEEN)
    world.capture(scattered(count), ids=ids)

    def start() -> Callable[[int], object]:
        sender = tw.SnapshotSender(Dot, ordered=True)
        return lambda tick: sender.encode(world, visible=order[3 * tick : 3 * tick + SEEN])

    return start


def applying(count: int, ticks: int) -> Stream:
    """The client has the whole world. In each tick the lowest id also leaves, and another comes."""
    dots, ids, world, packets = scattered(count), np.arange(count), tw.SnapshotWorld(Dot), []
    sender = tw.SnapshotSender(Dot, ordered=True, max_entities=count)
    for tick in range(ticks):
        dots["x"][:: count // MOVING] += 0.25
        ids[tick] += count
        world.capture(dots, ids=ids)
        packets.append(sender.encode(world))

    def start() -> Callable[[int], object]:
        receiver = tw.SnapshotReceiver(Dot, ordered=True, max_entities=count)
        return lambda tick: receiver.apply(packets[tick])

    checked = tw.SnapshotReceiver(Dot, ordered=True, max_entities=count)
    for packet in packets:
        checked.apply(packet)
    if {id: dot.x for id, dot in checked.world.items()} != dict(
        zip(ids, dots["x"].round(2), strict=True)
    ):
        raise RoundTripError("the whole world")
    return start


def finding(count: int, ticks: int) -> tuple[Stream, Stream]:
    """Each query finds about a fiftieth of the world."""
    dots, ids, radius = scattered(count), np.arange(count), 64
    xs, ys = dots["x"].copy(), dots["y"].copy()
    world = tw.SnapshotWorld(Dot, position=("x", "y"))
    world.capture(dots, ids=ids)
    centres = np.random.default_rng(0).uniform(-330, 330, (ticks, QUERIES, 2)).tolist()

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
        now, world, sender, most = (
            dots.copy(),
            tw.SnapshotWorld(Dot),
            tw.SnapshotSender(Dot, seed=0),
            0,
        )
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
