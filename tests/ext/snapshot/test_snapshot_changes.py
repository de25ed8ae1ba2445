"""`apply` says what changed, and keeps `world` up to date."""

import copy
import math
from typing import Annotated, NamedTuple

import numpy as np
import pytest

import tightwire as tw
from tests.ext.snapshot.game import Entity, Pickup, Player, Rocket


class Link:
    def __init__(self, type=Entity, **both):
        self.sender = tw.SnapshotSender(type, **both)
        self.receiver = tw.SnapshotReceiver(type, **both)

    def send(self, world, ack=True, **options):
        changes = self.receiver.apply(self.sender.encode(world, **options))
        self.sender.ack(self.receiver.ack if ack else None)
        return changes.spawned, changes.changed, changes.removed, changes.hidden


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("ack", [False, True])
def test_each_change_is_told_once(ordered, ack):
    link, first = Link(ordered=ordered), {1: Player(1, 2), 2: Pickup(True), 3: Pickup(False)}
    assert link.send(first) == (first, {}, {}, set())
    second = {1: Player(1, 3, items=[1]), 3: Pickup(False), 4: Pickup(True)}
    assert link.send(second, ack, visible=[1, 2, 4]) == (
        {4: Pickup(True)},
        {1: {"yaw", "items"}},
        {2: Pickup(True), 3: Pickup(False)},
        {3},
    )
    assert link.send(second, ack, visible=[1, 2, 4]) == ({}, {}, {}, set())
    assert link.send(second | {1: first[1]}, ack, visible=[1]) == (
        {},
        {1: {"yaw", "items"}},
        {4: Pickup(True)},
        {4},
    )


def test_world_is_one_read_only_mapping_whose_unchanged_entities_stay_the_same_objects():
    link = Link()
    world = link.receiver.world
    link.send({1: Player(1, 2), 2: Player(3, 4)})
    before = dict(world)
    link.send({1: Player(1, 2), 2: Player(5, 4)})
    assert world is link.receiver.world
    assert world[1] is before[1]
    assert (before[2], world[2]) == (Player(3, 4), Player(5, 4))
    with pytest.raises(TypeError):
        world[3] = Player(0, 0)


def test_decode_and_apply_can_be_mixed():
    link = Link()
    fresh = link.receiver.decode(link.sender.encode({2: Player(1, 2), 3: Pickup(True)}))
    fresh[2].x = 99
    assert link.send({2: Player(1, 3)}) == ({}, {2: {"yaw"}}, {3: Pickup(True)}, set())
    fresh = link.receiver.decode(link.sender.encode({2: Player(1, 3), 1: Pickup(True)}))
    assert list(fresh) == [1, 2]
    assert fresh == link.receiver.world
    assert fresh[1] is not link.receiver.world[1]


@pytest.mark.parametrize("again", [Player(1, 2), Player(5, 6), Rocket((1, 2), 3, 4)])
@pytest.mark.parametrize("acked", [False, True])
@pytest.mark.parametrize("gap", ["lost", "not sent", "lost, and long"])
def test_id_that_comes_back_is_a_new_entity_though_nothing_between_arrived(again, acked, gap):
    link, world = Link(), tw.SnapshotWorld(Entity)
    world.capture({1: Player(1, 2)})
    link.send(world, acked)
    world.capture({})
    for _ in range({"lost": 1, "not sent": 0, "lost, and long": 200}[gap]):
        link.sender.encode(world)
    world.capture({1: again})
    assert link.send(world, ack=False) == ({1: again}, {}, {1: Player(1, 2)}, set())
    assert link.send(world) == link.send(world) == ({}, {}, {}, set())


def test_entity_that_was_out_of_sight_only_in_lost_packets_never_left():
    link, world = Link(), {1: Player(1, 2)}
    link.send(world)
    link.sender.encode(world, visible=[])
    assert link.send({1: Player(2, 2)}) == ({}, {1: {"x"}}, {}, set())


def test_entity_that_died_out_of_sight_is_not_hidden_though_its_id_lives_on():
    link = Link()
    link.send({1: Player(1, 2)})
    link.sender.encode({1: Player(1, 2)}, visible=[])
    link.sender.encode({}, visible=[])
    assert link.send({1: Player(1, 2)}, visible=[]) == ({}, {}, {1: Player(1, 2)}, set())


def test_call_that_fails_does_not_make_an_entity_leave():
    link = Link(max_entities=1)
    link.send({1: Pickup(True)})
    with pytest.raises(tw.EncodeError, match="max_entities"):
        link.sender.encode({2: Pickup(True), 3: Pickup(True)})
    assert link.send({1: Pickup(True)}) == ({}, {}, {}, set())


class Pair(NamedTuple):
    left: tw.u8
    right: Player | None


class Counted(tw.Message):
    count: tw.u8
    items: Annotated[np.ndarray, tw.ArrayOf(tw.u8), tw.Count("count")]
    real: float = math.nan
    note: str = ""


@pytest.mark.parametrize(
    ("type", "old", "new", "names"),
    [
        (Pair, Pair(1, Player(1, 2)), Pair(1, Player(1, 3)), {"right"}),
        (tuple[tw.u8, str], (1, "a"), (1, "b"), {"1"}),
        (Counted, Counted(2, np.array([1, 2])), Counted(2, np.array([1, 3])), {"items"}),
        (
            Annotated[object, tw.Via(Pair, copy.copy, copy.copy)],
            Pair(1, None),
            Pair(2, None),
            {"left"},
        ),
        (tw.u8, 1, 2, set()),
    ],
    ids=["nested", "tuple", "one blob", "via", "no fields"],
)
def test_changed_names_the_entitys_own_fields(type, old, new, names):
    link = Link(type)
    link.send({1: old})
    assert link.send({1: new})[1] == {1: names}


def test_tick_arrives_as_it_was_given():
    link = Link()
    assert link.receiver.tick is None
    for tick in 90, 91, 93, 95, None, None, 2**32 - 1, 0, 1, 0:
        link.send({}, ack=tick != 93, tick=tick)
        assert link.receiver.tick == tick


def test_steady_tick_costs_nothing():
    plain, ticking = Link(), Link()
    for tick in range(0, 90, 3):
        plain.send({})
        ticking.send({}, tick=tick)
    assert len(ticking.sender.encode({}, tick=90)) == len(plain.sender.encode({}))


@pytest.mark.parametrize("tick", [-1, 2**32, 1.0, True])
def test_bad_tick_is_refused(tick):
    with pytest.raises(tw.EncodeError, match=r"tick: .* is not a whole number in 0\.\.4294967295"):
        Link().send({}, tick=tick)
