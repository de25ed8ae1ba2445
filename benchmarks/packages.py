"""Values with no schema, and large pieces of bytes."""

import math
import random
import string
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import msgspec

import tightwire as tw
from benchmarks.harness import KEPT_MESSAGES, Bench, Contender
from benchmarks.results import Comparison, Table, duration, figure


def lobby(rng: random.Random) -> list[dict[str, Any]]:
    return [
        {
            "name": "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 12))),
            "id": rng.randrange(1_000_000),
            "level": rng.randint(1, 100),
            "score": rng.randrange(50_000),
            "rating": rng.uniform(0, 3000),
            "ping": round(rng.uniform(5, 200), 1),
            "ready": rng.random() < 0.5,
            "host": seat == 0,
        }
        for seat in range(10)
    ]


def run(bench: Bench) -> Iterator[Comparison | Table]:
    peer = {"encoder": msgspec.msgpack.Encoder(), "decoder": msgspec.msgpack.Decoder()}
    yield bench.compare(
        "lobby",
        bench.draw(lobby, 256),
        [
            Contender("Tightwire", "tw.package.dumps(value)", "tw.package.loads(data)", {"tw": tw}),
            Contender("msgspec", "encoder.encode(value)", "decoder.decode(data)", peer),
        ],
        same=lambda decoded, sample: repr(decoded) == repr(sample),
        keep=KEPT_MESSAGES // 10,
    )
    yield large_piece(100_000 if bench.quick else 100_000_000)


def large_piece(size: int) -> Table:
    """A call takes far longer than a round of the harness, so this keeps the best of three."""
    piece = random.Random(0).randbytes(size // 100) * 100
    rows = {}
    for empties in range(8):
        # An empty piece is one bit, so each moves the large one along.
        pieces = [b""] * empties + [piece]
        data = tw.package.join(pieces)
        assert tw.package.split(data) == pieces
        calls: list[Callable[[], object]] = [
            memoryview(piece).tobytes,
            partial(tw.package.join, pieces),
            partial(tw.package.split, data),
        ]
        best = [math.inf] * len(calls)
        for _ in range(3):
            best = [min(t, timeit.timeit(f, number=1)) for t, f in zip(best, calls, strict=True)]
        shares = [best[0] / seconds for seconds in best[1:]]
        offset = (empties + 2 * (8 * size).bit_length() + 1) % 8
        rows[offset] = [
            str(offset),
            *map(duration, best),
            ", ".join(f"{figure(share)}x" for share in shares),
        ]
    header = [f"{size / 1e6:g} MB at bit offset", "Plain copy", "`join`", "`split`"]
    header += ["Speed beside the copy"]
    return Table(header, [rows[offset] for offset in sorted(rows)])
