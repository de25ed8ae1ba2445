"""The world workload in generated TypeScript, against JSON in the same Node process."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tightwire as tw
from benchmarks import node
from benchmarks.harness import Bench
from benchmarks.messages import world
from benchmarks.results import Comparison, Score
from tightwire._codegen import discover


def run(bench: Bench) -> Iterator[Comparison]:
    if reason := node.missing_toolchain():
        bench.missing.append(f"TypeScript ({reason})")
        return
    samples = bench.draw(world.sample, 32)
    job = {
        "worlds": [world.as_dicts(sample) for sample in samples],
        "packets": [tw.encode(world.as_message(sample)).hex() for sample in samples],
        "rounds": bench.rounds,
    }
    with tempfile.TemporaryDirectory() as folder:
        node.compile_modules(Path(folder), [discover.describe(world)])
        scores = node.run_node(
            Path(folder), Path(__file__).with_suffix(".js"), input=json.dumps(job)
        )
    best = [
        Score(name, [encode], [decode], size) for name, encode, decode, size in json.loads(scores)
    ]
    yield Comparison("world in Node", best)
