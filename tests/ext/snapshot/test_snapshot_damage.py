"""Whatever the bytes, a receiver gives valid entities or refuses them and stays as it was."""

import contextlib
import random
import tracemalloc
import zlib
from typing import Annotated

import pytest

import tightwire as tw
from tests.ext.snapshot.game import Connection, Entity, Game, Player, exact
from tests.ext.snapshot.simulation import clean_stream, resealed


def after(packets):
    receiver = tw.SnapshotReceiver(Entity)
    for packet in packets:
        receiver.apply(packet)
    return receiver


def test_every_cut_and_every_flipped_bit_is_refused():
    packets, _ = clean_stream(0, False, 9)
    for at, packet in enumerate(packets):
        receiver, number = after(packets[:at]), int.from_bytes(packet)
        flips = [(number ^ 1 << bit).to_bytes(len(packet)) for bit in range(8 * len(packet))]
        for spoilt in *flips, *(packet[:size] for size in range(len(packet))), packet + b"\0":
            with pytest.raises(tw.DecodeError):
                receiver.apply(spoilt)
        assert receiver.decode(packet) == after(packets[:at]).decode(packet)


@pytest.mark.parametrize("seed", range(4))
def test_damage_that_passes_the_check_gives_valid_entities_or_changes_nothing(seed):
    rng, (packets, _), refusals = random.Random(seed), clean_stream(seed, False, 12), 0
    for _ in range(500):
        at = rng.randrange(len(packets))
        receiver = after(packets[:at])
        state = receiver.ack, receiver.stale, receiver.tick, dict(receiver.world)
        try:
            world = receiver.decode(resealed(packets, at, False, rng))
        except tw.DecodeError:
            world = None
            refusals += 1
        if world is None:
            assert repr(
                (receiver.ack, receiver.stale, receiver.tick, dict(receiver.world))
            ) == repr(state)
            assert receiver.decode(packets[at]) == after(packets[:at]).decode(packets[at])
        else:
            assert all(repr(exact(entity)) == repr(entity) for entity in world.values())
    assert refusals > 100


@pytest.mark.parametrize("lag", [1, 4])
def test_link_heals_after_damage_that_passes_the_check(lag):
    rng, wrong = random.Random(lag), 0
    for seed in range(400):
        game, connection, packets = Game(seed), Connection(lag=lag), []
        for _ in range(8):
            connection.send(game.tick())
            packets.append(connection.packet)
        packets.append(connection.sender.encode(game.tick()))
        with contextlib.suppress(tw.DecodeError):
            wrong += connection.receiver.decode(resealed(packets, 8, False, rng)) not in (
                None,
                game.world,
            )
        connection.acks.append(connection.receiver.ack)
        connection.sender.ack(connection.acks.pop(0))
        for _ in range(140):
            with contextlib.suppress(tw.DecodeError):
                received = connection.send(game.world)
        assert received == game.world
    assert wrong > 5


def test_acks_that_were_never_earned_do_no_lasting_harm():
    rng, game, connection = random.Random(0), Game(0), Connection()
    for tick in range(3000):
        world = game.tick()
        packet = connection.sender.encode(world)
        if rng.random() < 0.5:
            with contextlib.suppress(tw.DecodeError):
                assert connection.receiver.decode(packet) in (None, world)
        connection.sender.ack(rng.choice([rng.randrange(65536), tick + rng.randint(-70, 5)]))
    for _ in range(64):
        connection.sender.encode(world)
    assert connection.send(world) == world


@pytest.mark.parametrize(
    ("type", "world", "limit"),
    [
        (tw.u8, dict.fromkeys(range(200_000), 0), "max_entities, 16384"),
        (bytes, dict.fromkeys(range(500), bytes(20_000)), "max_blob_bytes, 262144"),
        (bytes, {0: bytes(5_000_000)}, "max_blob_bytes, 262144"),
        (list[tw.u8], dict.fromkeys(range(40), (0,) * 8000), "max_blob_bytes, 262144"),
        (list[bool], {0: (False,) * 2_100_000}, "max_blob_bytes, 262144"),
    ],
    ids=["entities", "copied blobs", "one blob", "copied lists", "items of one bit"],
)
def test_world_past_a_limit_is_refused_by_the_sender_and_before_the_receiver_allocates(
    type, world, limit
):
    with pytest.raises(tw.EncodeError, match=limit):
        tw.SnapshotSender(type).encode(world)
    packet = tw.SnapshotSender(type, max_entities=10**6, max_blob_bytes=10**8).encode(world)
    receiver = tw.SnapshotReceiver(type)
    tracemalloc.start()
    try:
        with pytest.raises(tw.DecodeError, match=limit):
            receiver.decode(packet)
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()
    assert receiver.ack is None


