"""Recorded games as worlds of entities, and their way through a sender and a receiver."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import msgspec

import tightwire as tw
from benchmarks import peers
from benchmarks.harness import Bench, RoundTripError

QUICK_SNAPSHOTS = 80


class Trace:
    def __init__(self, bench: Bench, arrays: dict[str, Any]) -> None:
        names = arrays["fields"].tolist()
        self.ranges = list(zip(arrays["lo"].tolist(), arrays["hi"].tolist(), strict=True))
        spans = list(pairwise(arrays["offsets"].tolist()))[
            : QUICK_SNAPSHOTS if bench.quick else None
        ]
        self.snapshots = [(arrays["ids"][a:b], arrays["values"][a:b]) for a, b in spans]
        types = [Annotated[int, tw.Range(lo, hi)] for lo, hi in self.ranges]
        self.message: Any = type(
            "Entity", (tw.Message,), {"__annotations__": peers.named(names, types)}
        )
        self.struct: Any = msgspec.defstruct(
            "Entity", [(name, int) for name in names], bases=(peers.Struct,)
        )

    def worlds(self, entity: Callable[..., Any]) -> list[dict[int, Any]]:
        """As in a game, an entity that has not changed is the same object."""
        worlds = []
        latest: dict[int, tuple[list[int], Any]] = {}
        for ids, rows in self.snapshots:
            for id, row in zip(ids.tolist(), rows.tolist(), strict=True):
                if id not in latest or latest[id][0] != row:
                    latest[id] = row, entity(*row)
            worlds.append({id: latest[id][1] for id in ids.tolist()})
        return worlds


class Sent(NamedTuple):
    packet: bytes
    # The last ack that the sender has had by then, and the snapshot that it is for.
    ack: int | None
    baseline: int | None


def replay(kind: Any, worlds: Sequence[Any], lag: int, loss: float = 0) -> Iterator[Sent]:
    """What a sender with the seed 0 sends. A `lag` of 0 is ordered, and `loss` applies both ways.

    With no loss, snapshot `t` goes against `t - lag`. Raises `RoundTripError` for an inexact world.
    """
    sender = tw.SnapshotSender(kind, ordered=not lag, seed=0)
    receiver, rng = tw.SnapshotReceiver(kind, ordered=not lag), random.Random(0)
    on_the_way: list[tuple[int | None, int | None] | None] = [None] * max(lag, 1)
    ack = baseline = newest = None
    for tick, world in enumerate(worlds):
        ack, baseline = on_the_way.pop(0) or (ack, baseline)
        sender.ack(ack)
        packet = sender.encode(world)
        if rng.random() >= loss:
            newest = tick
            if receiver.apply(packet) is None or receiver.world != world:
                raise RoundTripError(f"snapshot {tick} changed")
        on_the_way.append((receiver.ack, newest) if rng.random() >= loss else None)
        yield Sent(packet, ack, baseline)
