"""Messages that are more than numbers: text, enums, optionals, short lists and nested vectors."""

from typing import Any

import msgspec

from benchmarks import game, peers
from benchmarks.harness import Bench, Contender, Workload

RECORDS = 50

MsgspecVector = peers.twin(game.Vector)
MsgspecShot = peers.twin(game.Shot, origin=MsgspecVector, direction=MsgspecVector)
MsgspecPlayer = peers.twin(game.Player)


def contenders(ours: Any, theirs: Any) -> list[Contender]:
    return [
        peers.with_tightwire(ours, lambda sample: sample),
        peers.with_msgspec(
            theirs, lambda sample: msgspec.convert(sample, theirs, from_attributes=True)
        ),
    ]


def records(bench: Bench) -> Workload:
    samples = bench.draw(lambda rng: [game.player(rng) for _ in range(RECORDS)], 64)
    both = contenders(list[game.Player], peers.list_of(MsgspecPlayer))
    return Workload("mixed records", samples, both, RECORDS)


def nested(bench: Bench) -> Workload:
    samples = bench.draw(game.shot, 1000)
    return Workload("nested message", samples, contenders(game.Shot, MsgspecShot))
