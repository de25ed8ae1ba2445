"""Whatever the bytes, a receiver gives valid entities or refuses them and stays as it was."""

import contextlib
import random
import tracemalloc
from typing import Annotated

import pytest

import tightwire as tw
from tests.ext.snapshot.game import COLUMNS, Connection, Entity, Game, Player, exact
from tests.ext.snapshot.reference_receiver import ReferenceReceiver, Refused


def damage(packet, rng):
    data, at = bytearray(packet), rng.randrange(len(packet))
    match rng.randrange(4):
        case 0:
            data[at] ^= 1 << rng.randrange(8)
        case 1:
            del data[at:]
        case 2:
            data[at:] = rng.randbytes(rng.randrange(40))
        case 3:
            data[at:] = b"\xff" * rng.randrange(40)
    return bytes(data)


def recording(seed, count):
    game, connection, packets = Game(seed), Connection(lag=2), []
    for tick in range(count):
        connection.send(game.tick(), max_bytes=45 if tick % 3 == 2 else None)
        packets.append(connection.packet)
    return packets


def after(packets, receiver):
    for packet in packets:
        receiver.decode(packet)
    return receiver


@pytest.mark.parametrize("seed", range(4))
def test_damaged_packet_gives_valid_entities_or_changes_nothing(seed):
    rng, packets, refusals = random.Random(seed), recording(seed, 12), 0
    for _ in range(2500):
        at = rng.randrange(len(packets))
        receiver = after(packets[:at], tw.SnapshotReceiver(Entity))
        state = receiver.ack, receiver.stale
        try:
            world = receiver.decode(damage(packets[at], rng))
        except tw.DecodeError:
            world = None
            refusals += 1
        if world is None:
            assert (receiver.ack, receiver.stale) == state
            clean = after(packets[:at], tw.SnapshotReceiver(Entity))
            assert receiver.decode(packets[at]) == clean.decode(packets[at])
        else:
            assert all(repr(exact(entity)) == repr(entity) for entity in world.values())
            with contextlib.suppress(tw.DecodeError):
                after(packets[at:], receiver)
    assert refusals > 500


def test_reference_receiver_agrees_on_damaged_packets():
    # Every word is a valid value here, so only the rules of the stream can refuse a packet.
    type, columns = tuple[tw.u8, tw.i32, bool], [[(256, 0), (2**32, 2**31), (2, 0)]]
    rng, connection, packets, outcomes = random.Random(0), Connection(type), [], set()
    for tick in range(3):
        connection.send({id: (id, tick * 99**id, tick > 0) for id in range(tick, 4)})
        packets.append(connection.packet)
    for _ in range(600):
        at = rng.randrange(3)
        packet = damage(packets[at], rng)
        ours = after(packets[:at], tw.SnapshotReceiver(type, max_entities=20))
        theirs = after(packets[:at], ReferenceReceiver(columns, max_entities=20))
        try:
            view = theirs.decode(packet)
        except Refused:
            outcomes.add("refused")
            with pytest.raises(tw.DecodeError):
                ours.decode(packet)
            continue
        outcomes.add("ignored" if view is None else "accepted")
        wanted = view and {id: (a, b - 2**31, c) for id, (_, (a, b, c)) in view.items()}
        assert ours.decode(packet) == wanted
    assert outcomes == {"refused", "ignored", "accepted"}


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
        (list[bool], dict.fromkeys(range(270), (False,) * 8000), "max_blob_bytes, 262144"),
    ],
    ids=["entities", "copied blobs", "one blob", "items of one bit"],
)
def test_packet_that_claims_too_much_is_refused_before_it_is_allocated(type, world, limit):
    packet = tw.SnapshotSender(type).encode(world)[:30_000]
    receiver = tw.SnapshotReceiver(type)
    tracemalloc.start()
    try:
        with pytest.raises(tw.DecodeError, match=limit):
            receiver.decode(packet)
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()
    assert receiver.ack is None


@pytest.mark.parametrize(("name", "needed"), [("max_entities", 30), ("max_blob_bytes", 120)])
def test_limits_are_inclusive(name, needed):
    world = dict.fromkeys(range(30), "abc")
    packet = tw.SnapshotSender(str).encode(world)
    assert tw.SnapshotReceiver(str, **{name: needed}).decode(packet) == world
    with pytest.raises(tw.DecodeError, match=name):
        tw.SnapshotReceiver(str, **{name: needed - 1}).decode(packet)


def test_blobs_of_waiting_entities_count_towards_the_limit():
    sender, receiver = tw.SnapshotSender(bytes), tw.SnapshotReceiver(bytes, max_blob_bytes=150)
    world = {id: random.Random(id).randbytes(100) for id in range(2)}
    assert len(receiver.decode(sender.encode(world, max_bytes=130))) == 1
    with pytest.raises(tw.DecodeError, match="max_blob_bytes"):
        receiver.decode(sender.encode(world, max_bytes=130))


def test_value_that_its_type_does_not_allow_is_refused_with_its_path():
    packet = tw.SnapshotSender(tuple[tw.f32]).encode({7: (2.0,)})
    receiver = tw.SnapshotReceiver(tuple[Annotated[tw.f32, tw.Range(0, 1)]])
    with pytest.raises(tw.DecodeError, match=r"world\[7\]\[0\]: 2"):
        receiver.decode(packet)
    assert receiver.ack is None


@pytest.mark.parametrize(
    ("packet", "message"),
    [
        (b"", "header needs 2 bytes"),
        (b"\1\1\0\0", "header needs 5 bytes"),
        (b"\3\1\0\0\0", "coder 1 is not known"),
        (b"\2\0", "never received"),
        (b"\1\1\0\0\0" + bytes(5), "damaged"),
    ],
)
def test_bad_header_or_spare_bytes_are_refused(packet, message):
    with pytest.raises(tw.DecodeError, match=message):
        tw.SnapshotReceiver(Player).decode(packet)
    with pytest.raises(Refused):
        ReferenceReceiver(COLUMNS).decode(packet)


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
