"""Loss, duplication, reordering and silence never corrupt the world."""

import gc
import sys

import pytest

import tightwire as tw
from tests.ext.snapshot.game import Connection, Entity, Game, Pickup, Player, is_full
from tests.ext.snapshot.simulation import simulate


def test_every_delivered_world_is_right_whatever_the_network_does():
    counts = simulate(20_000, ordered=False)
    assert counts["wrong worlds"] == 0
    assert counts["damaged"] > 20_000 and counts["stale entities"] > 1000
    assert min(counts[f"restarts of the {side}"] for side in ("sender", "receiver")) > 5


def test_sequences_outgrow_what_a_packet_and_an_ack_say_of_them():
    connection = Connection(tw.u32, lag=5)
    for tick in range(70_000):
        assert connection.send({1: tick}) == {1: tick}
        assert tick < 6 or not is_full(connection.packet)


def test_packet_no_newer_than_the_last_gives_none():
    connection, packets = Connection(), []
    assert connection.receiver.ack is None
    for tick in range(3):
        connection.send({1: Player(tick, 0)})
        packets.append(connection.packet)
    ack = connection.receiver.ack
    assert [connection.receiver.decode(packet) for packet in packets] == [None] * 3
    assert connection.receiver.ack == ack


def test_lost_baseline_gives_full_snapshots_and_then_deltas_again():
    connection, world = Connection(), {1: Player(1, 2)}
    connection.send(world)
    unacknowledged = [connection.sender.encode(world) for _ in range(66)]
    assert [is_full(packet) for packet in unacknowledged] == [False] * 64 + [True] * 2
    assert connection.receiver.decode(unacknowledged[63]) == world
    assert connection.send(world) == world
    assert is_full(connection.packet)
    assert connection.send(world) == world
    assert not is_full(connection.packet)


@pytest.mark.parametrize("length", [16384, 32768, 32770, 65535, 65536, 65540, 131075])
@pytest.mark.parametrize("acks_get_through", [False, True])
def test_blackout_of_any_length_heals(length, acks_get_through):
    connection = Connection(tw.u32)
    connection.send({1: 0})
    for tick in range(length):
        connection.sender.encode({1: tick})
        if acks_get_through:
            connection.sender.ack(connection.receiver.ack)
    for tick in range(5):
        assert connection.send({1: tick}) == {1: tick}
    assert not is_full(connection.packet)


def test_delta_and_ack_may_be_16384_packets_late():
    connection = Connection(tw.u32)
    connection.send({1: 0})
    old_ack, late = connection.receiver.ack, [connection.sender.encode({1: 1}) for _ in range(64)]
    for tick in range(16384):
        connection.send({1: tick})
    connection.sender.ack(old_ack)
    assert connection.receiver.decode(late[-1]) is None
    assert connection.send({1: 5}) == {1: 5}
    assert not is_full(connection.packet)


@pytest.mark.parametrize("ack", [None, 0, 1, 4, 65535, -1, 65539, 2**70])
def test_stale_or_unsent_ack_is_ignored(ack):
    plain, bothered = Connection(), Connection()
    for connection in plain, bothered:
        connection.send({1: Player(0, 0)})
        connection.send({1: Player(1, 0)})
        connection.sender.encode({})
    bothered.sender.ack(ack)
    assert bothered.sender.encode({}) == plain.sender.encode({})


def test_new_receiver_refuses_deltas_until_the_sender_starts_afresh():
    connection, world = Connection(), {1: Player(0, 0)}
    connection.send(world)
    connection.receiver = tw.SnapshotReceiver(Entity)
    for _ in range(64):
        with pytest.raises(tw.DecodeError, match="no full snapshot has come"):
            connection.send(world)
    assert connection.send(world) == world


