"""In order, each packet goes against the one before, and keyframes let others join."""

import pytest

import tightwire as tw
from tests.ext.snapshot.game import Entity, Game, Pickup
from tests.ext.snapshot.simulation import simulate


def recording(count=40, **options):
    game, sender = Game(3, large=0.3), tw.SnapshotSender(Entity, ordered=True, seed=0)
    steps = [
        (sender.encode(game.tick(), tick=tick, **options), sender.keyframe(), game.world)
        for tick in range(count)
    ]
    return tuple(zip(*steps, strict=True))


def new_receiver(packets=()):
    receiver = tw.SnapshotReceiver(Entity, ordered=True)
    for packet in packets:
        receiver.apply(packet)
    return receiver


def test_players_and_spectators_see_right_worlds_through_budgets_and_restarts():
    counts = simulate(10_000, ordered=True)
    assert counts["keyframes"] > 50
    assert counts["wrong worlds"] <= counts["missing, repeated or damaged"] / 50


def test_keyframes_disturb_nobody():
    game, sender = Game(3, large=0.3), tw.SnapshotSender(Entity, ordered=True, seed=0)
    packets, keyframes, _ = recording()
    assert packets == tuple(sender.encode(game.tick(), tick=tick) for tick in range(40))
    receiver = new_receiver(packets[:9])
    assert receiver.apply(keyframes[8]) is None
    assert receiver.apply(packets[9]) is not None


@pytest.mark.parametrize("max_bytes", [None, 50])
def test_receiver_that_joins_at_any_keyframe_then_keeps_step(max_bytes):
    packets, keyframes, _ = recording(max_bytes=max_bytes)
    for at, keyframe in enumerate(keyframes):
        first, late = new_receiver(packets[: at + 1]), new_receiver([keyframe])
        assert (late.world, late.tick) == (first.world, at)
        for packet in packets[at + 1 :]:
            assert late.decode(packet) == first.decode(packet)
            assert late.stale == first.stale


def test_keyframe_before_any_packet_is_an_empty_world():
    sender = tw.SnapshotSender(Entity, ordered=True)
    receiver = new_receiver([sender.keyframe()])
    assert receiver.world == {}
    assert receiver.decode(sender.encode({1: Pickup(True)})) == {1: Pickup(True)}


def test_replay_can_seek_both_ways():
    (packets, keyframes, worlds), receiver = recording(), new_receiver()
    for at in 20, 5, 30, 0:
        assert receiver.decode(keyframes[at]) == worlds[at]
        assert receiver.decode(packets[at + 1]) == worlds[at + 1]


@pytest.mark.parametrize("fault", ["missing", "repeated", "cut"])
def test_after_a_fault_only_a_keyframe_is_taken(fault):
    packets, keyframes, worlds = recording()
    receiver = new_receiver(packets[:10])
    with pytest.raises(tw.DecodeError, match="missing, repeated or damaged"):
        receiver.apply(
            {"missing": packets[11], "repeated": packets[9], "cut": packets[10][:-1]}[fault]
        )
    with pytest.raises(tw.DecodeError, match="needs a keyframe"):
        receiver.apply(packets[10])
    assert receiver.world == worlds[9]
    assert receiver.decode(keyframes[9]) == worlds[9]
    assert receiver.decode(packets[10]) == worlds[10]


def test_gap_among_idle_packets_is_noticed():
    sender = tw.SnapshotSender(Entity, ordered=True, seed=0)
    packets = [sender.encode({1: Pickup(True)}) for _ in range(20)]
    assert len(packets[-1]) == 1
    with pytest.raises(tw.DecodeError, match="missing"):
        new_receiver(packets[:15] + packets[16:])


def test_sender_with_acks_has_no_keyframes():
    with pytest.raises(tw.EncodeError, match="ordered=True"):
        tw.SnapshotSender(Entity).keyframe()
