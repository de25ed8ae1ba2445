"""Each snapshot of a recorded Rocket League match, whole: the ball and six cars."""

import random
import struct
from itertools import pairwise, starmap
from typing import Annotated, Any

import bitstruct.c
import construct
import msgspec

import tightwire as tw
from benchmarks import peers
from benchmarks.harness import Bench, Contender, Workload


def workload(bench: Bench, trace: dict[str, Any]) -> Workload:
    names = ["id", *trace["fields"].tolist()]
    ranges = [(0, 1023), *zip(trace["lo"].tolist(), trace["hi"].tolist(), strict=True)]
    spans = list(pairwise(trace["offsets"].tolist()))
    # Shuffled, or the best round would be the kick-off, where nearly every number is zero.
    random.Random(0).shuffle(spans)
    samples = [
        [(int(trace["ids"][row]), *trace["values"][row].tolist()) for row in range(start, end)]
        for start, end in (spans[:20] if bench.quick else spans)
    ]

    annotations = peers.named(names, [Annotated[int, tw.Range(lo, hi)] for lo, hi in ranges])
    body: Any = type("Body", (tw.Message,), {"__annotations__": annotations})
    peer: Any = msgspec.defstruct("Body", [(name, int) for name in names], bases=(peers.Struct,))

    widths = [((hi - lo).bit_length(), lo < 0) for lo, hi in ranges]
    codes = [("B" if bits <= 8 else "H" if bits <= 16 else "I", signed) for bits, signed in widths]
    in_bytes = struct.Struct("<" + "".join(c.lower() if signed else c for c, signed in codes))
    in_bits = bitstruct.c.compile("".join(f"{'us'[signed]}{bits}" for bits, signed in widths))
    padding = -in_bits.calcsize() % 8
    size = (in_bits.calcsize() + padding) // 8
    layout = construct.BitStruct(
        **peers.named(names, list(starmap(construct.BitsInteger, widths))),
        _padding=construct.Padding(padding),
    )
    protobuf = {
        "Body": [
            f"{'us'[lo < 0]}int32 {name}" for name, (lo, _) in zip(names, ranges, strict=True)
        ],
        "Snapshot": ["repeated Body bodies"],
    }

    def as_dicts(rows: Any) -> list[dict[str, int]]:
        return [peers.named(names, row) for row in rows]

    join = "b''.join(starmap(layout.pack, value))"
    split = f"[layout.unpack(data[i : i + {size}]) for i in range(0, len(data), {size})]"
    contenders = [
        peers.with_tightwire(list[body], lambda rows: list(starmap(body, rows))),
        peers.with_msgspec(list[peer]),
        Contender(
            "struct",
            join,
            "list(layout.iter_unpack(data))",
            {"layout": in_bytes, "starmap": starmap},
        ),
        Contender("bitstruct", join, split, {"layout": in_bits, "starmap": starmap}),
        peers.with_protobuf(protobuf, lambda rows: {"bodies": as_dicts(rows)}),
        peers.with_construct(construct.PrefixedArray(construct.Byte, layout), as_dicts),
    ]
    return Workload("replay", samples, contenders, min(map(len, samples)))
