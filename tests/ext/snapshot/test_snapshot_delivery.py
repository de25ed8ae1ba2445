"""Loss, duplication, reordering and silence never corrupt the world."""

import gc
import itertools
import sys

import pytest

import tightwire as tw
from tests.ext.snapshot.game import Connection, Entity, Game, Link, Pickup, Player, Rocket, is_full

TICKS = 72_000


@pytest.fixture(scope="module")
def worlds():
    game = Game(1)
    return [game.tick() for _ in range(4999)]


def play(worlds, **options):
    """Yields each world that is delivered over a terrible network, with its tick and stale ids."""
    sender, receiver = tw.SnapshotSender(Entity), tw.SnapshotReceiver(Entity)
    down, up = Link(2), Link(3)
    for now in range(TICKS):
        packet = sender.encode(worlds[now % len(worlds)], **options)
        assert len(packet) <= options.get("max_bytes", sys.maxsize)
        if now % 7000 >= 300:
            down.send(now, (now, packet))
        if now % 500 == 0:
            down.send_late(now + (70, 1000, 16384)[now // 500 % 3], (now, packet))
            up.send_late(now + (70, 1000, 16384)[now // 500 % 3], receiver.ack)
        for tick, packet in down.arrivals(now):
            if (world := receiver.decode(packet)) is not None:
                yield tick, world, receiver.stale
        if now % 3100 >= 90:
            up.send(now, receiver.ack)
        for ack in up.arrivals(now):
            sender.ack(ack)


def assert_delivery_goes_on(ticks):
    assert len(ticks) > TICKS // 4
    assert ticks[-1] > TICKS - 30
    assert all(0 < later - earlier < 340 for earlier, later in itertools.pairwise(ticks))


def test_every_delivered_world_is_exact(worlds):
    ticks = []
    for tick, world, stale in play(worlds):
        assert world == worlds[tick % len(worlds)]
        assert not stale
        ticks.append(tick)
    assert_delivery_goes_on(ticks)


def test_under_a_budget_every_entity_is_exact_or_as_it_was(worlds):
    ticks, last, waits, last_tick = [], {}, 0, 0
    for tick, world, stale in play(worlds, max_bytes=40):
        truth = worlds[tick % len(worlds)]
        assert stale <= world.keys() <= truth.keys()
        assert world == {id: last[id] if id in stale else truth[id] for id in world}
        assert all(type(world[id]) is type(truth[id]) for id in stale)
        for id in last.keys() - world.keys():
            kinds = {type(worlds[t % len(worlds)].get(id)) for t in range(last_tick, tick + 1)}
            assert len(kinds) > 1, "it vanished, though it never left the world"
        ticks.append(tick)
        last, last_tick = world, tick
        waits += len(stale)
    assert_delivery_goes_on(ticks)
    assert waits > len(ticks) // 2


def test_packet_no_newer_than_the_last_gives_none():
    connection, packets = Connection(), []
    assert connection.receiver.ack is None
    for tick in range(3):
        connection.send({1: Player(tick, 0)})
        packets.append(connection.packet)
    assert [connection.receiver.decode(packet) for packet in packets] == [None] * 3
    assert connection.receiver.ack == 3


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


def test_ack_of_a_lost_packet_stalls_the_client_until_a_full_snapshot():
    connection, world = Connection(), {1: Player(0, 0)}
    connection.send(world)
    connection.sender.encode(world)
    connection.sender.ack(2)
    for _ in range(64):
        with pytest.raises(tw.DecodeError, match="never received"):
            connection.send(world)
    assert connection.send(world) == world


@pytest.mark.parametrize("again", [Player(5, 6, name="new"), Rocket((1, 2), 3, 4)])
def test_id_reused_between_two_acks_has_the_new_entitys_values(again):
    connection = Connection()
    connection.send({1: Player(1, 2, name="old", target=9)})
    connection.sender.encode({})
    assert connection.send({1: again}) == {1: again}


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


def test_memory_stays_flat(worlds):
    def run():
        connection = Connection(lag=3)
        for tick, world in enumerate(worlds[:600]):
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
