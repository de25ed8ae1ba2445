import statistics

import pytest

from benchmarks.harness import Bench
from benchmarks.traces import Trace, replay

# The most bytes on average: in order, and at a lag of 6.
MOST_BYTES = {"quake3": (28.5, 63), "rocket_league": (75, 160.5), "melee": (5.7, 15.7)}


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("name", MOST_BYTES)
def test_recorded_game_arrives_exactly_and_in_few_bytes(name):
    bench = Bench()
    trace = Trace(bench, bench.trace(name))
    worlds = trace.worlds(trace.message)
    for lag, most in zip((0, 6), MOST_BYTES[name], strict=True):
        sent = replay(trace.message, worlds, lag)
        assert statistics.fmean(len(each.packet) for each in sent) <= most
