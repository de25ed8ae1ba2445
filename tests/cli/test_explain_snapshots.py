import json
import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import tightwire as tw

GAME = """
from typing import Annotated
import tightwire as tw

class Point(tw.Message):
    x: tw.i16
    y: tw.i16

class Ship(tw.Message, id=1):
    x: tw.u16 = 0
    health: tw.u8 = 100
    name: str = ""
    aim: Point | None = None
    pair: tuple[tw.u8, tw.u64] = (0, 0)
    cargo: tuple[tw.u8, ...] = ()
    mana: Annotated[tw.u8, tw.Since(2)] = 0

class Rock(tw.Message, id=2):
    size: tw.f32

Entity = Ship | Rock
events = tw.Protocol(Ship)
world = tw.SnapshotReceiver(Entity)
ordered = tw.SnapshotReceiver(Entity, ordered=True)
small = tw.SnapshotReceiver(Entity, version=1, max_entities=1)
numbers = tw.SnapshotReceiver(tw.u8)
used = tw.SnapshotReceiver(Entity)
used.apply(tw.SnapshotSender(Entity).encode({9: Rock(1)}))
"""


@pytest.fixture
def game(run):
    Path("game.py").write_text(GAME)
    return SimpleNamespace(**runpy.run_path("game.py"))


def lines(packets):
    return "".join(f"0x{each.hex()}\n" if each else "b''\n" for each in packets)


@pytest.fixture
def explain(run, game):
    def explain(packets, *options, target="world", status=0):
        result = run("explain", f"game.py:{target}", "--json", *options, file=lines(packets))
        assert (result[0], result[2]) == (status, "")
        return [json.loads(each) for each in result[1].splitlines()]

    return explain


def acked_once(game, first, *worlds):
    sender, receiver = tw.SnapshotSender(game.Entity), tw.SnapshotReceiver(game.Entity)
    packets = [sender.encode(first)]
    receiver.apply(packets[0])
    sender.ack(receiver.ack)
    return packets + [sender.encode(each) for each in worlds]


def changes(report):
    return [(each["id"], each["change"]) for each in report["entities"]]


def fields(entity, change):
    own = (each for each in entity["fields"] if each["change"] == change)
    return {each["path"]: (each["old"], each["new"]) for each in own}


def test_each_field_has_its_old_and_new_value(game, explain):
    after = game.Ship(name="bo", aim=game.Point(3, 0), pair=(0, 2**40), cargo=(1, 2))
    full, delta = explain(acked_once(game, {1: game.Ship()}, {1: after}))
    assert (full["sort"], delta["sort"]) == ("full", "delta")
    assert fields(full["entities"][0], "spawned")["Ship.health"] == (None, 100)
    assert fields(delta["entities"][0], "changed") == {
        "Ship.name": ("", "bo"),
        "Ship.aim": (None, "present"),
        "Ship.aim.x": (None, 3),
        "Ship.aim.y": (None, 0),
        "Ship.pair[1]": (0, 2**40),
        "Ship.cargo": ([], [1, 2]),
    }


def test_a_change_that_awaits_its_ack_is_told_as_repeated(game, explain):
    worlds = [{1: game.Ship(x, health)} for x, health in [(0, 100), (0, 50), (0, 50), (7, 50)]]
    _, news, again, mixed = (each["entities"][0] for each in explain(acked_once(game, *worlds)))
    assert [each["change"] for each in (news, again, mixed)] == ["changed", "repeated", "changed"]
    assert fields(again, "repeated") == fields(mixed, "repeated") == {"Ship.health": (50, 50)}
    assert fields(mixed, "changed") == {"Ship.x": (0, 7)}
    assert again["bits"] > 0


def test_entities_are_removed_hidden_and_replaced(game, explain):
    sender = tw.SnapshotSender(game.Entity, ordered=True)
    packets = [
        sender.encode(dict.fromkeys([1, 2, 3], game.Ship())),
        sender.encode({2: game.Ship(), 3: game.Rock(1)}, visible=[3], tick=0),
    ]
    last = explain(packets, target="ordered")[1]
    assert changes(last) == [(1, "removed"), (2, "hidden"), (3, "removed"), (3, "spawned")]
    assert [each["kind"] for each in last["entities"]] == ["Ship", "Ship", "Ship", "Rock"]
    assert last["tick"] == 0


