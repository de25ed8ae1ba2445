"""The world workload in generated C#, beside System.Text.Json."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tightwire as tw
from benchmarks.csharp import dotnet
from benchmarks.harness import Bench
from benchmarks.messages import world
from benchmarks.results import Comparison, Score, Table, figure
from tightwire._codegen import csharp, discover, output


def run(bench: Bench) -> Iterator[Comparison | Table]:
    sdk = dotnet.Dotnet.find()
    if sdk is None:
        bench.missing.append(dotnet.MISSING)
        return
    packets = [tw.encode(world.as_message(each)).hex() for each in bench.draw(world.sample, 32)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = output.write_files(folder, csharp.generate(discover.describe(world, "game")))
        library = sdk.library(sources, folder / "Game.dll")
        program = sdk.program([Path(__file__).with_name("Race.cs")], library, with_json=True)
        results = json.loads(sdk.run(program, bench.rounds, input="\n".join(packets)))
    scores = [
        Score(each["Name"], [each["Encode"]], [each["Decode"]], each["Size"]) for each in results
    ]
    yield Comparison("world", scores)
    rows = [
        [each["Name"], f"{each['EncodeGarbage']:,.0f}", figure(each["DecodeGarbage"])]
        for each in results
    ]
    yield Table(["Bytes allocated for a world", "Encode", "Decode"], rows)
