"""The packets that a game sends most."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Workload
from benchmarks.messages import login, mixed, player_input, replay, world
from benchmarks.results import Comparison


def workloads(bench: Bench) -> Iterator[Workload]:
    yield world.one_entity(bench)
    yield world.workload(bench)
    yield mixed.records(bench)
    yield mixed.nested(bench)
    yield player_input.workload(bench)
    yield login.workload(bench)
    if trace := bench.trace("rocket_league"):
        yield replay.workload(bench, trace)


def run(bench: Bench) -> Iterator[Comparison]:
    return map(bench.measure, workloads(bench))