@pytest.mark.parametrize("max_bytes", [None, 40])
@pytest.mark.parametrize("ordered", [False, True])
def test_a_long_stream_adds_up_and_agrees_with_a_receiver(game, explain, ordered, max_bytes):
    sender = tw.SnapshotSender(game.Entity, ordered=ordered, seed=1)
    receiver, rng = tw.SnapshotReceiver(game.Entity, ordered=ordered), random.Random(0)
    world, packets, expected, acked = {}, [], [], None
    for sequence in range(1, 600):
        for id in rng.sample(range(12), 4):
            name = rng.randbytes(60 * (rng.random() < 0.02)).hex()
            world[id] = rng.choice([game.Ship(rng.randrange(999), name=name), game.Rock(id)])
        world.pop(rng.randrange(12), None)
        data = sender.encode(world, max_bytes=max_bytes)
        if ordered or (rng.random() < 0.7 and not 300 < sequence < 400):
            packets.append(data)
            receiver.apply(data)
            values = {id: tw.to_builtins(each) for id, each in receiver.world.items()}
            baseline = acked if data[0] >= 8 else None
            expected.append((sequence, baseline, sorted(receiver.stale), values))
            if ordered or rng.random() < 0.5:
                sender.ack(receiver.ack)
                acked = sequence

    shown = {}
    reports = explain(packets, target="ordered" if ordered else "world")
    for data, report, (*facts, values) in zip(packets, reports, expected, strict=True):
        assert [report["sequence"], report["baseline"], report["stale"]] == facts
        bits = sum(field["bits"] for each in report["entities"] for field in each["fields"])
        assert bits + sum(report["overhead"].values()) == pytest.approx(8 * len(data))
        assert report["overhead"]["(entities)"] > -24
        for each in report["entities"]:
            shown[each["id"]] = each["fields"] and each["fields"][0]["new"]
        firsts = {id: next(iter(each.values())) for id, each in values.items()}
        assert {id: each for id, each in shown.items() if each != []} == firsts


def test_a_keyframe_starts_a_stream_and_its_examples_are_no_entities(game, explain):
    sender = tw.SnapshotSender(game.Entity, ordered=True)
    for x in range(300):
        sender.encode({1: game.Ship(x), 2 + x: game.Rock(x)})
    packets = [sender.keyframe(), sender.encode({1: game.Ship(5)})]
    keyframe, delta = explain(packets, "--ordered", target="Entity")
    assert (keyframe["sort"], keyframe["sequence"], delta["baseline"]) == ("keyframe", 300, 300)
    assert changes(keyframe) == [(1, "spawned"), (301, "spawned")]
    assert keyframe["overhead"]["(keyframes)"] > 0
    assert changes(delta) == [(1, "changed"), (301, "removed")]


def test_it_goes_on_after_ignored_and_refused_packets(game, explain):
    full, one, two = acked_once(game, *({1: game.Ship(x)} for x in range(3)))
    stranger = tw.SnapshotSender(game.Entity).encode({})
    reports = explain([one, full, full, full[:-1], b"", stranger, two, one], status=1)
    statuses = "refused taken ignored refused refused ignored taken ignored"
    assert [each["status"] for each in reports] == statuses.split()
    assert "no full snapshot" in reports[0]["reason"]
    assert "another sender" in reports[5]["reason"]
    assert fields(reports[6]["entities"][0], "changed") == {"Ship.x": (0, 2)}


def test_format_1_is_sent_to_the_migration(run, game):
    status, out, _ = run("explain", "game.py:world", "01 00 00 00 5a")
    assert status == 1 and "Refused: " in out and "tightwire.migrate.snapshots" in out


def test_the_receiver_gives_its_version_and_limits_but_not_its_state(game, explain):
    sender = tw.SnapshotSender(game.Entity, version=1)
    packets = [sender.encode(dict.fromkeys(range(count), game.Ship())) for count in (1, 2)]
    one, two = explain(packets, target="small", status=1)
    assert changes(one) == [(0, "spawned")] and "max_entities" in two["reason"]
    assert changes(explain(packets, "--version", "1", target="used")[0]) == [(0, "spawned")]
    assert len(explain(packets, "--version", "1", "--snapshots", target="Entity")) == 2


def test_an_entity_need_not_be_a_message(explain):
    [report] = explain([tw.SnapshotSender(tw.u8).encode({4: 200})], target="numbers")
    assert list(fields(report["entities"][0], "spawned").values()) == [(None, 200)]


def test_the_table_keeps_text_as_text_and_lists_stale_entities(run, game):
    sender = tw.SnapshotSender(game.Entity, ordered=True)
    evil = game.Ship(name="\x1b[2J\x9b[red]:smile:\u202eé")
    crowd = {id: game.Rock(id / 7) for id in range(2, 30)}
    packets = [sender.encode({1: evil} | crowd)]
    packets.append(
        sender.encode(dict.fromkeys(range(1, 30), evil) | {29: game.Rock(0)}, max_bytes=9)
    )
    status, out, _ = run("explain", "game.py:ordered", file=lines(packets))
    assert status == 0 and r'"\u001b[2J\x9b[red]:smile:\u202eé"' in out
    assert "Stale, waiting for room: " in out


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("explain game.py:events --snapshots 00", "not a protocol"),
        ("explain game.py:world --format JAVA 00", "their own format"),
        ("explain game.py 00", "it has events, world, ordered"),
        ("decode game.py:world 00", "only explain takes a SnapshotReceiver"),
        ("layout game.py:world", "only explain takes a SnapshotReceiver"),
        ("check game.py:world --lock wire.lock", "only explain takes a SnapshotReceiver"),
    ],
)
def test_a_wrong_use_of_a_receiver_says_what_is_wrong(run, game, arguments, complaint):
    status, _, error = run(*arguments.split())
    assert status == 2 and complaint in error
