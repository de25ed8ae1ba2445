"""Streams of snapshot format 2 give what they gave when it was made, in both receivers."""

import json
from pathlib import Path

import pytest

import tightwire as tw
from tests.golden.snapshot_types import Entity
from tests.reference.snapshots import Items, Receiver, Refused

GOLDEN = json.loads(Path(__file__).with_name("snapshots-2.json").read_text(encoding="utf-8"))

both_streams = pytest.mark.parametrize("name", ["acked", "ordered"])


def check_stream(name, receiver, world_of, places_of):
    for step in GOLDEN[name]:
        try:
            changes = receiver.apply(bytes.fromhex(step["packet"]))
        except (tw.DecodeError, Refused):
            assert step["outcome"] == "refused"
        else:
            outcome = changes and {
                "world": {str(id): place for id, place in world_of().items()},
                "spawned": sorted(changes.spawned),
                "changed": {str(id): sorted(places_of(id, x)) for id, x in changes.changed.items()},
                "removed": sorted(changes.removed),
                "hidden": sorted(changes.hidden),
            }
            assert step["outcome"] == (outcome or "ignored")
        assert (receiver.ack, receiver.tick) == (step["ack"], step["tick"])
        assert sorted(receiver.stale) == step["stale"]


@both_streams
def test_stream_gives_the_recorded_values(name):
    receiver = tw.SnapshotReceiver(Entity, ordered=name == "ordered")
    values = [entity["value"] for entity in GOLDEN["entities"]]
    check_stream(
        name,
        receiver,
        lambda: {id: values.index(repr(value)) for id, value in receiver.world.items()},
        lambda id, names: map(receiver.world[id].__match_args__.index, names),
    )


def as_json(value):
    if isinstance(value, tuple):
        return [as_json(each) for each in value]
    return value.hex() if isinstance(value, bytes) else value


@both_streams
def test_plain_receiver_gives_the_recorded_rows(name):
    kinds = [[Items(**x) if isinstance(x, dict) else x for x in kind] for kind in GOLDEN["kinds"]]
    receiver = Receiver(kinds, GOLDEN["key"], ordered=name == "ordered", fields=GOLDEN["fields"])
    rows = [[entity["kind"], entity["row"]] for entity in GOLDEN["entities"]]
    check_stream(
        name,
        receiver,
        lambda: {id: rows.index(as_json(row)) for id, row in receiver.rows.items()},
        lambda id, places: places,
    )
