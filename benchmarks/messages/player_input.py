"""One tick of a player's buttons and aim."""

import random
import struct
from typing import Annotated, Any

import bitstruct.c
import construct

import tightwire as tw
from benchmarks import peers
from benchmarks.harness import Bench, Workload


class Input(tw.Message):
    seq: tw.u16
    up: bool
    down: bool
    left: bool
    right: bool
    jump: bool
    crouch: bool
    fire: bool
    use: bool
    yaw: Annotated[float, tw.Range(0, 360, step=0.1)]
    pitch: Annotated[float, tw.Range(-90, 90, step=0.1)]
    spell: Annotated[int, tw.Range(0, 1023)] | None


class MsgspecInput(peers.Struct):
    seq: int
    up: bool
    down: bool
    left: bool
    right: bool
    jump: bool
    crouch: bool
    fire: bool
    use: bool
    yaw: float
    pitch: float
    spell: int | None


FIELDS = MsgspecInput.__struct_fields__
BUTTONS = FIELDS[1:9]

BYTES = struct.Struct("<H8?ffh")
BITS = bitstruct.c.compile(f"u16{'b1' * 8}u12s11s11")


# Neither library has optional fields, so no spell is sent as -1.
def struct_encode(value: Any) -> bytes:
    seq, up, down, left, right, jump, crouch, fire, use, yaw, pitch, spell = value
    spell = -1 if spell is None else spell
    return BYTES.pack(seq, up, down, left, right, jump, crouch, fire, use, yaw, pitch, spell)


def struct_decode(data: bytes) -> Any:
    value = BYTES.unpack(data)
    return value if value[11] >= 0 else (*value[:11], None)


def bitstruct_encode(value: Any) -> Any:
    spell = -1 if value[11] is None else value[11]
    return BITS.pack(*value[:9], round(value[9] * 10), round(value[10] * 10), spell)


def bitstruct_decode(data: bytes) -> Any:
    value = BITS.unpack(data)
    return (*value[:9], value[9] / 10, value[10] / 10, None if value[11] < 0 else value[11])


CONSTRUCT = construct.BitStruct(
    "seq" / construct.BitsInteger(16),
    *[button / construct.Flag for button in BUTTONS],
    "yaw" / peers.construct_steps(12, per_unit=10),
    "pitch" / peers.construct_steps(11, per_unit=10, signed=True),
    "spell"
    / construct.ExprAdapter(
        construct.BitsInteger(11, signed=True),
        lambda spell, _: None if spell < 0 else spell,
        lambda spell, _: -1 if spell is None else spell,
    ),
    construct.Padding(6),
)

PROTOBUF = {
    "Input": [
        "uint32 seq",
        *[f"bool {button}" for button in BUTTONS],
        "float yaw",
        "float pitch",
        "optional uint32 spell",
    ]
}


def sample(rng: random.Random) -> tuple[Any, ...]:
    buttons = [rng.random() < 0.5 for _ in BUTTONS]
    yaw, pitch = rng.randint(0, 3600) / 10, rng.randint(-900, 900) / 10
    return rng.randrange(1 << 16), *buttons, yaw, pitch, rng.choice([None, rng.randrange(1024)])


def workload(bench: Bench) -> Workload:
    contenders = [
        peers.with_tightwire(Input, lambda fields: Input(*fields)),
        peers.with_msgspec(MsgspecInput),
        peers.with_functions("struct", struct_encode, struct_decode),
        peers.with_functions("bitstruct", bitstruct_encode, bitstruct_decode),
        peers.with_protobuf(PROTOBUF, lambda fields: peers.named(FIELDS, fields)),
        peers.with_construct(CONSTRUCT, lambda fields: peers.named(FIELDS, fields)),
    ]
    return Workload("input", bench.draw(sample, 1000), contenders)
