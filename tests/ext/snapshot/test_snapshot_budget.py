import collections
import math
import random

import pytest

import tightwire as tw
from tests.ext.snapshot.game import Connection, Game, Pickup, Player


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


def test_entity_larger_than_a_packet_arrives_and_holds_up_no_other():
    connection, huge = Connection(bytes), random.Random(0).randbytes(500)
    for tick in range(40):
        received = connection.send({0: huge, 1: bytes([tick])}, max_bytes=60)
        assert received[1] == bytes([tick])
        assert len(connection.packet) <= 60
    assert received[0] == huge
    assert not connection.receiver.stale


@pytest.mark.parametrize(("lag", "loss"), [(1, 0), (6, 0.3), (1000, 0), (1000, 0.1)])
def test_several_large_entities_arrive_whatever_becomes_of_the_acks(lag, loss):
    rng, connection = random.Random(0), Connection(bytes, lag)
    world = {id: rng.randbytes(3000) for id in range(4)}
    for _ in range(600):
        if rng.random() < loss:
            connection.sender.encode(world, max_bytes=400)
        else:
            received = connection.send(world, max_bytes=400)
    assert received == world


def test_large_entity_comes_at_the_full_rate_however_long_the_round_trip():
    connection, world = Connection(bytes, lag=20), {1: random.Random(0).randbytes(100_000)}
    for _ in range(100_000 // 1150 + 1):
        received = connection.send(world, max_bytes=1200)
    assert received == world


def test_large_change_to_a_larger_entity_costs_only_the_change():
    rng, connection = random.Random(0), Connection(bytes, lag=3)
    old = rng.randbytes(50_000)
    for _ in range(4):
        connection.send({1: old})
    new = old[:9000] + rng.randbytes(1500) + old[10_500:]
    assert [connection.send({1: new}, max_bytes=1000) for _ in range(3)][-1] == {1: new}


def test_large_entity_that_never_rests_keeps_moving_forwards():
    rng, connection, shown = random.Random(0), Connection(tuple[tw.u16, bytes], lag=4), []
    for tick in range(200):
        received = connection.send({1: (tick, rng.randbytes(900))}, max_bytes=300)
        shown += [received[1][0]] if received else []
        assert not received or connection.receiver.stale == {1}
    assert shown == sorted(shown)
    assert len(set(shown)) > 12


def test_large_entities_need_only_one_ack_each():
    rng, connection = random.Random(0), Connection(bytes, lag=6, ack_every=10)
    world = {id: rng.randbytes(3000) for id in range(5)}
    assert [connection.send(world, max_bytes=300) for _ in range(110)][-1] == world


def test_large_entity_with_small_changes_catches_up():
    rng, connection = random.Random(0), Connection(list[bytes], lag=6, ack_every=3)
    log = [rng.randbytes(20) for _ in range(200)]
    for tick in range(200):
        log = [*log[1:], rng.randbytes(20)]
        assert connection.send({1: log}, max_bytes=300) == {1: log} or tick < 150


def test_large_entity_with_no_priority_gets_the_spare_room_and_only_that():
    rng, connection = random.Random(0), Connection(bytes)
    large, options = rng.randbytes(3000), {"max_bytes": 300, "priority": {0: 0}}
    for tick in range(40):
        world = {0: large, 1: rng.randbytes(260 if 3 < tick < 20 else 1)}
        received = connection.send(world, **options)
        assert received[1] == world[1]
    assert received == world


def test_silent_client_does_not_make_a_large_entity_that_cannot_wait_raise():
    connection, large = Connection(tuple[tw.u8, bytes], lag=3), random.Random(0).randbytes(2000)
    options = {"max_bytes": 300, "priority": {1: math.inf}}
    for _ in range(4):
        connection.send({1: (0, large)})
    for tick in range(100):
        connection.sender.encode({1: (tick, large)}, **options)
    for tick in range(30):
        received = connection.send({1: (tick, large)}, **options)
    assert received == {1: (29, large)}


def test_removals_take_turns_when_acks_come_too_late():
    connection, ids = Connection(tw.u8, lag=70), random.Random(0).sample(range(2**32), 400)
    connection.send(dict.fromkeys(ids, 0))
    world = dict.fromkeys(ids[::2], 0)
    assert [connection.send(world, max_bytes=300) for _ in range(20)][-1] == world


# With 3, 31 and 321, removals that are never acknowledged compete with pieces in tiny packets.
@pytest.mark.parametrize("seed", [*range(40), 321])
def test_world_that_comes_to_rest_arrives_whatever_the_budget_and_the_acks(seed):
    rng = random.Random(seed)
    max_bytes, lag = rng.choice([40, 40, 50, 64, 100, 300]), rng.choice([1, 3, 10, 70, 10_000])
    ack_every, loss = rng.choice([1, 1, 3, 10]), rng.choice([0, 0.2])
    ids = rng.choice([tuple(range(30)), tuple(rng.sample(range(2**32), 30))])
    game = Game(seed, ids=ids, churn=0.7, large=rng.choice([0, 0.3]))
    connection = Connection(lag=lag, ack_every=ack_every)
    priority = {id: rng.choice([0, 0.1, 1, 5]) for id in ids} if lag < 64 else None
    for tick in range(6000):
        world = game.tick(0.2) if tick < 150 else game.world
        options = {"max_bytes": max_bytes, "priority": priority, "tick": 10**9 + 3 * tick}
        if rng.random() < loss:
            connection.sender.encode(world, **options)
        elif connection.send(world, **options) == world and tick > 150:
            return
    pytest.fail("it never arrived")


def test_entity_can_grow_into_what_others_freed_when_acks_come_too_late():
    connection = Connection(bytes, lag=70, max_blob_bytes=1000)
    connection.send({id: random.Random(id).randbytes(45) for id in range(20)})
    world = dict.fromkeys(range(20), b"") | {0: random.Random(0).randbytes(900)}
    assert [connection.send(world, max_bytes=300) for _ in range(300)][-1] == world


def test_entity_that_shrinks_does_not_wait_for_its_large_state():
    connection = Connection(bytes)
    connection.send({1: random.Random(0).randbytes(50_000)}, max_bytes=100)
    assert connection.send({1: b"small"}, max_bytes=100) == {1: b"small"}


def test_joining_takes_no_longer_for_a_long_round_trip():
    def ticks_to_join(lag):
        connection, world = Connection(Clock, lag), clocks(0, range(4000))
        return next(t for t in range(99) if connection.send(world, max_bytes=1000) == world)

    assert ticks_to_join(12) <= ticks_to_join(1) + 3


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


def test_removals_go_first():
    connection = Connection(Clock)
    connection.send(clocks(0))
    assert connection.send(clocks(1, range(30)), max_bytes=24).keys() == set(range(30))


@pytest.mark.parametrize("lag", [1, 6, 1000])
def test_mass_removal_takes_its_time_and_stops_no_update(lag):
    rng, connection = random.Random(0), Connection(tw.u16, lag)
    world = dict.fromkeys(range(6000), 0)
    connection.send(world)
    world = {id: 0 for id in world if id == 0 or rng.random() < 0.5}
    for tick in range(60):
        received = connection.send(world | {0: tick}, max_bytes=300, priority={0: 1e6})
        assert received.keys() >= world.keys()
        assert received[0] == tick
    assert received.keys() == world.keys()


def test_sender_that_never_hears_an_ack_removes_all_that_ever_left():
    rng, connection, ids = random.Random(0), Connection(tw.u8, lag=10_000), []
    for tick in range(500):
        ids = ids[-40:] + ([] if tick > 400 else rng.sample(range(2000), 20))
        world = dict.fromkeys(ids, tick // 450)
        received = connection.send(world, max_bytes=400)
    assert received == world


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


@pytest.mark.parametrize("max_bytes", [40, 100, 370])
def test_blackout_removes_nothing(max_bytes):
    connection = Connection(Clock)
    connection.send(clocks(0, SCATTERED))
    world = clocks(1, SCATTERED)
    for _ in range(100):
        connection.sender.encode(world, max_bytes=max_bytes)
    for _ in range(100):
        received = connection.send(world, max_bytes=max_bytes)
        assert len(received) == 100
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


def test_acks_too_late_for_a_baseline_drop_nothing():
    connection, shown = Connection(Clock, lag=70), {}
    for tick in range(150):
        received = connection.send(clocks(tick, SCATTERED), max_bytes=450)
        assert received.keys() >= shown.keys()
        shown = received
    assert len(shown) == 100


def test_what_cannot_wait_and_does_not_fit_is_an_error_that_changes_nothing():
    plain, failed = Connection(Clock), Connection(Clock)
    for tick in range(5):
        with pytest.raises(tw.EncodeError, match="max_bytes is 1, in which nothing fits"):
            failed.sender.encode(clocks(tick, range(5, 99)), max_bytes=1)
        with pytest.raises(tw.EncodeError, match=r"world\[\d+\]: it cannot wait, but does not fit"):
            failed.sender.encode(
                clocks(tick, range(9, 70)),
                max_bytes=50,
                priority=dict.fromkeys(range(30), math.inf),
            )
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
        assert tick < 20 or seen.items() >= small.items()

    for _ in range(4 * count):
        seen = receiver.decode(sender.encode(large, max_bytes=200))
        sender.ack(receiver.ack)
    assert seen == large


def test_only_what_waits_is_stale():
    connection, moving = Connection(Clock, lag=3), random.Random(0).sample(range(1000), 100)
    still = clocks(0, range(1000))
    for tick in range(60):
        world = still | clocks(tick, moving)
        received = connection.send(world, max_bytes=None if tick < 9 else 300)
    assert connection.receiver.stale == {id for id in world if received[id] != world[id]} != set()


@pytest.mark.parametrize("limit", [{"max_entities": 50}, {"max_blob_bytes": 50 * 9}])
def test_client_that_misses_removals_is_never_sent_past_its_limits(limit):
    rng, connection = random.Random(0), Connection(bytes, lag=4, **limit)
    for tick in range(300):
        if tick % 9 == 0 and tick < 200:
            world = {id: rng.randbytes(8) for id in rng.sample(range(2**32), 50)}
        if rng.random() < 0.3:
            connection.sender.encode(world, max_bytes=120)
        else:
            received = connection.send(world, max_bytes=120)
    assert received == world


def test_a_mask_is_not_taken_for_ids():
    with pytest.raises(tw.EncodeError, match="visible: True is not an entity id"):
        tw.SnapshotSender(Crate).encode({0: Crate(0), 1: Crate(1)}, visible=[True, False])
