"""User code that strict type checkers must accept as it stands."""

import enum
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, assert_type
from uuid import UUID

import tightwire as tw

Coord = Annotated[float, tw.Range(-512, 512, step=0.01)]
Buttons = enum.Flag("Buttons", "UP DOWN JUMP FIRE")


def uuid_to_wire(id: UUID) -> bytes:
    return id.bytes


def uuid_from_wire(raw: bytes) -> UUID:
    return UUID(bytes=raw)


class Stance(enum.Enum):
    STAND, CROUCH, PRONE = 0, 1, 2


class Point(NamedTuple):
    x: Coord
    y: Coord


@dataclass
class Item:
    kind: Literal["sword", "shield"]
    count: tw.u8


class Player(tw.Message):
    name: Annotated[str, tw.MaxLen(16)]
    position: Point
    yaw: Annotated[float, tw.Angle(step=1)]
    health: Annotated[int, tw.Range(0, 100)] = 100
    stance: Stance = Stance.STAND
    target: tw.u16 | None = None
    items: list[Item] = tw.field(default_factory=list[Item])

    def is_alive(self) -> bool:
        return self.health > 0


class Boss(Player):
    phase: Annotated[int, tw.Bits(2)] = tw.field(default=0)


class Login(tw.Message, id=1, frozen=True, kw_only=True):
    account: Annotated[UUID, tw.Via(bytes, uuid_to_wire, uuid_from_wire)]
    password: str


class Move(tw.Message, id=(2, 1)):
    buttons: Buttons
    speed: tw.f32


class Session:
    speed = 0.0


to_server = tw.Protocol(Login, Move, ids=tw.u8)
handlers = tw.Dispatcher(to_server)


@handlers.on(Move)
def on_move(event: Move, session: Session) -> None:
    session.speed = event.speed


@handlers.on(Login)
async def on_login(event: Login, session: Session) -> None:
    assert_type(event.account, UUID)


async def receive(data: bytes) -> None:
    try:
        await handlers.dispatch_async(data, Session())
    except tw.DecodeError as error:
        assert_type(error.path, str)
        assert_type(error.bit_offset, int)


def main() -> None:
    boss = Boss("ogre", Point(3.56, 0), yaw=90, items=[Item("sword", 1)], phase=2)
    data = assert_type(tw.encode(boss), bytes)
    player = assert_type(tw.decode(data, Boss), Boss)
    assert_type(player.position.x, float)
    assert_type(player.target, int | None)
    assert_type(player.items[0].count, int)
    assert player.is_alive()

    crowd = tw.decode(tw.encode([boss], list[Boss]), list[Boss])
    assert_type(crowd, list[Boss])
    seq: int = tw.decode(memoryview(b"\x01\x00"), tw.u16)
    target: int | None = tw.decode(b"\x00", tw.u16 | None)

    packet = tw.Packet(max_bytes=1200)
    packet.write_uint(seq, 16)
    if packet.write_bool(target is None):
        packet.write(3.56, Coord)
    packet.write(boss)
    assert_type(packet.read_uint(16), int)
    assert_type(packet.read_bool(), bool)
    x: float = packet.read(Coord)
    assert_type(packet.peek(Boss), Boss)
    assert len(bytes(packet)) == len(packet)

    data = to_server.encode(Login(account=UUID(int=1), password=""), Move(Buttons.UP, x))
    for event in to_server.decode(data):
        match event:
            case Move(buttons, speed):
                assert_type(buttons, Buttons)
                assert_type(speed, float)
            case _:
                pass
    on_move(Move(Buttons.UP | Buttons.FIRE, 1.5), Session())
