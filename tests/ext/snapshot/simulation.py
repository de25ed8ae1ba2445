"""A seeded game over a network that does its worst, with every world that arrives checked.

python -m tests.ext.snapshot.simulation 1000000
"""

import collections
import functools
import random
import re
import sys
import zlib
from dataclasses import dataclass

import tightwire as tw
from tests.ext.snapshot.game import Entity, Game, Link

CROWD = (*range(40), *range(300, 400, 7), 2**31, 2**32 - 1)
CALM_TICKS = 330


@dataclass
class Truth:
    """What a packet was made from. A life is an entity's time with its id."""

    server: int
    sent: int
    tick: int | None
    budgeted: bool
    visible: dict
    lives: dict


def damage(packet, rng):
    data, at = bytearray(packet), rng.randrange(len(packet))
    match rng.randrange(5):
        case 0 | 1:
            for _ in range(rng.choice([1, 1, 2, 9])):
                data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        case 2 | 3:
            del data[at:]
        case 4:
            data[at:] = rng.choice([rng.randbytes, bytes, b"\xff".__mul__])(rng.randrange(40))
    return bytes(data)


class Server:
    def __init__(self, rng, ordered):
        self.rng, self.ordered, self.number, self.now = rng, ordered, 0, 0
        crowd = {"ids": CROWD, "churn": 0.6} if rng.random() < 0.3 else {}
        self.game = Game(rng.random(), large=rng.choice([0, 0, 0.3]), **crowd)
        self.moving = 5 / len(self.game.ids)
        self.world, self.lives, self.unseen = tw.SnapshotWorld(Entity), {}, set()
        # Just enough, so that a sender which is careless with them is found out.
        self.limits = {"max_entities": len(self.game.ids) * 2 // 3 + 1}
        self.restart()

    def restart(self):
        self.number += 1
        seed = self.rng.getrandbits(32)
        self.sender = tw.SnapshotSender(Entity, ordered=self.ordered, seed=seed, **self.limits)

    def tick(self, hiding):
        old, rng = self.game.world, self.rng
        new, self.now = self.game.tick(self.moving), self.now + 1
        self.lives = {
            id: self.lives.get(id, 0) if type(old.get(id)) is type(new[id]) else self.now
            for id in new
        }
        self.world.capture(new)
        if rng.random() < hiding:
            self.unseen ^= {rng.choice(self.game.ids)}

    def encode(self, max_bytes, with_tick):
        world = self.game.world
        ids = [id for id in world if id not in self.unseen][: self.limits["max_entities"]]
        tick = self.now if with_tick else None
        priority = {1: 5, 2: 0.2} if max_bytes else None
        packet = self.sender.encode(
            self.world, tick=tick, visible=ids, max_bytes=max_bytes, priority=priority
        )
        assert len(packet) <= (max_bytes or len(packet))
        visible = {id: world[id] for id in ids}
        return packet, Truth(self.number, self.now, tick, bool(max_bytes), visible, self.lives)


class Client:
    """A receiver, a model that only applies its changes, and a judge of both."""

    def __init__(self, server, counts, streams):
        self.receiver = tw.SnapshotReceiver(Entity, ordered=server.ordered, **server.limits)
        self.counts, self.packets, self.started = counts, [], server.now
        self.model, self.lives, self.server = {}, {}, None
        # A damaged packet has been taken, and no right world has come since.
        self.tainted = self.refused = False
        streams.append(self.packets)

    def receive(self, packet, truth, damaged=False):
        self.packets.append(packet)
        self.counts["damaged"] += damaged
        try:
            changes = self.receiver.apply(packet)
        except tw.DecodeError as error:
            # Only a restart, or earlier damage, excuses refusing a sound packet.
            assert damaged or self.tainted or re.search("another sender|never|no full", str(error))
            self.counts["refused"] += 1
            self.refused, changes = True, None
        else:
            self.counts["damaged, and taken for late"] += damaged and changes is None
        if changes is not None:
            self.counts["worlds"] += 1
            self.counts["damaged, and taken"] += damaged
            self.tainted |= damaged
            before = dict(self.model)
            self.follow(changes)
            try:
                self.judge(changes, before, truth, is_keyframe=packet[0] == 7)
            except AssertionError:
                if not self.tainted:
                    raise
                self.counts["wrong worlds"] += 1
                self.lives = {id: truth.lives.get(id) for id in self.model}
            else:
                self.tainted &= damaged or truth.budgeted
            self.server = truth.server
        assert self.model == self.receiver.world

    def follow(self, changes):
        world = self.receiver.world
        for id, last in changes.removed.items():
            assert self.model.pop(id) is last
        for id, names in changes.changed.items():
            old, self.model[id] = self.model[id], world[id]
            differ = {n for n in old.__match_args__ if getattr(old, n) != getattr(world[id], n)}
            assert names == differ != set() or self.tainted
        assert not changes.spawned.keys() & self.model.keys()
        assert changes.hidden <= changes.removed.keys()
        self.model |= changes.spawned
        assert all(world[id] is entity for id, entity in self.model.items())

    def judge(self, changes, before, truth, is_keyframe):
        world, stale = self.model, self.receiver.stale
        assert self.receiver.tick == truth.tick
        assert truth.budgeted or world == truth.visible
        assert truth.budgeted or not stale
        assert all(world[id] == truth.visible.get(id) for id in world.keys() - stale)
        self.counts["stale entities"] += len(stale)
        same_server = truth.server == self.server
        for id in changes.removed:
            life = self.lives.pop(id)
            alive = life == truth.lives.get(id) and same_server
            if not (is_keyframe or self.tainted or life is None):
                assert not (alive and id in truth.visible), "a false removal"
                assert (id in changes.hidden) == alive
        self.lives |= {id: truth.lives.get(id) for id in changes.spawned}
        assert same_server or not before.keys() - changes.removed.keys()
        if is_keyframe:  # Which life a waiting entity is in cannot be told from outside.
            self.lives |= dict.fromkeys(stale)
        for id in world.keys() - stale:
            assert self.lives[id] in (None, truth.lives[id]) or self.tainted, "an id was reused"
        self.lives = {
            id: life if id in stale else truth.lives[id] for id, life in self.lives.items()
        }
        if truth.sent < self.started:
            # The receiver before this one may since have acknowledged what became of these.
            self.lives = dict.fromkeys(self.lives)


def weather(rng):
    """What the next stretch of ticks is like."""
    return {
        "ticks": rng.choice([5, 30, 80, 200]),
        "max_bytes": rng.choice([None, None, 32, 45, 80, 200]),
        "hiding": rng.choice([0, 0.1, 0.9]),
        "with_tick": rng.random() < 0.7,
        "skipping": rng.choice([0, 0, 0.4]),
        "damage": rng.choice([0, 0, 0.9]),
    }


def over_datagrams(rng, ticks, counts, streams):
    server = Server(rng, ordered=False)
    client = Client(server, counts, streams)
    down, up = Link(rng.random()), Link(rng.random())

    def step(packet, truth, harm):
        down.send(server.now, (packet, truth))
        if rng.random() < 0.002 and down.loss < 1:
            down.send_late(server.now + rng.choice([70, 300]), (packet, truth))
        for packet, truth in down.arrivals(server.now):
            while rng.random() < harm:
                spoilt = damage(packet, rng)
                client.receive(spoilt, truth, damaged=spoilt != packet)
            client.receive(packet, truth)
        up.send(server.now, client.receiver.ack)
        for ack in up.arrivals(server.now):
            server.sender.ack(ack)

    while server.now < ticks:
        now = weather(rng)
        for link in down, up:
            link.loss, link.doubling = rng.choice([0, 0, 0.1, 0.4, 1]), rng.choice([0, 0.2])
            link.delays = rng.choice([(0, 0), (3, 3), (0, 8), (5, 20)])
            counts["blackouts"] += link.loss == 1
        if rng.random() < 0.06:
            counts["restarts of the sender"] += 1
            server.restart()
        elif rng.random() < 0.06:
            counts["restarts of the receiver"] += 1
            client = Client(server, counts, streams)
        for _ in range(now["ticks"]):
            server.tick(now["hiding"])
            if rng.random() >= now["skipping"]:
                step(*server.encode(now["max_bytes"], now["with_tick"]), now["damage"])
    counts["ticks"] += server.now

    # Whatever has happened, a still world must arrive whole over a good link, in small packets.
    for link in down, up:
        link.loss, link.delays = 0, (1, 1)
    for _ in range(CALM_TICKS):
        server.now += 1
        packet, truth = server.encode(100, True)
        step(packet, truth, 0)
    assert client.model == truth.visible and not client.receiver.stale


def over_a_stream(rng, ticks, counts, streams):
    server = Server(rng, ordered=True)
    player, spectator = Client(server, counts, streams), None
    while server.now < ticks:
        now = weather(rng)
        if rng.random() < 0.06:
            server.restart()
        for _ in range(now["ticks"]):
            server.tick(now["hiding"])
            if rng.random() < now["skipping"]:
                continue
            packet, truth = server.encode(now["max_bytes"], now["with_tick"])
            player.receive(packet, truth)
            assert not player.refused
            if spectator and rng.random() < now["damage"] / 20:
                counts["missing, repeated or damaged"] += 1
                for spoilt in rng.choice([[], [packet, packet], [damage(packet, rng)]]):
                    spectator.tainted = True
                    spectator.receive(spoilt, truth, damaged=spoilt != packet)
                spectator.tainted = True
            elif spectator:
                spectator.receive(packet, truth)
                assert spectator.tainted or spectator.model == player.model
            if rng.random() < 0.005:
                spectator = Client(server, counts, streams)
            if spectator and (not spectator.packets or (spectator.refused and rng.random() < 0.5)):
                counts["keyframes"] += 1
                spectator.refused = False
                spectator.receive(server.sender.keyframe(), truth)
                assert spectator.refused or spectator.model == player.model or spectator.tainted
    counts["ticks"] += server.now


def simulate(ticks, ordered, seed=0, episode=1500, streams=None):
    """Counts of what happened. Raises `AssertionError` for what no damage explains."""
    counts, rng = collections.Counter(), random.Random(seed)
    while counts["ticks"] < ticks:
        play = over_a_stream if ordered else over_datagrams
        play(random.Random(rng.random()), episode, counts, [] if streams is None else streams)
    return counts


def resealed(packets, at, ordered, rng):
    """The packet at that place with its body damaged, and its check made to hold all the same."""
    key, identity, digest = tw.fingerprint(Entity) % 2**32, 0, 0
    for packet in packets[:at]:
        if packet[0] < 8:
            identity, digest = int.from_bytes(packet[1:5], "little"), 0
        summed = (packet[:-4], key) if packet[0] < 8 else (packet[1:], key ^ identity)
        digest = (zlib.crc32(*summed) + digest + 1) * 0x9E3779B1 % 2**32
    packet = packets[at]
    if packet[0] < 8:
        start = packet[:5] + damage(packet[5:-4] or b"\0", rng)
        return start + zlib.crc32(start, key).to_bytes(4, "little")
    if ordered:
        body = damage(packet[1:] or b"\0", rng)
        digest = (zlib.crc32(body, key ^ identity) + digest + 1) * 0x9E3779B1 % 2**32
        return bytes([8 + (digest >> 16) % 248]) + body
    start = packet[:1] + damage(packet[1:-2] or b"\0", rng)
    moved = zlib.crc32(start, key ^ identity) ^ zlib.crc32(packet[:-2], key ^ identity)
    return start + ((int.from_bytes(packet[-2:], "little") ^ moved) & 0xFFFF).to_bytes(2, "little")


def clean_stream(seed, ordered, count):
    """With acks two packets late, and a budget for every third."""
    server, packets, acks = Server(random.Random(seed), ordered), [], [None]
    receiver = tw.SnapshotReceiver(Entity, ordered=ordered)
    for tick in range(count):
        server.tick(0.5)
        packets.append(server.encode(60 if tick % 3 == 2 else None, True)[0])
        receiver.apply(packets[-1])
        acks.append(receiver.ack)
        server.sender.ack(acks.pop(0))
    return packets, server.sender


@functools.cache
def recorded_streams():
    """Lists of packets for one receiver of `Entity` each, by whether it is ordered."""
    streams, rng = {False: [], True: []}, random.Random(0)
    for ordered, some in streams.items():
        simulate(2500, ordered, seed=1, episode=500, streams=some)
        for seed in range(150):
            packets, sender = clean_stream(seed % 10, ordered, 12)
            if ordered and seed % 3 == 0:
                packets = [sender.keyframe(), sender.encode({})]
            at = rng.randrange(len(packets))
            some.append([*packets[:at], resealed(packets, at, ordered, rng), *packets[at:]])
    return streams


if __name__ == "__main__":
    for ordered in False, True:
        print("ordered" if ordered else "with acks")
        for name, count in sorted(simulate(int(sys.argv[1]), ordered).items()):
            print(f"{count:12,} {name}")
