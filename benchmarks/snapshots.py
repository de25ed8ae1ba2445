"""The time and memory that snapshots take: one client of a recorded game, then a crowd of them."""

import gc
import math
import random
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from itertools import starmap
from typing import Annotated, Any

import msgspec
import numpy as np

import tightwire as tw
from benchmarks import peers
from benchmarks.harness import Bench, RoundTripError
from benchmarks.messages.world import Coord, State
from benchmarks.results import Table, duration, figure
from benchmarks.traces import Trace, replay

LAG = 6
TICK = 1 / 30
CLIENTS, ENTITIES, NEARBY = 64, 1000, 250
WARM_UP_TICKS = 20

# Starts afresh, and returns what to do for each tick in turn.
Stream = Callable[[], Callable[[int], object]]


def run(bench: Bench) -> Iterator[Table]:
    if (arrays := bench.trace("quake3")) is not None:
        yield one_client(bench, Trace(bench, arrays))
    yield crowd(bench)


def race(bench: Bench, streams: Sequence[Stream], ticks: int, stretch: int, skip: int = 0) -> Any:
    """Each stream's mean seconds for a tick, leaving out the first `skip` stretches.

    A stream has state, so no part of it can be run again by itself. The streams take turns through
    the whole run, a stretch at a time, and each stretch counts at its best of many runs.
    """
    starts = range(0, ticks - stretch + 1, stretch)
    best = np.full((len(streams), len(starts)), math.inf)
    gc.disable()
    try:
        for _ in range(1 if bench.quick else 9):
            steps = [stream() for stream in streams]
            for column, start in enumerate(starts):
                for row, step in enumerate(steps):
                    began = time.thread_time()
                    for tick in range(start, start + stretch):
                        step(tick)
                    best[row, column] = min(best[row, column], time.thread_time() - began)
    finally:
        gc.enable()
    return best[:, skip:].mean(axis=1) / stretch


