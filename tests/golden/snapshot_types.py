"""The entity type of each stream in snapshots-1.json. They must not change."""

import copy
import dataclasses
import enum
import zlib
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from annotated_types import Interval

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

Buttons = enum.Flag("Buttons", "UP DOWN FIRE")


@dataclasses.dataclass
class Vector:
    x: Coord
    y: Coord


class Pair(NamedTuple):
    count: tw.u8
    label: str | None


class Tree(tw.Message):
    weight: tw.u8
    left: "Tree | None" = None
    children: "tuple[Tree, ...]" = ()


class Counted(tw.Message):
    count: tw.u8
    items: Annotated[list[tw.u8], tw.Count("count")]
    extra: Annotated[tw.u8 | None, tw.When("count", equals=2)]


class Checked(tw.Message):
    value: tw.u8
    check: Annotated[tw.u32, tw.Checksum(zlib.crc32)] = 0


class Foreign(tw.Message, format=tw.formats.JAVA):
    number: tw.i16
    real: tw.f32
    flag: bool
    items: list[tw.u16]


class HighBitFirst(tw.Message, format=tw.Format(bit_order="msb")):
    number: tw.u16
    nibbles: Annotated[list[Annotated[int, tw.Bits(4)]], tw.Prefix(tw.u8)]


class Trailing(tw.Message):
    flag: bool
    aligned: Annotated[tw.u8, tw.Align()]
    rest: Annotated[bytes | None, tw.Rest()]


class Empty(tw.Message):
    pass


AS_VECTOR = tw.Via(tuple[Coord, Coord], lambda z: (z.real, z.imag), lambda pair: complex(*pair))
NIBBLE = tw.Custom(lambda p, value: p.write_uint(value, 4), lambda p: p.read_uint(4))


class Ship(tw.Message, id=1):
    hull: tw.u8
    shield: Annotated[tw.u8, tw.Since(2)] = 50


class Mine(tw.Message, id=0, since=2):
    armed: bool


TYPES = {
    "test vectors": Entity,
    "loss and reordering": Entity,
    "budget": Entity,
    "limits": str,
    "late acks": Coord,
    "many removals": tw.u16,
    "sequence wraps": Coord,
    "version 1": Ship | Mine,
    "version 2": Ship | Mine,
    "union under via": Annotated[object, tw.Via(Entity, copy.copy, copy.copy)],
    "limit that only checks": Annotated[float, tw.Range(0, 10, step=0.5), Interval(ge=2, le=8)],
    "bool": bool,
    "constant": Literal[7],
    "i8": tw.i8,
    "u32": tw.u32,
    "33 bits": Annotated[int, tw.Range(-5, 2**32)],
    "u64": tw.u64,
    "int": int,
    "clamped": Annotated[int, tw.Range(3, 9, clamp=True)],
    "chain": tw.chain,
    "stepped": Coord,
    "angle": Annotated[float, tw.Angle(0.1)],
    "f16": tw.f16,
    "f32": tw.f32,
    "big-endian f32": Annotated[tw.f32, tw.ByteOrder("big")],
    "f64": float,
    "f80": tw.f80,
    "rotation": Annotated[tuple[float, float, float, float], tw.Rotation(10)],
    "enum": Stance,
    "open enum": Annotated[Stance | int, tw.u8],
    "flags": Buttons,
    "optional": Vector | None,
    "optional blobs": tuple[Pair | None, str],
    "text": str,
    "bytes": bytes,
    "list": list[Coord],
    "fixed list": Annotated[list[Pair], tw.Fixed(2)],
    "long fixed list": Annotated[list[bool], tw.Fixed(300)],
    "dict": dict[str, tw.u8],
    "array": Annotated[np.ndarray, tw.ArrayOf(Coord)],
    "fixed array": Annotated[np.ndarray, tw.ArrayOf(tw.i8), tw.Fixed(2)],
    "any": Any,
    "inner union": tuple[Entity],
    "via": Annotated[complex, AS_VECTOR],
    "custom": Annotated[int, NIBBLE],
    "recursive": Tree,
    "siblings": Counted,
    "checksum": Checked,
    "prefixed": Annotated[Vector, tw.Prefix(tw.u8)],
    "foreign": Foreign,
    "high bit first": HighBitFirst,
    "trailing": Trailing,
    "empty": Empty,
}

# Declarations whose bytes have changed, each as it was written and as CHANGELOG.md says to read it.
OFFSET, PLAIN = tw.Prefix(Annotated[int, tw.Range(-1, 65534)]), tw.Prefix(tw.Bits(16))


class Stored(tw.Message):
    count: Annotated[int, tw.Via(tw.u16, lambda n: n + (n > 32), lambda n: n - (n > 32))]
    items: Annotated[list[tw.u8], tw.Count("count")]


def conditional(*tests):
    class Gated(tw.Message):
        a: bool
        b: bool
        c: Annotated[tw.u8 | None, *tests]

    return Gated


AS_STORED = tw.Via(Stored, lambda items: Stored(len(items), items), lambda stored: stored.items)
WHEN_A, WHEN_B = tw.When("a", equals=True), tw.When("b", equals=True)
CHANGED = {
    "offset text in a blob": (list[Annotated[str, OFFSET]], list[Annotated[str, PLAIN]]),
    "offset list in a blob": (
        list[Annotated[list[tw.u8], OFFSET]],
        list[Annotated[list, AS_STORED]],
    ),
    "several When": (conditional(WHEN_A, WHEN_B), conditional(WHEN_B)),
}
# A field that is a blob of its own always had its offset.
TYPES["offset fields"] = tuple[
    Annotated[str, OFFSET], Annotated[bytes, OFFSET] | None, Annotated[list[tw.u8], OFFSET]
]
