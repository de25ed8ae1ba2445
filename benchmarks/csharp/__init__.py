"""The world workload in generated C#, beside System.Text.Json, and a snapshot receiver."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tightwire as tw
from benchmarks.csharp import crowd, dotnet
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
    yield _snapshots(sdk, bench.rounds)


def _snapshots(sdk: dotnet.Dotnet, rounds: int) -> Table:
    passes, ticks = 1 + rounds // 25, crowd.WARM_UP + min(10 + rounds, 200)
    streams = [
        f"{link.ordered} {' '.join(packet.hex() for packet in crowd.packets(link, ticks))}"
        for link in crowd.LINKS.values()
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = output.write_files(folder, csharp.generate(discover.describe(crowd, "crowd")))
        library = sdk.library(sources, folder / "Crowd.dll")
        program = sdk.program([Path(__file__).with_name("Snapshots.cs")], library)
        results = json.loads(sdk.run(program, passes, crowd.WARM_UP, input="\n".join(streams)))
    rows = [
        [
            link,
            f"{each['Changed']:,.0f}",
            f"{each['Seconds'] * 1e6:,.0f} µs",
            f"{each['Garbage']:,g}",
        ]
        for link, each in zip(crowd.LINKS, results, strict=True)
    ]
    return Table(["`Apply` on 1,500 entities", "Changed", "Time", "Bytes allocated"], rows)
