"""The bytes are those of docs/wire-format-snapshots.md, for ever."""

import json
from pathlib import Path

import pytest

import tightwire as tw
from tests.ext.snapshot.game import COLUMNS, Connection, Entity, Game, Link, Player, rows
from tests.ext.snapshot.reference_receiver import ReferenceReceiver, Refused

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())


def golden_rows(step):
    if step["world"] is None:
        return None
    return {
        id: (kind, tuple(bytes.fromhex(v) if isinstance(v, str) else v for v in row))
        for id, kind, *row in step["world"]
    }


@pytest.mark.parametrize("reference", [False, True], ids=["package", "reference"])
def test_golden_stream_decodes(reference):
    assert [[column and tuple(column) for column in kind] for kind in GOLDEN["kinds"]] == COLUMNS
    receiver = ReferenceReceiver(COLUMNS) if reference else tw.SnapshotReceiver(Entity)
    for step in GOLDEN["steps"]:
        packet = bytes.fromhex(step["packet"])
        if step["world"] == "refused":
            with pytest.raises(Refused if reference else tw.DecodeError):
                receiver.decode(packet)
        else:
            world = receiver.decode(packet)
            assert (world if reference else rows(world)) == golden_rows(step)
        assert (receiver.ack, sorted(receiver.stale)) == (step["ack"], step["stale"])


def test_first_packets_have_these_bytes():
    connection, packets = Connection(Player), []
    for world in {7: Player(3.56, 90)}, {7: Player(3.6, 90)}, {7: Player(3.6, 90)}, {}:
        connection.send(world)
        packets.append(connection.packet.hex())
    assert packets == ["01010000009e00c99306a5108042", "020000a7fac0", "0400", "060038"]


@pytest.mark.parametrize(
    ("max_bytes", "game"),
    [(None, Game(5)), (40, Game(6)), (None, Game(7, ids=range(0, 1500, 5), churn=0.9))],
    ids=["plain", "budget", "more ghosts than fit"],
)
def test_receiver_written_from_the_page_agrees(max_bytes, game):
    sender, receiver = tw.SnapshotSender(Entity), tw.SnapshotReceiver(Entity)
    reference, down, up = ReferenceReceiver(COLUMNS), Link(1), Link(2)
    for now in range(400):
        down.send(now, sender.encode(game.tick(moving=6 / len(game.ids)), max_bytes=max_bytes))
        for packet in down.arrivals(now):
            assert reference.decode(packet) == rows(receiver.decode(packet))
            assert (reference.ack, reference.stale) == (receiver.ack, receiver.stale)
        if not 200 < now < 280:
            up.send(now, receiver.ack)
        for ack in up.arrivals(now):
            sender.ack(ack)


def test_profile_accounts_for_every_bit_and_changes_none():
    plain, profiled, game, total = Connection(lag=2), Connection(lag=2), Game(0), 0
    profiled.sender._start_profile()
    for tick in range(100):
        world = game.tick()
        for connection in plain, profiled:
            connection.send(world, max_bytes=40 if tick % 2 else None)
        assert profiled.packet == plain.packet
        total += 8 * len(plain.packet)
    bits = profiled.sender._profile()
    assert sum(bits.values()) == pytest.approx(total)
    assert bits["(headers)"] == 8 * (2 * 5 + 98 * 2)
    assert 0 < bits["(entities)"] < total / 3
    assert bits["Player.x"] > 5 * bits["Pickup.taken"] > 0
    assert "Rocket.position[1]" in bits