def test_restarted_sender_is_followed_after_two_advancing_full_snapshots():
    connection, new = Connection(), tw.SnapshotSender(Entity)
    connection.send({1: Player(1, 1), 2: Pickup(True)})
    old, receiver = connection.sender, connection.receiver
    first, second = (new.encode({1: Player(1, 1)}) for _ in range(2))
    assert [receiver.apply(first), receiver.apply(first)] == [None, None]
    changes = receiver.apply(second)
    assert (list(changes.removed), changes.spawned) == ([1, 2], {1: Player(1, 1)})
    assert [receiver.apply(old.encode({})) for _ in range(100)] == [None] * 100
    assert receiver.world == {1: Player(1, 1)}


def test_another_senders_delta_is_refused():
    ours, theirs = Connection(), tw.SnapshotSender(Entity, seed=1)
    other = tw.SnapshotReceiver(Entity)
    ours.send({})
    other.apply(theirs.encode({}))
    theirs.ack(other.ack)
    with pytest.raises(tw.DecodeError, match="another sender's"):
        ours.receiver.apply(theirs.encode({1: Pickup(True)}))


def test_live_sender_wins_its_place_back_from_two_late_packets_of_another():
    connection, dead, world = Connection(), tw.SnapshotSender(Entity), {1: Pickup(True)}
    connection.send(world)
    assert [connection.receiver.decode(dead.encode({})) for _ in range(2)] == [None, {}]
    assert [connection.send(world) for _ in range(200)][-2:] == [world, world]


def test_senders_differ_unless_they_are_seeded_alike():
    def packet(**options):
        return tw.SnapshotSender(Entity, **options).encode({})

    assert packet(seed=2**80) == packet(seed=2**80)
    assert len({packet(), packet(), packet(seed=0), packet(seed=-1), packet(seed=2**32)}) == 5


def test_changing_a_decoded_world_does_not_affect_later_ones():
    connection, world = Connection(), {1: Player(1, 2, items=[3]), 2: Pickup(True)}
    for _ in range(4):
        received = connection.send(world)
        assert received == world
        received[1].items.append(4)
        received[1].x = 99
        received.pop(2).taken = False


def test_entity_changed_in_place_is_sent():
    connection, world = Connection(), {1: Player(1, 2)}
    connection.send(world)
    world[1].items.append(7)
    assert connection.send(world) == world


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ({7: Player(0, 0, health=101)}, r"world\[7\]\.health: 101 is outside 1\.\.100"),
        ({7: Player(0, 0, items=[1, 256])}, r"world\[7\]\.items\[1\]: 256"),
        ({7: "player"}, r"world\[7\]: expected Player or Rocket or Pickup"),
        ({-1: Pickup(True)}, "world: -1 is not an entity id"),
        ({2**32: Pickup(True)}, "world: 4294967296 is not an entity id"),
        ({1.0: Pickup(True)}, "world: 1.0 is not an entity id"),
    ],
)
def test_failed_encode_names_the_cause_and_changes_nothing(world, message):
    plain, failed = Connection(), Connection()
    for connection in plain, failed:
        connection.send({3: Pickup(False)})
    with pytest.raises(tw.EncodeError, match=message):
        failed.sender.encode({3: Pickup(True)} | world)
    assert failed.sender.encode({3: Pickup(False)}) == plain.sender.encode({3: Pickup(False)})


def test_world_must_be_a_mapping():
    with pytest.raises(TypeError, match="must map ids to entities"):
        tw.SnapshotSender(Player).encode([Player(0, 0)])


def test_memory_stays_flat():
    game = Game(1, large=0.2)
    worlds = [game.tick() for _ in range(600)]

    def run():
        connection = Connection(lag=3)
        for tick, world in enumerate(worlds):
            connection.send(world, max_bytes=45 + tick % 40)
            with pytest.raises(tw.EncodeError):
                connection.sender.encode(world | {99: None})
            with pytest.raises(tw.DecodeError):
                connection.receiver.decode(connection.sender.encode(world) + bytes(80))
        del connection
        gc.collect()
        return sys.getallocatedblocks()

    run()
    assert -run() + run() < 50
