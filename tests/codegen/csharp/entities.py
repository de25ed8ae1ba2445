"""Entities of each shape that a C# receiver has a way of its own to update in place."""

import enum
import math
from itertools import product
from random import Random
from typing import Annotated, Any

import tightwire as tw
from tests.codegen import interop
from tests.ext.snapshot.agreement import Pair
from tests.ext.snapshot.forgery import Forger

Small = Annotated[int, tw.Range(0, 5)]


class Gapped(enum.Enum):
    LOW, HIGH = 0, 3


class Part(tw.Message, id=1):
    gapped: Gapped = Gapped.LOW
    label: str = ""


class Chain(tw.Message):
    next: "Chain | None" = None


class Nested(tw.Message, id=2):
    part: Part
    maybe: Part | None
    pair: tuple[Small, Part]
    loose: tuple[Small, bool] | None
    wide: Annotated[int, tw.Range(0, 2**32 + 1)]
    fixed: Annotated[list[Part], tw.Fixed(2)]
    lists: list[list[Small] | None]
    table: dict[Small, Part]
    chain: Chain
    late: Annotated[Small, tw.Since(2)] = 0


class Opaque(tw.Message, id=3):
    flag: bool
    extra: Annotated[Small | None, tw.When("flag", equals=True)]
    real: float
    parts: list[Part]
    table: dict[Small, list[Small]]
    anything: Any
    chain: Chain


def _chain(length):
    return Chain(_chain(length - 1)) if length else None


PARTS = Part(), Part(Gapped.HIGH), Part(label="é")
FIELDS = {
    Nested: [
        PARTS,
        [None, *PARTS],
        list(product([0, 5], PARTS)),
        [None, (1, True), (2, True)],
        [0, 1, 2**32],
        list(map(list, product(PARTS, PARTS))),
        [[], [None, [1]], [[1], [], [1, 2]], [[1, 2], [1]]],
        [{}, {1: PARTS[0]}, {2: PARTS[2], 1: PARTS[0]}],
        [_chain(1), _chain(2), _chain(63)],
    ],
    Opaque: [
        [True],
        [1, 2],
        [0.0, -0.0, 1.5, math.nan],
        [[], [PARTS[0]], [PARTS[1]]],
        [{}, {1: [], 2: [3]}, {2: [3], 1: []}, {1: [], 2: [4]}],
        [None, 1, 1.0, [1], [2], (1,), {"a": [1]}, {"a": [2]}],
        [_chain(1), _chain(2)],
    ],
}
# The type of each receiver, and what its entities are drawn from.
SHAPES = {
    "nested": (Nested, [Nested]),
    "mixed": (Nested | Opaque, [Nested, Opaque]),
    "absent_part": (Part | None, [None, *PARTS]),
    "absent_pair": (tuple[Small, str] | None, [None, (1, "a"), (2, "a")]),
    "framed": (Annotated[Part, tw.Prefix(tw.u8)], PARTS),
    "pairs": (tuple[Small, Part], FIELDS[Nested][2]),
    "lists": (list[list[Small] | None], FIELDS[Nested][6]),
    "numbers": (Gapped, list(Gapped)),
}


def _draw(choices, random):
    choice = random.choice(choices)
    return choice(*map(random.choice, FIELDS[choice])) if isinstance(choice, type) else choice


def _forged(entity, ordered, seed):
    """Many hold a value that is not allowed, after others that would have changed the world."""
    pair = Pair(entity, 1, ordered=ordered, max_blob_bytes=1000)
    forger = Forger(pair.plain, Random(seed))
    for _ in range(60):
        pair.apply(packet := forger.packet())
        yield packet


def shapes():
    batch, random = interop.Batch(), Random(0)
    for (name, (entity, choices)), ordered in product(SHAPES.items(), [False, True]):
        sender = tw.SnapshotSender(entity, version=1, ordered=ordered, seed=0)
        worlds = ({id: _draw(choices, random) for id in range(6)} for _ in range(40))
        streams = [list(map(sender.encode, worlds))]
        streams += [list(_forged(entity, ordered, seed)) for seed in range(3)]
        name += "_ordered" * ordered
        interop._receiving(batch, name, entity, streams, 1, ordered, max_blob_bytes=1000)
    return batch
