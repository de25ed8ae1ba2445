import statistics

import pytest

from benchmarks.harness import Bench
from benchmarks.traces import Trace, replay

# The most bytes at a lag of 6: the mean, and the 99th percentile.
MOST_BYTES = {"quake3": (68, 145), "rocket_league": (165, None), "melee": (17, None)}


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("name", MOST_BYTES)
def test_recorded_game_arrives_exactly_within_its_target(name):
    bench = Bench()
    trace = Trace(bench, bench.trace(name))
    packets = replay(trace.message, trace.worlds(trace.message), lag=6)
    sizes = [len(packet) for packet, _ in packets]
    most, most_at_99 = MOST_BYTES[name]
    assert statistics.fmean(sizes) <= most
    assert most_at_99 is None or statistics.quantiles(sizes, n=100)[98] <= most_at_99
