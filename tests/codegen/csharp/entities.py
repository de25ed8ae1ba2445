"""Entities of each shape that a C# receiver has a way of its own to update in place."""

import enum
import math
from itertools import product
from random import Random
from typing import Annotated, Any

import tightwire as tw
from tests.codegen import interop
from tests.ext.snapshot.forgery import forged_stream
from tests.ext.snapshot.game import Connection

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


def _churning(ordered, max_bytes):
    """Hundreds come and go, so that the blocks of the receiver's maps split and join."""
    link, random, world = Connection(Gapped, lag=4, ordered=ordered), Random(0), {}
    for tick in range(90):
        for id in random.sample(range(900), 60):
            world[id] = random.choice(list(Gapped))
        leaving = 0.3 if tick % 30 > 20 else 0.02
        world = {id: entity for id, entity in world.items() if random.random() > leaving}
        link.send(world, max_bytes=max_bytes)
        yield link.packet


def shapes():
    batch, random = interop.Batch(), Random(0)
    for (name, (entity, choices)), ordered in product(SHAPES.items(), [False, True]):
        sender = tw.SnapshotSender(entity, version=1, ordered=ordered, seed=0)
        worlds = ({id: _draw(choices, random) for id in range(6)} for _ in range(40))
        streams = [list(map(sender.encode, worlds))]
        # Some of these hold a value that is not allowed, after others that would change the world.
        settings = {"version": 1, "ordered": ordered, "max_blob_bytes": 1000}
        streams += [forged_stream(entity, seed, 60, **settings) for seed in range(3)]
        if entity is Gapped:
            streams += [list(_churning(ordered, max_bytes)) for max_bytes in (None, 60)]
        name += "_ordered" * ordered
        interop._receiving(batch, name, entity, streams, **settings)
    return batch