def one_client(bench: Bench, trace: Trace) -> Table:
    kind, worlds, peer_worlds = (
        trace.message,
        trace.worlds(trace.message),
        trace.worlds(trace.struct),
    )
    packets, acks, _ = zip(*replay(kind, worlds, LAG), strict=True)
    in_order = [sent.packet for sent in replay(kind, worlds, 0)]
    encoder, decoder = msgspec.msgpack.Encoder(), msgspec.msgpack.Decoder(dict[int, trace.struct])  # type: ignore[name-defined]
    wholes = [encoder.encode(world) for world in peer_worlds]
    if any(decoder.decode(data) != world for data, world in zip(wholes, peer_worlds, strict=True)):
        raise RoundTripError("msgspec changed a world")

    def serving(clients: int) -> Stream:
        def start() -> Callable[[int], None]:
            world, senders = (
                tw.SnapshotWorld(kind),
                [tw.SnapshotSender(kind, seed=0) for _ in range(clients)],
            )

            def step(tick: int) -> None:
                world.capture(worlds[tick])
                for sender in senders:
                    sender.ack(acks[tick])
                    sender.encode(world)

            return step

        return start

    def sending() -> Callable[[int], object]:
        sender = tw.SnapshotSender(kind, seed=0)

        def step(tick: int) -> None:
            sender.ack(acks[tick])
            sender.encode(worlds[tick])

        return step

    def receiving() -> Callable[[int], object]:
        receiver = tw.SnapshotReceiver(kind)
        return lambda tick: receiver.decode(packets[tick])

    def applying(stream: Sequence[bytes], ordered: bool) -> Stream:
        def start() -> Callable[[int], object]:
            receiver = tw.SnapshotReceiver(kind, ordered=ordered)
            return lambda tick: receiver.apply(stream[tick])

        return start

    streams: list[Stream] = [
        sending,
        receiving,
        applying(packets, False),
        applying(in_order, True),
        lambda: lambda tick: encoder.encode(peer_worlds[tick]),
        lambda: lambda tick: decoder.decode(wholes[tick]),
        serving(0),
        serving(1),
    ]
    encode, decode, apply, apply_in_order, peer_encode, peer_decode, capture, served = race(
        bench, streams, len(worlds), 20
    )

    tracemalloc.start()
    step, held = sending(), 0
    for tick in range(len(worlds)):
        step(tick)
        held = max(held, tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()

    def row(title: str, ours: float, theirs: float) -> list[str]:
        return [title, duration(ours), duration(theirs), figure(ours / theirs)]

    return Table(
        ["quake3, a snapshot", "Tightwire", "msgspec, whole", "Ratio"],
        [
            row("encode", encode, peer_encode),
            row("decode", decode, peer_decode),
            row("apply", apply, peer_decode),
            row("apply, ordered", apply_in_order, peer_decode),
            row("each further client", served - capture, peer_encode),
            ["a sender's memory", f"{held / 1000:.0f} kB", "", ""],
        ],
    )


class Unit(tw.Message):
    x: Coord
    y: Coord
    z: Coord
    yaw: Annotated[float, tw.Angle(step=1)]
    health: Annotated[int, tw.Range(0, 100)]
    state: State
    visible: bool


class PeerUnit(peers.Struct):
    x: float
    y: float
    z: float
    yaw: float
    health: int
    state: State
    visible: bool


def wander(ticks: int) -> Iterator[list[tuple[Any, ...]]]:
    """A fifth of the entities run and turn over rough ground. All values are on their steps."""
    rng = random.Random(0)
    units: list[Any] = [
        [*(rng.uniform(-400, 400) for _ in "xyz"), rng.uniform(0, 360), 100, State.IDLE, True]
        for _ in range(ENTITIES)
    ]
    moving = rng.sample(units, ENTITIES // 5)
    for _ in range(ticks):
        for unit in moving:
            unit[3] += rng.gauss(0, 4)
            unit[0] += 0.2 * math.cos(math.radians(unit[3]))
            unit[1] += 0.2 * math.sin(math.radians(unit[3]))
            unit[2] += rng.uniform(-0.02, 0.02)
            unit[4] = rng.randint(1, 100) if rng.random() < 0.01 else unit[4]
            unit[5] = State.RUN
        yield [
            (round(x, 2), round(y, 2), round(z, 2), float(round(yaw) % 360), *rest)
            for x, y, z, yaw, *rest in units
        ]


def crowd(bench: Bench) -> Table:
    ticks, clients = (WARM_UP_TICKS + 2, 3) if bench.quick else (WARM_UP_TICKS + 40, CLIENTS)
    states = list(wander(ticks))
    worlds = [dict(enumerate(starmap(Unit, state))) for state in states]
    peer_worlds = [dict(enumerate(starmap(PeerUnit, state))) for state in states]
    rng = random.Random(0)
    lags = [rng.randint(2, 10) for _ in range(clients)]
    nearby = [sorted(rng.sample(range(ENTITIES), NEARBY)) for _ in range(clients)]
    encoder, compressor = msgspec.msgpack.Encoder(), peers.zstd.ZstdCompressor(level=1)

    def pack(world: dict[int, PeerUnit]) -> bytes:
        return bytes(compressor.compress(encoder.encode(world), compressor.FLUSH_FRAME))

    def serving(views: Sequence[list[int] | None], max_bytes: int | None = None) -> Stream:
        acks: list[list[int | None]] = [[None] * lag for lag in lags]

        def start() -> Callable[[int], list[bytes]]:
            world = tw.SnapshotWorld(Unit)
            senders = [tw.SnapshotSender(Unit, seed=0) for _ in views]

            def step(tick: int) -> list[bytes]:
                world.capture(worlds[tick])
                packets, budget = [], max_bytes if tick >= WARM_UP_TICKS // 2 else None
                for sender, view, own_acks in zip(senders, views, acks, strict=True):
                    sender.ack(own_acks[tick])
                    packets.append(sender.encode(world, visible=view, max_bytes=budget))
                return packets

            return step

        # The senders are seeded, so the acks of this run, in which all is checked, serve for all.
        step, receivers = start(), [tw.SnapshotReceiver(Unit) for _ in views]
        for tick, world in enumerate(worlds):
            for packet, receiver, own_acks in zip(step(tick), receivers, acks, strict=True):
                receiver.apply(packet)
                own_acks.append(receiver.ack)
                seen = receiver.world
                if not seen or any(seen[id] != world[id] for id in seen.keys() - receiver.stale):
                    raise RoundTripError("a client of the crowd")
        return start

    def peer_nearby(tick: int) -> list[bytes]:
        world = peer_worlds[tick]
        return [pack({id: world[id] for id in view}) for view in nearby]

    everything = [None] * clients
    cases: dict[str, tuple[Stream, Stream | None]] = {
        f"{NEARBY} of its own": (serving(nearby), lambda: peer_nearby),
        "all": (serving(everything), lambda: lambda tick: [pack(peer_worlds[tick])] * clients),
        "all, in 400 bytes": (serving(everything, 400), None),
        "all, in 150 bytes": (serving(everything, 150), None),
    }
    streams = [stream for pair in cases.values() for stream in pair if stream]
    times = dict(zip(streams, race(bench, streams, ticks, 1, WARM_UP_TICKS), strict=True))

    rows = []
    for title, (ours, theirs) in cases.items():
        rows.append([title, "Tightwire", *cells(times[ours], packets_of(ours, ticks))])
        if theirs:
            rows.append(["", "msgspec, zstd", *cells(times[theirs], packets_of(theirs, ticks))])
    header = ["Each client sees", "Library", "A tick", "Of 30 Hz", "Bytes a client"]
    return Table(header, rows)


def packets_of(stream: Stream, ticks: int) -> list[Any]:
    return list(map(stream(), range(ticks)))


def cells(seconds: float, sent: list[list[bytes]]) -> list[str]:
    size = statistics.fmean(len(packet) for packets in sent[WARM_UP_TICKS:] for packet in packets)
    return [duration(seconds), f"{seconds / TICK:.1%}", f"{size:,.0f}"]
