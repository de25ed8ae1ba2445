"""Snapshots that pass their checks but that no sender made, for each way of making an entity."""

import enum
import os
from random import Random
from typing import Annotated, NamedTuple

import tightwire as tw
from tests.codegen import interop
from tests.ext.snapshot.agreement import describe
from tests.ext.snapshot.forgery import Forger
from tests.reference.snapshots import Refused

STREAMS = max(6, int(os.environ.get("TIGHTWIRE_EXAMPLES", "0")) // 20)


class Team(enum.Enum):
    RED = 0
    GREEN = 1
    BLUE = 3


class Keys(enum.Flag):
    UP = 1
    FIRE = 4


class Spot(NamedTuple):
    x: Annotated[float, tw.Range(-8, 8, step=0.3)]
    yaw: Annotated[float, tw.Angle(step=1.5)]


class Plain(tw.Message, id=1):
    """Each field is worked out from its word."""

    is_alive: bool
    low: tw.i32
    high: tw.u32
    only: Annotated[int, tw.Range(5, 5)]
    spot: Spot | None
    pair: tuple[tw.i8, Annotated[int, tw.Range(2**40, 2**40 + 9)]]


class Checked(tw.Message, id=2):
    """Each field has words that its codec refuses."""

    team: Team
    keys: Keys | None
    wide: Annotated[int, tw.Range(0, 2**33 + 5)]
    share: Annotated[tw.f32, tw.Range(0, 1)]
    teams: Annotated[list[Team], tw.Fixed(2)]


class Bag(tw.Message, id=3):
    label: bytes | None
    rows: Annotated[list[tuple[tw.u8, list[tw.i16]]], tw.MaxLen(6)]
    counts: dict[tw.u8, bool]


def stream_for(entity, seed, **settings):
    receiver = describe(entity, None).plain_receiver(**settings)
    forger, packets = Forger(receiver, Random(seed)), []
    for _ in range(40):
        packets.append(forger.packet())
        try:
            receiver.apply(packets[-1])
        except Refused:
            continue
    return packets


def snapshots():
    batch = interop.Batch()
    cases = {"plain": Plain, "checked": Checked, "bag": Bag, "mixed": Plain | Checked | Bag}
    for name, entity in cases.items():
        limits = {"max_entities": 6, "max_blob_bytes": 60} if name == "mixed" else {}
        for ordered in False, True:
            settings = {"ordered": ordered, **limits}
            streams = [stream_for(entity, seed, **settings) for seed in range(STREAMS)]
            interop._receiving(batch, f"{name}{ordered:d}", entity, streams, **settings)
    return batch