@pytest.mark.parametrize(
    ("entity", "name", "needed"),
    [("abc", "max_entities", 30), ("abc", "max_blob_bytes", 120), ([1, 2], "max_blob_bytes", 60)],
)
def test_limits_are_inclusive_and_the_same_on_both_sides(entity, name, needed):
    world, type = dict.fromkeys(range(30), entity), str if entity == "abc" else list[tw.u8]
    packet = tw.SnapshotSender(type, **{name: needed}).encode(world)
    assert tw.SnapshotReceiver(type, **{name: needed}).decode(packet) == world
    with pytest.raises(tw.DecodeError, match=name):
        tw.SnapshotReceiver(type, **{name: needed - 1}).decode(packet)
    with pytest.raises(tw.EncodeError, match=name):
        tw.SnapshotSender(type, **{name: needed - 1}).encode(world)


def test_limits_count_only_what_a_client_sees():
    world = tw.SnapshotWorld(tw.u8)
    world.capture(dict.fromkeys(range(99), 1))
    assert Connection(tw.u8, max_entities=2).send(world, visible=[5, 6]) == {5: 1, 6: 1}


def test_packet_of_another_type_or_version_is_refused():
    class Ship(tw.Message):
        hull: tw.u8
        shield: Annotated[tw.u8, tw.Since(2)] = 0

    for sender in tw.SnapshotSender(Ship, version=1), tw.SnapshotSender(tuple[tw.u8, tw.i8]):
        with pytest.raises(tw.DecodeError, match="another entity type or version"):
            tw.SnapshotReceiver(Ship).apply(sender.encode({}))


def test_value_that_its_type_does_not_allow_is_refused_with_its_path():
    start = tw.SnapshotSender(tuple[tw.f32]).encode({7: (2.0,)})[:-4]
    bounded = tuple[Annotated[tw.f32, tw.Range(0, 1)]]
    check = zlib.crc32(start, tw.fingerprint(bounded) % 2**32)
    receiver = tw.SnapshotReceiver(bounded)
    with pytest.raises(tw.DecodeError, match=r"world\[7\]\[0\]: 2"):
        receiver.apply(start + check.to_bytes(4, "little"))
    assert (receiver.ack, receiver.world) == (None, {})


@pytest.mark.parametrize(
    ("packet", "message"),
    [
        (b"", "header needs 3 bytes"),
        (b"\3\1\0\0", "header needs 9 bytes"),
        (bytes.fromhex("01010000009e00c992d5"), "tightwire.migrate.snapshots"),
        (bytes.fromhex("0200"), "tightwire.migrate.snapshots"),
        (bytes.fromhex("500080"), "tightwire.migrate.snapshots"),
        (tw.SnapshotSender(Player, ordered=True).encode({}), "its sender has ordered=True"),
    ],
    ids=["empty", "cut", "format 1", "early delta of format 1", "delta of format 1", "ordered"],
)
def test_packet_of_another_sort_is_refused_with_the_cause(packet, message):
    with pytest.raises(tw.DecodeError, match=message):
        tw.SnapshotReceiver(Player).decode(packet)


def test_conversion_that_calls_back_in_cannot_corrupt_either_side():
    def to_wire(value):
        if value == 2:
            connection.sender.encode({5: 1})
        if value == 3:
            world.clear()
        return value

    def from_wire(value):
        return connection.receiver.decode(connection.packet) if value == 4 else value

    connection = Connection(Annotated[int, tw.Via(tw.u8, to_wire, from_wire)])
    assert connection.send({1: 2, 2: 1}) == {1: 2, 2: 1}
    world = {1: 3, 2: 1}
    with pytest.raises(RuntimeError, match="changed"):
        connection.send(world)
    with pytest.raises(tw.DecodeError, match="already decoding"):
        connection.send({1: 4})
    assert connection.send({1: 1}) == {1: 1}
