"""Messages of other shapes, against msgspec, to show how general the speed is."""

import random
from collections.abc import Callable, Iterator
from itertools import starmap
from typing import Annotated, Any

import tightwire as tw
from benchmarks import peers
from benchmarks.game import Hit, Move, Say, Vector, event, f32, word
from benchmarks.harness import Bench, Contender, Workload
from benchmarks.peers import list_of, twin
from benchmarks.results import Comparison

DEPTH = 12
# How many bare numbers or strings count as one message, towards those that a round keeps.
LEAVES = 8


class Body(tw.Message):
    position: Vector
    velocity: Vector
    spin: Vector
    mass: tw.f32


class Line(tw.Message):
    sender: str
    channel: str
    text: str


class Node(tw.Message):
    weight: int
    children: "list[Node]"


class Slot(tw.Message):
    item: tw.u16
    count: Annotated[int, tw.Range(1, 99)]


class Bag(tw.Message):
    owner: str
    token: bytes
    slots: list[Slot]


class MsgspecNode(peers.Struct):
    weight: int
    children: "list[MsgspecNode]"


MsgspecVector = twin(Vector)
TWINS: dict[type, Any] = {
    Body: twin(Body, position=MsgspecVector, velocity=MsgspecVector, spin=MsgspecVector),
    Line: twin(Line),
    Move: twin(Move, tag=1),
    Hit: twin(Hit, tag=2),
    Say: twin(Say, tag=3),
}


def body(rng: random.Random) -> Any:
    return *[(f32(rng), f32(rng), f32(rng)) for _ in range(3)], f32(rng)


def line(rng: random.Random) -> Any:
    words = [word(rng, 2, 9) for _ in range(rng.randint(1, 12))]
    ending = rng.choice(["", "", "", " très bien 👍"])
    return word(rng, 4, 12), rng.choice(["all", "team", "trade"]), " ".join(words) + ending


def tree(rng: random.Random, depth: int = DEPTH) -> Any:
    """A spine `depth` nodes long, with up to three leaves on each."""
    leaves = [tree(rng, 0) for _ in range(rng.randint(0, 3) if depth else 0)]
    return rng.randint(-1000, 1000), [tree(rng, depth - 1), *leaves] if depth else []


def as_node(sample: Any) -> Node:
    return Node(sample[0], [as_node(child) for child in sample[1]])


def as_msgspec_events(events: Any) -> Any:
    return [
        TWINS[type(event)](*[getattr(event, name) for name in event.__match_args__])
        for event in events
    ]


def run(bench: Bench) -> Iterator[Comparison]:
    return map(bench.measure, workloads(bench))


def workloads(bench: Bench) -> Iterator[Workload]:
    def lists(
        name: str,
        item: Callable[[random.Random], Any],
        length: int,
        *contenders: Contender,
        per_message: int = 1,
    ) -> Workload:
        samples = bench.draw(lambda rng: [item(rng) for _ in range(length)], 64)
        return Workload(name, samples, contenders, length // per_message)

    def as_bodies(rows: Any) -> list[Body]:
        return [Body(Vector(*p), Vector(*v), Vector(*s), mass) for p, v, s, mass in rows]

    ours, theirs = peers.with_tightwire, peers.with_msgspec
    yield lists("f32 vectors", body, 20, ours(list[Body], as_bodies), theirs(list_of(TWINS[Body])))
    lines = ours(list[Line], lambda rows: list(starmap(Line, rows)))
    yield lists("chat lines", line, 20, lines, theirs(list_of(TWINS[Line])))
    yield Workload(
        "deep tree", bench.draw(tree, 64), [ours(Node, as_node), theirs(MsgspecNode)], DEPTH + 1
    )

    def number(rng: random.Random) -> int:
        return rng.choice([1, -1]) * rng.getrandbits(rng.randint(1, 32))

    def cell(rng: random.Random) -> int:
        return rng.getrandbits(16)

    yield lists(
        "list[int]", number, 500, ours(list[int], list), theirs(list[int]), per_message=LEAVES
    )
    yield lists(
        "list[u16]", cell, 500, ours(list[tw.u16], list), theirs(list[int]), per_message=LEAVES
    )
    yield lists(
        "list[float]", f32, 500, ours(list[float], list), theirs(list[float]), per_message=LEAVES
    )

    scores = bench.draw(lambda rng: {word(rng, 4, 12): cell(rng) for _ in range(32)}, 64)
    yield Workload(
        "dict", scores, [ours(dict[str, int], dict), theirs(dict[str, int])], 64 // LEAVES
    )

    tagged = theirs(list_of(TWINS[Move] | TWINS[Hit] | TWINS[Say]), as_msgspec_events)
    yield lists("union", event, 50, ours(list[Move | Hit | Say], list), tagged)
    names = {"protocol": tw.Protocol(Move, Hit, Say)}
    protocol = Contender("Tightwire", "protocol.encode(*value)", "protocol.decode(data)", names)
    yield lists("protocol", event, 8, protocol, tagged)
    single = Contender("Tightwire", "protocol.encode(value)", "protocol.decode(data)[0]", names)
    union = TWINS[Move] | TWINS[Hit] | TWINS[Say]
    peer = theirs(union, lambda event: as_msgspec_events([event])[0])
    yield Workload("one event", bench.draw(event, 1000), [single, peer])

    def bag(rng: random.Random) -> Any:
        slots = [(cell(rng), rng.randint(1, 99)) for _ in range(rng.randint(0, 6))]
        return word(rng, 4, 12), rng.randbytes(16), slots

    bags = ours(Bag, lambda bag: Bag(bag[0], bag[1], list(starmap(Slot, bag[2]))))
    peer = theirs(twin(Bag, slots=list_of(twin(Slot))))
    yield Workload("short list", bench.draw(bag, 1000), [bags, peer])
