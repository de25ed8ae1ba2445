import collections
import math
import random

import pytest

import tightwire as tw
from tests.ext.snapshot.game import Connection, Pickup, Player


class Clock(tw.Message):
    tick: tw.u16
    noise: tw.u32


def clocks(tick, ids=range(60)):
    rng = random.Random(tick)
    return {id: Clock(tick, rng.getrandbits(32)) for id in ids}


def count_updates(ticks, ids=range(60), lag=3, **options):
    connection, updates = Connection(Clock, lag), collections.Counter()
    for tick in range(ticks):
        world = connection.send(clocks(tick, ids), **options)
        assert len(connection.packet) <= options["max_bytes"]
        updates.update(world.keys() - connection.receiver.stale)
    return updates


def test_no_entity_shows_an_older_value_than_it_has_shown():
    connection, shown = Connection(Clock, lag=3), {}
    for tick in range(200):
        world = connection.send(clocks(tick), max_bytes=190)
        assert world.keys() >= shown.keys()
        assert all(world[id].tick >= shown[id].tick for id in shown)
        assert connection.receiver.stale == {id for id in world if world[id].tick != tick}
        shown = world
    assert 15 <= len(connection.receiver.stale) <= 25


def test_equal_entities_take_equal_turns():
    updates = count_updates(300, max_bytes=100)
    assert len(updates) == 60
    assert max(updates.values()) <= 1.15 * min(updates.values())


def test_turns_follow_priority_and_nothing_starves():
    updates = count_updates(600, max_bytes=60, priority={0: 4, 1: 0.1, 2: math.inf})
    assert updates[2] == 600
    assert updates[0] > 2.5 * updates[3]
    assert 0 < updates[1] < updates[3] / 4


@pytest.mark.parametrize(("lag", "max_bytes"), [(2, 100), (1000, 120)])
def test_large_entity_gets_its_turn_among_small_ones(lag, max_bytes):
    connection, turns = Connection(bytes, lag), 0
    rng = random.Random(0)
    for _ in range(300):
        world = {id: rng.randbytes(3) for id in range(40)} | {99: rng.randbytes(75)}
        turns += connection.send(world, max_bytes=max_bytes).get(99) == world[99]
    assert turns >= 60


def test_entity_that_can_never_fit_holds_up_no_other():
    connection, huge = Connection(bytes), random.Random(0).randbytes(500)
    for tick in range(20):
        assert connection.send({0: huge, 1: bytes([tick])}, max_bytes=50) == {1: bytes([tick])}


def test_packets_are_nearly_full():
    connection, sizes = Connection(Clock, lag=6), []
    for tick in range(60):
        connection.send(clocks(tick, range(1000)), max_bytes=1200)
        sizes.append(len(connection.packet))
    assert 1130 <= min(sizes) <= max(sizes) <= 1200


@pytest.mark.parametrize("lag", [1, 6, 100])
def test_still_world_arrives_in_full(lag):
    connection, world = Connection(Clock, lag), clocks(0, range(300))
    for _ in range(60):
        received = connection.send(world, max_bytes=150)
    assert received == world


def test_budget_that_is_not_reached_changes_no_byte():
    plain, limited = Connection(Clock), Connection(Clock)
    for tick in range(5):
        plain.send(clocks(tick))
        limited.send(clocks(tick), max_bytes=len(plain.packet), priority={3: 9})
        assert limited.packet == plain.packet


def test_removals_never_wait():
    connection = Connection(Clock)
    connection.send(clocks(0))
    assert connection.send(clocks(1, range(30)), max_bytes=16).keys() == set(range(30))


@pytest.mark.parametrize("gone_for_a_tick", [False, True])
def test_waiting_newcomer_does_not_show_as_the_ids_last_owner(gone_for_a_tick):
    connection = Connection()
    connection.send({1: Player(0, 0) if gone_for_a_tick else Pickup(True)})
    if gone_for_a_tick:
        connection.sender.encode({})
    assert connection.send({1: Player(0, 0, name="x" * 50)}, max_bytes=20) == {}


def test_tiny_budget_serves_a_crowd_in_which_half_are_changing():
    connection, rng = Connection(tw.u8), random.Random(0)
    world = dict.fromkeys(range(2000), 0)
    connection.send(world)
    world |= {id: 1 + id % 200 for id in rng.sample(range(2000), 1000)}
    for _ in range(300):
        received = connection.send(world, max_bytes=60)
        assert len(received) == 2000
    assert received == world


