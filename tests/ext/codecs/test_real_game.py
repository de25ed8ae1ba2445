from itertools import pairwise
from typing import Annotated

import numpy as np

import tightwire as tw


def test_every_rocket_league_snapshot_comes_back_equal(shared):
    with np.load(shared / "traces" / "rocket_league.npz") as trace:
        names, lo, hi, offsets, ids, rows = (
            trace[key].tolist() for key in ("fields", "lo", "hi", "offsets", "ids", "values")
        )
    ranges = [Annotated[int, tw.Range(*ends)] for ends in zip(lo, hi, strict=True)]
    Body = type("Body", (tw.Message,), {"__annotations__": dict(zip(names, ranges, strict=True))})

    class Snapshot(tw.Message):
        bodies: dict[Annotated[int, tw.Bits(10)], Body]

    body_bits = 10 + sum((b - a).bit_length() for a, b in zip(lo, hi, strict=True))
    assert len(offsets) == 4001
    for start, stop in pairwise(offsets):
        snapshot = Snapshot({ids[row]: Body(*rows[row]) for row in range(start, stop)})
        data = tw.encode(snapshot)
        assert tw.decode(data, Snapshot) == snapshot
        assert len(data) == 1 + (body_bits * (stop - start) + 7) // 8
