"""How much two threads encode and decode, over one. It is meant for a free-threaded Python.

Run it with `python -m benchmarks.threads`. It needs only Tightwire, since few of the peers have
free-threaded builds and importing any other would turn the GIL on.
"""

import argparse
import random
import statistics
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

import tightwire as tw
from benchmarks import game, report
from benchmarks.results import RoundTripError, Table, figure

ROUNDS = 100
# Long beside the time that a thread takes to wake.
ROUND_SECONDS = 0.02


class Flat(tw.Message):
    id: tw.u16
    x: tw.f32
    y: tw.f32
    z: tw.f32
    yaw: Annotated[float, tw.Angle(step=1)]
    health: Annotated[int, tw.Range(0, 100)]
    ammo: tw.u8
    score: tw.u32


def flat(rng: random.Random) -> Flat:
    x, y, z = (game.f32(rng) for _ in "xyz")
    yaw, health = float(rng.randrange(360)), rng.randint(0, 100)
    return Flat(rng.getrandbits(16), x, y, z, yaw, health, rng.getrandbits(8), rng.getrandbits(32))


@dataclass(frozen=True)
class Work:
    """`encode` is an expression of `value`, `decode` is one of `data`, and both see `kind`."""

    kind: Any
    sample: Callable[[random.Random], Any]
    count: int
    encode: str = "tw.encode(value)"
    decode: str = "tw.decode(data, kind)"


WORKLOADS = {
    "flat message": Work(Flat, flat, 1000),
    "nested message": Work(game.Shot, game.shot, 1000),
    "mixed records": Work(
        list[game.Player],
        lambda rng: [game.player(rng) for _ in range(50)],
        32,
        "tw.encode(value, kind)",
    ),
    "protocol": Work(
        tw.Protocol(game.Move, game.Hit, game.Say),
        lambda rng: [game.event(rng) for _ in range(8)],
        200,
        "kind.encode(*value)",
        "kind.decode(data)",
    ),
}

LOOPS = """
def encode():
    for value in values: {0.encode}
def decode():
    for data in packets: {0.decode}
"""


def prepare(work: Work, seed: int) -> dict[str, Any]:
    """One thread's loops and values. It must call this itself: objects belong to their maker."""
    rng = random.Random(seed)
    values = [work.sample(rng) for _ in range(work.count)]
    names = {"tw": tw, "kind": work.kind, "values": values}
    names["packets"] = eval(f"[{work.encode} for value in values]", names)
    if eval(f"[{work.decode} for data in packets]", names) != values:
        raise RoundTripError(f"threads: {work.kind} changed")
    exec(LOOPS.format(work), names)
    return names


def rate(threads: list[tuple[ThreadPoolExecutor, Callable[[], None]]], seconds: float) -> float:
    """Passes through the loops a second, from the first thread's start to the last one's end."""
    ready = threading.Barrier(len(threads))

    def repeat(loop: Callable[[], None]) -> tuple[float, float, int]:
        ready.wait()
        start, passes = time.perf_counter(), 0
        while (now := time.perf_counter()) < start + seconds:
            loop()
            passes += 1
        return start, now, passes

    running = [thread.submit(repeat, loop) for thread, loop in threads]
    starts, ends, passes = zip(*(each.result() for each in running), strict=True)
    return float(sum(passes) / (max(ends) - min(starts)))


def measure(name: str, rounds: int) -> list[list[str]]:
    work, rows = WORKLOADS[name], []
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        threads = [first, second]
        own = [each.submit(prepare, work, seed).result() for seed, each in enumerate(threads)]
        for call in "encode", "decode":
            both = [(thread, names[call]) for thread, names in zip(threads, own, strict=True)]
            pairs = [
                (rate(both[:1], ROUND_SECONDS), rate(both, ROUND_SECONDS)) for _ in range(rounds)
            ]
            one, two = map(max, zip(*pairs, strict=True))
            median = statistics.median(together / alone for alone, together in pairs)
            rates = [figure(each * work.count) for each in (one, two)]
            rows.append([name, call, *rates, f"{figure(two / one)}x", f"{figure(median)}x"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.threads", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="workload", help=", ".join(WORKLOADS))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="check round trips; times are rough")
    mode.add_argument("--write", action="store_true", help="update docs/performance.md")
    args = parser.parse_args()
    names = [name.replace("-", " ") for name in args.names]
    if unknown := [name for name in names if name not in WORKLOADS]:
        parser.error(f"no workload is called {unknown[0]!r}; choose from {', '.join(WORKLOADS)}")
    if names and args.write:
        parser.error("--write needs every workload")

    rows = [
        row for name in names or WORKLOADS for row in measure(name, 2 if args.quick else ROUNDS)
    ]
    # Asked last, because any import on the way can turn it on.
    gil = "on" if getattr(sys, "_is_gil_enabled", lambda: True)() else "off"
    header = [f"Calls a second, GIL {gil}", "Call", "One thread", "Two threads", "Gain"]
    table = Table([*header, "Median gain"], rows)
    print(f"{report.machine()}\nThe GIL is {gil}.\n\n{report.tables([table])}")
    if args.write:
        report.write("threads", [table], command=parser.prog)


if __name__ == "__main__":
    main()
