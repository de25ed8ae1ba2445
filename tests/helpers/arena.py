"""The small game that the tests of messages and protocols share."""

import enum
from typing import Annotated

import tightwire as tw

Coord = Annotated[float, tw.Range(-512, 512, step=0.01)]
Buttons = enum.Flag("Buttons", "UP DOWN LEFT RIGHT JUMP CROUCH FIRE USE")


class Stance(enum.Enum):
    STAND, CROUCH, PRONE = 0, 1, 2


class Player(tw.Message):
    x: Coord
    yaw: Annotated[float, tw.Angle(step=1)]
    health: Annotated[int, tw.Range(0, 100)]
    stance: Stance = Stance.STAND
    target: tw.u16 | None = None


class World(tw.Message):
    players: list[Player]
    scores: dict[str, tuple[tw.u8, bool]] = tw.field(default_factory=dict)


class Link(tw.Message):
    next: "Link | None" = None


class Login(tw.Message, id=1):
    username: str
    password: str


class Move(tw.Message, id=2):
    buttons: Buttons


class UseSpell(tw.Message, id=(3, 1)):
    spell: tw.u16


to_server = tw.Protocol(Login, Move, UseSpell)


def round_trip(value, annotation=None, **options):
    return tw.decode(tw.encode(value, annotation, **options), annotation or type(value), **options)


def bits_of(value, annotation):
    packet = tw.Packet()
    packet.write(value, annotation)
    return packet.bit_length


def chain_of(length):
    link = None
    for _ in range(length):
        link = Link(link)
    return link