SCATTERED = random.Random(0).sample(range(2**32), 100)


@pytest.mark.parametrize(("max_bytes", "least_kept"), [(100, 20), (250, 65), (370, 100)])
def test_after_a_blackout_only_ids_too_many_to_list_are_dropped_and_they_come_back(
    max_bytes, least_kept
):
    connection, world = Connection(Clock), clocks(0, SCATTERED)
    connection.send(world)
    for _ in range(64):
        connection.sender.encode(world)
    assert len(connection.send(world, max_bytes=max_bytes)) >= least_kept
    for _ in range(20):
        received = connection.send(world, max_bytes=max_bytes)
    assert received == world


@pytest.mark.parametrize("size", [4, 70])
@pytest.mark.parametrize(("lag", "acked_at_first"), [(70, False), (70, True), (1000, False)])
def test_acks_too_late_for_a_baseline_starve_nothing(lag, acked_at_first, size):
    connection, rng, updates = Connection(bytes, lag), random.Random(1), collections.Counter()
    huge = {0: rng.randbytes(180), 1: rng.randbytes(300)}
    if acked_at_first:
        connection.send({})
        connection.sender.ack(connection.receiver.ack)
    for tick in range(400):
        world = {id: rng.randbytes(size) for id in SCATTERED} | huge
        received = connection.send(world, max_bytes=200)
        assert len(connection.packet) <= 200
        if tick >= 180:
            assert len(received) >= 20
            updates.update(id for id in received if received[id] == world[id])
    assert updates.keys() >= set(SCATTERED)


def test_acks_too_late_for_a_baseline_drop_nothing_that_can_be_listed():
    connection, shown = Connection(Clock, lag=70), {}
    for tick in range(150):
        received = connection.send(clocks(tick, SCATTERED), max_bytes=450)
        assert received.keys() >= shown.keys()
        shown = received
    assert len(shown) == 100


def test_what_cannot_wait_and_does_not_fit_is_an_error_that_changes_nothing():
    plain, failed = Connection(Clock), Connection(Clock)
    for tick in range(5):
        for options in (
            {"max_bytes": 1},
            {"max_bytes": 50, "priority": dict.fromkeys(range(30), math.inf)},
        ):
            with pytest.raises(tw.EncodeError, match=r"cannot wait takes \d+ bytes, but max_bytes"):
                failed.sender.encode(clocks(tick), **options)
        assert failed.send(clocks(tick), max_bytes=50) == plain.send(clocks(tick), max_bytes=50)
        assert failed.packet == plain.packet


@pytest.mark.parametrize("weight", [-1, math.nan, "high", None])
def test_bad_priority_is_refused_even_when_everything_fits(weight):
    with pytest.raises(tw.EncodeError, match=r"priority\[3\]: .* is not a number from 0 up"):
        tw.SnapshotSender(Clock).encode({}, max_bytes=100, priority={3: weight})


class Crate(tw.Message):
    tick: tw.u32
    cargo: bytes = b""


@pytest.mark.parametrize("count", [1, 20, 100])
def test_many_alike_that_are_too_large_starve_no_other(count):
    rng = random.Random(count)
    sender, receiver = tw.SnapshotSender(Crate), tw.SnapshotReceiver(Crate)
    large = dict.fromkeys(range(count), Crate(0, rng.randbytes(400)))
    for tick in range(60):
        small = {1000 + i: Crate(rng.getrandbits(32)) for i in range(10)}
        seen = receiver.decode(sender.encode(large | small, max_bytes=200))
        sender.ack(receiver.ack)
        assert tick < 20 or seen == small

    shrunk = large | {0: Crate(1)}
    for _ in range(10 * count):
        seen = receiver.decode(sender.encode(shrunk, max_bytes=200))
        sender.ack(receiver.ack)
    assert seen == {0: Crate(1)}


def test_a_mask_is_not_taken_for_ids():
    with pytest.raises(tw.EncodeError, match="visible: True is not an entity id"):
        tw.SnapshotSender(Crate).encode({0: Crate(0), 1: Crate(1)}, visible=[True, False])
