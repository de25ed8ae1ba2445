"""Peak memory on very large values, growth of time with size, and the cost of importing."""

import os
import random
import statistics
import subprocess
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import tightwire as tw
from benchmarks import game
from benchmarks.harness import Bench, Job, RoundTripError
from benchmarks.messages import world
from benchmarks.results import Table, duration

FIRST_MESSAGE = """
import tightwire as tw
class Player(tw.Message):
    id: tw.u16
    name: str
    x: tw.f32
    alive: bool
tw.encode(Player(1, "bo", 0.5, True))
"""
START_UPS = {
    "`import tightwire`": "import tightwire",
    "import, then declare and encode a first message": FIRST_MESSAGE,
}


class Chunk(tw.Message):
    # The odd bit keeps the bytes that follow off byte boundaries, which is the harder case.
    last: bool
    data: bytes


def run(bench: Bench) -> Iterator[Table]:
    size = 100_000 if bench.quick else 100_000_000
    yield Table(
        ["100 MB of", "Encoding peak", "Decoding peak"],
        [
            memory("one `bytes` field", Chunk, lambda: Chunk(True, bytes(size))),
            memory("one `str`", str, lambda: "x" * size),
            memory(
                "1 kB messages",
                list[Chunk],
                lambda: [Chunk(False, bytes(1000)) for _ in range(size // 1000)],
            ),
            memory("floats", list[float], lambda: [float(i) for i in range(size // 8)]),
        ],
    )
    yield Table(["Ten times the items", "Encode", "Decode"], list(scaling(bench)))

    yield Table(["Constructing and dropping", "Tightwire", "msgspec"], [construction(bench)])

    rows = [[name, *start_up(bench, source)] for name, source in START_UPS.items()]
    yield Table(["Start-up", "Best", "Median"], rows)


def construction(bench: Bench) -> list[str]:
    statement = "a, b, c, d, e, f, g, h = value\nkind(a, b, c, d, e, f, g, h)"
    rows = bench.draw(world.sample_entity, 1000)
    jobs = [Job(statement, {"kind": kind}, rows) for kind in (world.Entity, world.MsgspecEntity)]
    return ["a flat message", *(duration(min(times)) for times in bench.race(jobs))]


def start_up(bench: Bench, source: str) -> list[str]:
    """The best and the median time that `source` takes in a new interpreter."""
    timed = f"from time import perf_counter as now\nt = now()\n{source}\nprint(now() - t)"
    # An installed package has its bytecode, so the first run may write it.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    runs = [
        float(subprocess.check_output([sys.executable, "-c", timed], env=env))
        for _ in range(1 if bench.quick else 21)
    ]
    return [duration(min(runs)), duration(statistics.median(runs))]


def traced(make: Callable[[], Any]) -> tuple[Any, int, int]:
    """What `make` returns, the bytes that this holds, and the most bytes held on the way."""
    tracemalloc.start()
    try:
        return make(), *tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def memory(name: str, kind: Any, make: Callable[[], Any]) -> list[str]:
    """Peaks, the input included, as multiples of the input plus the output."""
    value, value_size, _ = traced(make)
    data, _, encoding = traced(lambda: tw.encode(value, kind))
    decoded, decoded_size, decoding = traced(lambda: tw.decode(data, kind))
    if decoded != value:
        raise RoundTripError(f"memory: {name} changed")
    peaks = [
        (value_size + encoding) / (value_size + len(data)),
        (len(data) + decoding) / (len(data) + decoded_size),
    ]
    return [name, *[f"{peak:.2f}x" for peak in peaks]]


def scaling(bench: Bench) -> Iterator[list[str]]:
    count = 10 if bench.quick else 10_000
    rng = random.Random(0)
    entities = world.as_message(world.sample(rng, 10 * count)).entities
    events = [game.event(rng) for _ in range(10 * count)]
    names = {
        "tw": tw,
        "Entities": list[world.Entity],
        "protocol": tw.Protocol(game.Move, game.Hit, game.Say),
    }
    cases: list[tuple[str, list[Any], str, str]] = [
        ("entities", entities, "tw.encode(value, Entities)", "tw.decode(value, Entities)"),
        ("events", events, "protocol.encode(*value)", "protocol.decode(value)"),
    ]
    for name, items, encode, decode in cases:
        # The same items as ten lists and as one, so that both sizes read as much memory.
        tenths = [items[start : start + count] for start in range(0, len(items), count)]
        jobs = []
        for values in tenths, [items]:
            packets = [eval(encode, names | {"value": value}) for value in values]
            jobs += [Job(encode, names, values), Job(decode, names, packets)]
        few_encode, few_decode, many_encode, many_decode = map(min, bench.race(jobs))
        growth = [many_encode / few_encode, many_decode / few_decode]
        title = f"{count:,} to {10 * count:,} {name}"
        yield [title, *[f"{x:.1f}x" for x in growth]]
