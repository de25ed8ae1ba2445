"""A small seeded game with three kinds of entity, and a bad network to play it over."""

import copy
import enum
import heapq
import itertools
import random
import struct
from typing import Annotated

import tightwire as tw

Coord = Annotated[float, tw.Range(-512, 512, step=0.01)]


class Stance(enum.Enum):
    STAND, CROUCH, PRONE = 0, 1, 2


class Player(tw.Message, id=1):
    x: Coord
    yaw: Annotated[float, tw.Angle(step=1)]
    health: Annotated[int, tw.Range(1, 100)] = 100
    stance: Stance = Stance.STAND
    target: tw.u32 | None = None
    name: str = ""
    items: list[tw.u8] = []  # noqa: RUF012


class Rocket(tw.Message, id=4):
    position: tuple[Coord, Coord]
    speed: tw.f32
    fired_at: int


class Pickup(tw.Message, id=9):
    taken: bool
    label: bytes | None = None


Entity = Player | Rocket | Pickup

# Worked out from the wire page, not by the package: (size, zero), None for a blob, or for a list
# the columns of its item.
COORD, WORD = (102401, 51200), (2**32, 0)
COLUMNS = [
    [COORD, (360, 0), (100, 0), (3, 0), (2, 0), WORD, None, [(256, 0)]],
    [COORD, COORD, WORD, WORD, (2**32, 2**31)],
    [(2, 0), (2, 0), None],
]


def kind_and_row(entity):
    """The same, for a decoded entity."""

    def coord(value):
        return round(value * 100) + 51200

    match entity:
        case Player(x, yaw, health, stance, target, name, items):
            numbers = coord(x), round(yaw), health - 1, stance.value, int(target is not None)
            return 0, (*numbers, target or 0, tw.encode(name, str), tuple(zip(items)))
        case Rocket(position, speed, fired_at):
            high, low = divmod(fired_at + 2**63, 2**32)
            return 1, (
                *map(coord, position),
                *struct.unpack("I", struct.pack("f", speed)),
                low,
                high,
            )
        case Pickup(taken, label):
            blob = b"" if label is None else tw.encode(label, bytes)
            return 2, (int(taken), int(label is not None), blob)


def rows(world):
    return None if world is None else {id: kind_and_row(entity) for id, entity in world.items()}


def exact(entity, type=Entity):
    return tw.decode(tw.encode(entity, type), type)


class Game:
    """Each world is a new dict of entities that are already quantised and never modified."""

    def __init__(self, seed, ids=(*range(12), 1000, 2**31, 2**32 - 1), churn=0.2, large=0):
        self.random = random.Random(seed)
        self.ids, self.churn, self.large = ids, churn, large
        self.world = {id: self.spawn() for id in ids[::2]}

    def spawn(self):
        rng = self.random
        match rng.randrange(3):
            case 0:
                name = rng.choice(["ann", "bo", "Zoë", "", "a name that goes on and on"])
                return exact(Player(rng.uniform(-512, 512), rng.uniform(0, 360), name=name))
            case 1:
                fired_at = rng.choice([-1, 0, 2**63 - 1, -(2**63), rng.getrandbits(40)])
                return exact(Rocket((rng.uniform(-9, 9), 0), rng.uniform(-2, 2), fired_at))
        if rng.random() < self.large:
            return Pickup(False, rng.randbytes(rng.randrange(400)))
        return Pickup(False, rng.choice([None, b"", b"ammo"]))

    def move(self, id, entity):
        rng, entity = self.random, copy.copy(entity)
        match entity:
            case Player():
                entity.x = (entity.x + 512 + id % 7 - 3 + rng.random() / 4) % 1024 - 512
                entity.yaw += 7
                if rng.random() < 0.15:
                    entity.health = rng.choice([1, 25, 100])
                    entity.stance = rng.choice(list(Stance))
                    entity.target = rng.choice([None, 3, 2**32 - 1])
                    at, entity.items = rng.randrange(6), entity.items[rng.random() < 0.3 : 12]
                    entity.items[at : at + rng.randrange(2)] = rng.randbytes(rng.randrange(4))
            case Rocket():
                entity.position = tuple((part + 520) % 1024 - 512 for part in entity.position)
                entity.speed *= 0.99
                entity.fired_at += 1 if entity.fired_at < 2**62 else -1
            case Pickup():
                entity.taken ^= rng.random() < 0.05
                if entity.label and rng.random() < self.large / 10:
                    entity.label = entity.label[:200] + rng.randbytes(rng.randrange(200))
        return exact(entity)

    def tick(self, moving=0.6):
        rng = self.random
        self.world = {
            id: self.move(id, entity) if rng.random() < moving else entity
            for id, entity in self.world.items()
        }
        while rng.random() < self.churn:
            id = rng.choice(self.ids)
            if self.world.pop(id, None) is None or rng.random() < 0.3:
                self.world[id] = self.spawn()
        return self.world


class Link:
    """One direction of a network that loses, doubles and reorders."""

    def __init__(self, seed, loss=0.25, doubling=0.25, delays=(0, 8)):
        self.random = random.Random(seed)
        self.loss, self.doubling, self.delays = loss, doubling, delays
        self.in_flight = []
        self.order = itertools.count()

    def send(self, now, message):
        rng = self.random
        if rng.random() >= self.loss:
            for _ in range(1 + (rng.random() < self.doubling)):
                self.send_late(now + rng.randint(*self.delays), message)

    def send_late(self, due, message):
        heapq.heappush(self.in_flight, (due, next(self.order), message))

    def arrivals(self, now):
        while self.in_flight and self.in_flight[0][0] <= now:
            yield heapq.heappop(self.in_flight)[2]


class Connection:
    """A sender and a receiver with nothing lost, and acks that come `lag` snapshots late."""

    def __init__(self, type=Entity, lag=1, ack_every=1, **both):
        self.sender = tw.SnapshotSender(type, seed=0, **both)
        self.receiver = tw.SnapshotReceiver(type, **both)
        self.acks = [None] * (lag - 1)
        self.skips = itertools.cycle(range(ack_every))

    def send(self, world, **options):
        self.packet = self.sender.encode(world, **options)
        received = self.receiver.decode(self.packet)
        self.acks.append(None if next(self.skips) else self.receiver.ack)
        self.sender.ack(self.acks.pop(0))
        return received


def is_full(packet):
    return packet[0] < 8
