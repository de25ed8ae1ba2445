"""Snapshot streams that the first release wrote give the worlds that its receiver gave.

A stream has the receiver's `options`, the `repr` of its `entities`, and `steps`. A step is a packet
and its outcome: null, "refused", or a world whose values are places among the entities.
"""

import json
from pathlib import Path

import pytest

import tightwire as tw
from tests.golden.snapshot_types import CHANGED, TYPES
from tightwire import migrate

STREAMS = json.loads(Path(__file__).with_name("snapshots-1.json").read_text(encoding="utf-8"))


def outcomes(name, type):
    stream = STREAMS[name]
    packets = [bytes.fromhex(packet) for packet, _ in stream["steps"]]
    worlds = migrate.snapshots(packets, type, **stream["options"])
    for _ in packets:
        try:
            world = next(worlds)
        except tw.DecodeError:
            yield "refused"
        else:
            # repr tells -0.0 from 0.0, and finds NaN equal to itself.
            yield None if world is None else [(id, repr(value)) for id, value in world.items()]


def recorded(name):
    entities = STREAMS[name]["entities"]
    return [
        [(int(id), entities[at]) for id, at in world.items()] if isinstance(world, dict) else world
        for _, world in STREAMS[name]["steps"]
    ]


@pytest.mark.parametrize("name", [name for name in STREAMS if name not in CHANGED])
def test_released_stream_opens(name):
    assert list(outcomes(name, TYPES[name])) == recorded(name)


@pytest.mark.parametrize("name", CHANGED)
def test_stream_whose_declaration_changed_opens_as_the_changelog_says(name):
    written, readable = CHANGED[name]
    assert list(outcomes(name, readable)) == recorded(name)
    assert "refused" in outcomes(name, written)
