"""The generated snapshot receiver as its user meets it."""

import sys
import zlib
from typing import Annotated

import pytest

import tightwire as tw

GAME = """
    class Team(enum.Enum):
        RED = 0
        BLUE = 2
    class Ship(tw.Message, id=1):
        max_health: tw.u8
        team: Team = Team.RED
        speed: tw.f32 = 0.1
    class Crate(tw.Message, id=2):
        blob: bytes
    class Sign(tw.Message, id=3):
        byte_count: tw.u8
        data: Annotated[bytes, tw.Count("byte_count")]
        scores: dict[str, tw.u8] = {}
    Entity = Ship | Crate | Sign
    world = tw.SnapshotReceiver(Entity)
    replay = tw.SnapshotReceiver(Entity, ordered=True, max_entities=5)
"""


@pytest.fixture
def game(declare):
    declare(GAME)
    return sys.modules["game"]


def constants(**packets):
    return "".join(f"const {name} = new Uint8Array({list(p)});\n" for name, p in packets.items())


def test_changes_have_typescripts_names_and_unchanged_entities_stay_the_same_objects(run, game):
    sender = tw.SnapshotSender(game.Entity, ordered=True)
    world = {1: game.Ship(5), 2: game.Ship(6), 3: game.Ship(7), 4: game.Crate(b"a")}
    first = sender.encode(world)
    world = world | {1: game.Ship(9, game.Team.BLUE), 4: game.Ship(0)}
    second = sender.encode(world, tick=7, visible=[1, 2, 4])
    script = """
        const receiver = new game.ReplayReceiver();
        const { world } = receiver;
        same([world.size, receiver.ack, receiver.tick], [0, null, null]);
        receiver.apply(first.buffer);
        const before = new Map(world);
        const changes: tw.SnapshotChanges<game.Entity> = receiver.apply(second)!;
        same(changes.changed, new Map([[1, ["maxHealth", "team"]]]));
        const ship = game.Ship.create({ maxHealth: 0, speed: Math.fround(0.1) });
        same(changes.spawned, new Map([[4, ship]]));
        same([[...changes.removed], [...changes.hidden]], [[...before].slice(2), [3]]);
        same([1, 2].map((id) => world.get(id) === before.get(id)), [false, true]);
        same([world === receiver.world, receiver.tick], [true, 7]);
        // @ts-expect-error: no kind has this field.
        changes.changed.get(1)!.includes("max_health");
    """
    run(GAME, constants(first=first, second=second) + script)


def test_a_message_that_is_one_blob_reports_the_fields_whose_values_differ(run, game):
    sender = tw.SnapshotSender(game.Entity, ordered=True)
    signs = [(b"a", {"x": 1, "y": 2}), (b"b", {"y": 2, "x": 1}), (b"bc", {"y": 2, "x": 3})]
    packets = [list(sender.encode({1: game.Sign(len(a), a, b)})) for a, b in signs]
    script = f"""
        const receiver = new game.ReplayReceiver();
        const names = {packets}.map((each) => receiver.apply(new Uint8Array(each))!.changed.get(1));
        same(names, [undefined, ["data"], ["byteCount", "data", "scores"]]);
    """
    run(GAME, script)


def test_decode_gives_new_entities_in_order_of_id_that_may_be_changed(run, game):
    sender = tw.SnapshotSender(game.Entity)
    first = sender.encode({7: game.Crate(b"ab")})
    second = sender.encode({7: game.Crate(b"ab"), 2: game.Crate(b"c")})
    script = """
        const receiver = new game.WorldReceiver();
        (receiver.decode(first)!.get(7) as game.Crate).blob.fill(0);
        const world = receiver.decode(second)!;
        const crate = (...blob: number[]) => game.Crate.create({ blob: new Uint8Array(blob) });
        same([...world], [[2, crate(99)], [7, crate(97, 98)]]);
        same(receiver.world.get(7), crate(97, 98));
        same(receiver.world.get(7) === world.get(7), false);
        same(receiver.decode(first), null);
    """
    run(GAME, constants(first=first, second=second) + script)


def test_a_refusal_says_why_and_changes_nothing(run, game):
    sender = tw.SnapshotSender(game.Entity, ordered=True, seed=0)
    packets = {"full": sender.encode({1: game.Crate(b"abc")})}
    packets |= {"lost": sender.encode({}), "late": sender.encode({2: game.Ship(1)})}
    packets |= {"keyframe": sender.keyframe(), "next": sender.encode({2: game.Ship(3)})}
    packets["other"] = tw.SnapshotSender(game.Ship, ordered=True).encode({})
    script = """
        function refuses(receiver: game.ReplayReceiver, packet: Uint8Array, reason: string): void {
          const before = [new Map(receiver.world), receiver.ack];
          fails(() => receiver.apply(packet), `DecodeError: snapshot: ${reason}`);
          same([receiver.world, receiver.ack], before);
        }
        const receiver = new game.ReplayReceiver();
        const advice = "Open stored snapshots of format 1 with Python's tightwire.migrate";
        refuses(receiver, Uint8Array.of(1, 1, 0), `it is damaged, or is not format 2. ${advice}`);
        refuses(receiver, lost, "it is a delta, and no full snapshot has come");
        refuses(receiver, other, "it is cut or damaged, or was made for another entity type");
        fails(() => receiver.apply(full.slice(0, 8)), "TruncatedError: snapshot: the header");
        refuses(new game.WorldReceiver(), full, "it is damaged, or its sender has ordered=True");
        const few = new game.WorldReceiver({ ordered: true, maxEntities: 0 });
        refuses(few, full, "it has more entities than maxEntities, 0");
        const short = new game.ReplayReceiver({ maxBlobBytes: 3 });
        refuses(short, full, "its text and lists pass maxBlobBytes, 3");

        receiver.apply(full);
        refuses(receiver, late, "it, or one just before, is missing");
        refuses(receiver, lost, "an earlier packet was refused, so it needs a keyframe");
        receiver.apply(keyframe);
        same(receiver.apply(next)!.changed, new Map([[2, ["maxHealth"]]]));

        const options = [{ maxEntities: -1 }, { maxBlobBytes: NaN }, { ordered: "no" }];
        const errors = options.map((each) => {
          try {
            return new game.WorldReceiver(each as never);
          } catch (error) {
            return `${error}`;
          }
        });
        same(errors, [
          "RangeError: maxEntities must be 0 or more, not -1",
          "RangeError: maxBlobBytes must be 0 or more, not NaN",
          "TypeError: ordered must be a boolean, not string",
        ]);
    """
    run(GAME, constants(**packets) + script)


def test_a_word_that_its_field_does_not_allow_is_refused_with_its_path(run, game):
    class Ship(tw.Message):
        max_health: tw.u8
        team: Annotated[int, tw.Range(0, 2)]
        speed: tw.f32

    # The same columns, sealed again as the game's type.
    start = tw.SnapshotSender(Ship).encode({4: Ship(1, 1, 0)})[:-4]
    packet = start + zlib.crc32(start, tw.fingerprint(game.Ship) % 2**32).to_bytes(4, "little")
    script = """
        const receiver = new game.ShipsReceiver();
        fails(() => receiver.apply(packet), "DecodeError: world[4].team: 1 does not stand for a");
        same([receiver.world.size, receiver.ack], [0, null]);
    """
    run(f"{GAME}    ships = tw.SnapshotReceiver(Ship)", constants(packet=packet) + script)
