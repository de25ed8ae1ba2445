"""The recorded games in generated TypeScript, against @colyseus/schema in the same Node process."""

import json
import operator
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tightwire as tw
from benchmarks import node
from benchmarks.bandwidth import GAMES
from benchmarks.harness import Bench
from benchmarks.results import Table, duration, figure
from benchmarks.traces import Trace
from tightwire._codegen import discover, model
from tightwire._wire.lower import schema_for

HEADER = ["Game", "Library", "A packet", "Time", "Median time", "Bytes"]


def run(bench: Bench) -> Iterator[Table]:
    reason = node.missing_toolchain()
    if not (reason or (node.ROOT / "node_modules" / "@colyseus" / "schema").exists()):
        reason = "@colyseus/schema is not installed: run `make node-tools`"
    if reason:
        bench.missing.append(f"TypeScript ({reason})")
        return
    rows = []
    for game in GAMES:
        if (arrays := bench.trace(game)) is None:
            continue
        # A round is a whole game, and so takes many milliseconds.
        scores = race(Trace(bench, arrays), max(bench.rounds // 5, 2))
        _, peers, _ = scores[-1]
        for index, (name, times, size) in enumerate(scores):
            ratios = min(times) / min(peers), statistics.median(map(operator.truediv, times, peers))
            figures = [duration(min(times)), *(f"{figure(each)}x" for each in ratios), figure(size)]
            rows.append(["" if index else game, name, *figures])
    yield Table(HEADER, rows)


def race(trace: Trace, rounds: int) -> list[tuple[str, list[float], float]]:
    """Each contender's name, seconds for a packet in each round, and mean bytes.

    Each game has a process of its own, since a client meets only one game's types.
    """
    sender = tw.SnapshotSender(trace.message, ordered=True, seed=0)
    job = {
        "ranges": trace.ranges,
        "snapshots": [[ids.tolist(), rows.tolist()] for ids, rows in trace.snapshots],
        "packets": [sender.encode(world).hex() for world in trace.worlds(trace.message)],
        "rounds": rounds,
    }
    receiver = model.Receiver("world", "", schema_for(trace.message), 16384, 262144, ordered=True)
    with tempfile.TemporaryDirectory() as folder:
        node.compile_modules(Path(folder), [discover.assemble("game", [receiver])])
        said = node.run_node(Path(folder), Path(__file__).with_suffix(".js"), input=json.dumps(job))
    return [(name, times, size) for name, times, size in json.loads(said)]
