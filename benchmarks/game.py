"""Declarations and seeded values that several suites share. They need only Tightwire."""

import enum
import random
import string
import struct
from typing import Annotated, Any

import tightwire as tw


class Vector(tw.Message):
    x: tw.f32
    y: tw.f32
    z: tw.f32


class Weapon(enum.IntEnum):
    SWORD, BOW, STAFF, RIFLE = range(4)


class Shot(tw.Message):
    shooter: tw.u16
    weapon: Weapon
    origin: Vector
    direction: Vector
    taunt: str | None


class Team(enum.IntEnum):
    RED, BLUE, SPECTATOR = range(3)


class Player(tw.Message):
    id: tw.u32
    name: str
    team: Team
    weapon: Weapon
    level: Annotated[int, tw.Range(1, 100)]
    guild: str | None
    party: tw.u16 | None
    items: list[tw.u16]


class Move(tw.Message, id=1):
    entity: tw.u16
    dx: tw.i8
    dy: tw.i8


class Hit(tw.Message, id=2):
    target: tw.u16
    damage: Annotated[int, tw.Range(0, 1000)]
    critical: bool


class Say(tw.Message, id=3):
    text: str


def word(rng: random.Random, shortest: int, longest: int) -> str:
    return "".join(rng.choices(string.ascii_letters, k=rng.randint(shortest, longest)))


def f32(rng: random.Random) -> Any:
    return struct.unpack("f", struct.pack("f", rng.uniform(-1000, 1000)))[0]


def shot(rng: random.Random) -> Shot:
    origin, direction = (Vector(f32(rng), f32(rng), f32(rng)) for _ in range(2))
    taunt = rng.choice([None, word(rng, 4, 24)])
    return Shot(rng.randrange(4096), rng.choice(list(Weapon)), origin, direction, taunt)


def player(rng: random.Random) -> Player:
    return Player(
        id=rng.randrange(1_000_000),
        name=word(rng, 4, 12),
        team=rng.choice(list(Team)),
        weapon=rng.choice(list(Weapon)),
        level=rng.randint(1, 100),
        guild=rng.choice([None, word(rng, 3, 16)]),
        party=rng.choice([None, rng.getrandbits(16)]),
        items=[rng.getrandbits(16) for _ in range(rng.randint(0, 6))],
    )


def event(rng: random.Random) -> Any:
    return rng.choice(
        [
            Move(rng.randrange(4096), rng.randint(-128, 127), rng.randint(-128, 127)),
            Hit(rng.randrange(4096), rng.randint(0, 1000), rng.random() < 0.1),
            Say(word(rng, 2, 20)),
        ]
    )
