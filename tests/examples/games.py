"""Declarations for captured packets of games, beyond those in examples/ and benchmarks/."""

import uuid
from typing import Annotated, Literal

import tightwire as tw
from benchmarks.f1 import Header
from examples.source_query import CString
from tests.helpers.wire import NETWORK


def bits(n, signed=False):
    return Annotated[int, tw.Bits(n, signed)]


# Minecraft, and RakNet under its Bedrock edition.


class Handshake(tw.Message, id=0):
    protocol_version: tw.varuint
    server_address: str
    server_port: tw.u16
    next_state: Annotated[Literal[1, 2], tw.varuint]


class SignatureData(tw.Message):
    expires_at: tw.i64
    public_key: bytes
    signature: bytes


Uuid = Annotated[
    uuid.UUID, tw.Via(bytes, lambda id: id.bytes, lambda raw: uuid.UUID(bytes=raw)), tw.Fixed(16)
]


class LoginStart(tw.Message, id=0):
    name: str
    signature_data: SignatureData | None
    uuid: Uuid | None


class Position(tw.Message, format=NETWORK):
    x: bits(26, signed=True)
    z: bits(26, signed=True)
    y: bits(12, signed=True)


class UnconnectedPong(tw.Message, format=NETWORK):
    packet_id: Annotated[Literal[0x1C], tw.u8]
    time: tw.u64
    server_guid: tw.u64
    _magic: tuple[
        Annotated[Literal[0x00FFFF00FEFEFEFE], tw.u64],
        Annotated[Literal[0xFDFDFDFD12345678], tw.u64],
    ]
    status: Annotated[str, tw.Prefix(tw.u16)]


# Source's remote console.


class Rcon(tw.Message):
    id: tw.i32
    type: tw.i32
    body: Annotated[CString, tw.Encoding("ascii")]
    _end: Annotated[Literal[0], tw.u8] = tw.field(init=False)


# F1 22.


class StartLights(tw.Message):
    num_lights: tw.u8


class RaceEvent(tw.Message):
    header: Header
    event_string_code: Annotated[str, tw.Fixed(4)]
    event_details: Annotated[StartLights | None, tw.When("event_string_code", equals="STLG")]
    race_winner: Annotated[tw.u8 | None, tw.When("event_string_code", equals="RCWN")]
    buttons: Annotated[tw.u32 | None, tw.When("event_string_code", equals="BUTN")]
    unused: Annotated[bytes, tw.Rest()]


# Teeworlds 0.7.


class PackedInt(tw.Message):
    more: bool
    negative: bool
    low: bits(6)
    high: Annotated[tw.varuint | None, tw.When("more", equals=True)]

    @classmethod
    def of(cls, number):
        high, low = divmod(~number if number < 0 else number, 64)
        return cls(high > 0, number < 0, low, high or None)

    def number(self):
        magnitude = (self.high or 0) * 64 + self.low
        return ~magnitude if self.negative else magnitude


Int = Annotated[int, tw.Via(PackedInt, PackedInt.of, PackedInt.number)]


# An id is twice the message's number, plus one for a system message.
class Broadcast(tw.Message, id=2 * 2):
    message: CString


class MapChange(tw.Message, id=2 * 2 + 1):
    name: CString
    crc: Int
    size: Int
    num_response_chunks_per_request: Int
    chunk_size: Int
    sha256: Annotated[bytes, tw.Fixed(32)]


class EmptySnapshot(tw.Message, id=7 * 2 + 1):
    tick: Int
    delta_tick: Int


class InputTiming(tw.Message, id=10 * 2 + 1):
    input_pred_tick: Int
    time_left: Int


Payload = Annotated[Broadcast | MapChange | EmptySnapshot | InputTiming, tw.u8]


class Chunk(tw.Message):
    resend: bool
    sequence: int | None
    message: Payload


class WireChunk(tw.Message):
    """Its size is in two parts: one counts blocks of 64 bytes, and the other the bytes left."""

    resend: bool
    vital: bool
    size_high: bits(6)
    sequence_high: bits(2)
    size_low: bits(6)
    sequence_low: Annotated[tw.u8 | None, tw.When("vital", equals=True)]
    blocks: Annotated[list[Annotated[bytes, tw.Fixed(64)]], tw.Count("size_high")]
    tail: Annotated[bytes, tw.Count("size_low")]

    @classmethod
    def of(cls, chunk):
        data, vital = tw.encode(chunk.message, Payload, format=NETWORK), chunk.sequence is not None
        *blocks, tail = (data[at : at + 64] for at in range(0, len(data) + 1, 64))
        high, low = divmod(chunk.sequence, 256) if vital else (0, None)
        return cls(chunk.resend, vital, len(blocks), high, len(tail), low, blocks, tail)

    def chunk(self):
        sequence = self.sequence_high * 256 + self.sequence_low if self.vital else None
        data = b"".join([*self.blocks, self.tail])
        return Chunk(self.resend, sequence, tw.decode(data, Payload, format=NETWORK))


class Teeworlds(tw.Message, format=NETWORK):
    _spare: Annotated[Literal[0], tw.Bits(2)] = tw.field(init=False)
    connless: bool
    compression: bool
    resend: bool
    control: bool
    ack: bits(10)
    num_chunks: tw.u8
    token: Annotated[bytes, tw.Fixed(4)]
    chunks: Annotated[
        list[Annotated[Chunk, tw.Via(WireChunk, WireChunk.of, WireChunk.chunk)]],
        tw.Count("num_chunks"),
    ]
