"""The whole state of a hundred entities, and one of them by itself."""

import enum
import random
import struct
from itertools import starmap
from typing import Annotated, Any

import bitstruct.c
import construct

import tightwire as tw
from benchmarks import peers
from benchmarks.harness import Bench, Workload

Coord = Annotated[float, tw.Range(-512, 512, step=0.01)]


class State(enum.IntEnum):
    IDLE, WALK, RUN, ATTACK, DEAD = range(5)


class Entity(tw.Message):
    id: Annotated[int, tw.Range(0, 4095)]
    x: Coord
    y: Coord
    z: Coord
    yaw: Annotated[float, tw.Angle(step=1)]
    health: Annotated[int, tw.Range(0, 100)]
    state: State
    visible: bool


class World(tw.Message):
    tick: tw.u32
    entities: list[Entity]


class MsgspecEntity(peers.Struct):
    id: int
    x: float
    y: float
    z: float
    yaw: float
    health: int
    state: State
    visible: bool


class MsgspecWorld(peers.Struct):
    tick: int
    entities: list[MsgspecEntity]


HEADER = struct.Struct("<I")
ENTITY = struct.Struct("<HffffBB?")
ENTITY_BITS = bitstruct.c.compile("u12s17s17s17u9u7u3b1")


def struct_encode(world: Any) -> bytes:
    return HEADER.pack(world[0]) + b"".join(starmap(ENTITY.pack, world[1]))


def struct_decode(data: bytes) -> Any:
    return HEADER.unpack_from(data)[0], list(ENTITY.iter_unpack(data[4:]))


def bitstruct_encode(world: Any) -> bytes:
    pack = ENTITY_BITS.pack
    entities = [
        pack(id, round(x * 100), round(y * 100), round(z * 100), round(yaw), health, state, visible)
        for id, x, y, z, yaw, health, state, visible in world[1]
    ]
    return HEADER.pack(world[0]) + b"".join(entities)


def bitstruct_decode(data: bytes) -> Any:
    unpack = ENTITY_BITS.unpack
    rows = [unpack(data[start : start + 11]) for start in range(4, len(data), 11)]
    return HEADER.unpack_from(data)[0], [
        (id, x / 100, y / 100, z / 100, yaw, health, state, visible)
        for id, x, y, z, yaw, health, state, visible in rows
    ]


CONSTRUCT = construct.Struct(
    "tick" / construct.Int32ul,
    "entities"
    / construct.PrefixedArray(
        construct.Byte,
        construct.BitStruct(
            "id" / construct.BitsInteger(12),
            *[axis / peers.construct_steps(17, per_unit=100, signed=True) for axis in "xyz"],
            "yaw" / peers.construct_steps(9, per_unit=1),
            "health" / construct.BitsInteger(7),
            "state" / construct.BitsInteger(3),
            "visible" / construct.Flag,
            construct.Padding(5),
        ),
    ),
)

PROTOBUF = {
    "Entity": [
        "uint32 id",
        *[f"float {name}" for name in ("x", "y", "z", "yaw")],
        "uint32 health",
        "uint32 state",
        "bool visible",
    ],
    "World": ["uint32 tick", "repeated Entity entities"],
}


def sample_entity(rng: random.Random) -> tuple[Any, ...]:
    x, y, z = (rng.randint(-51200, 51200) / 100 for _ in "xyz")
    yaw, health, state = float(rng.randrange(360)), rng.randint(0, 100), rng.choice(list(State))
    return rng.randrange(4096), x, y, z, yaw, health, state, rng.random() < 0.5


def sample(rng: random.Random, entities: int = 100) -> Any:
    return rng.randrange(1 << 32), [sample_entity(rng) for _ in range(entities)]


def as_message(world: Any) -> World:
    return World(world[0], list(starmap(Entity, world[1])))


def as_dicts(world: Any) -> dict[str, Any]:
    fields = MsgspecEntity.__struct_fields__
    return {"tick": world[0], "entities": [peers.named(fields, entity) for entity in world[1]]}


def workload(bench: Bench) -> Workload:
    contenders = [
        peers.with_tightwire(World, as_message),
        peers.with_msgspec(MsgspecWorld),
        peers.with_functions("struct", struct_encode, struct_decode),
        peers.with_functions("bitstruct", bitstruct_encode, bitstruct_decode),
        peers.with_protobuf(PROTOBUF, as_dicts),
        peers.with_construct(CONSTRUCT, as_dicts),
    ]
    return Workload("world", bench.draw(sample, 32), contenders, 100)


def one_entity(bench: Bench) -> Workload:
    contenders = [
        peers.with_tightwire(Entity, lambda fields: Entity(*fields)),
        peers.with_msgspec(MsgspecEntity),
    ]
    return Workload("flat message", bench.draw(sample_entity, 1000), contenders)
