"""What the functions of a Custom field see, and what they cost on a stream."""

from typing import Annotated

import pytest

import tightwire as tw


@pytest.mark.parametrize("before", [1, 8, 19, 64])
def test_functions_see_the_same_position_both_ways(before):
    seen = []

    def write(packet, value):
        seen.append(packet.write_pos)
        packet.write_u8(value)

    def read(packet):
        seen.append(packet.read_pos)
        return packet.read_u8()

    kind = tuple[Annotated[int, tw.Bits(before)], Annotated[int, tw.Custom(write, read)]]
    assert tw.decode(tw.encode((1, 2), kind), kind) == (1, 2)
    assert set(seen) == {before % 8}


def test_function_cannot_write_over_the_field_before():
    def write(packet, value):
        packet.write_pos = 0
        packet.write_u8(value)

    kind = tuple[bool, Annotated[int, tw.Custom(write, tw.Packet.read_u8)]]
    with pytest.raises(tw.EncodeError, match="cannot write before its field"):
        tw.encode((False, 255), kind)


def protocol_of(write, read, **options):
    class Event(tw.Message, id=1):
        value: Annotated[bytes, tw.Custom(write, read)]

    return Event, tw.Protocol(Event, **options)


def trickled(protocol, data, piece=1):
    parser, events = protocol.parser(), []
    for at in range(0, len(data), piece):
        parser.feed(data[at : at + piece])
        events += parser
    return events


class UntilZero:
    def __init__(self):
        self.bytes_read = 0

    def write(self, packet, value):
        for byte in value + b"\0":
            packet.write_u8(byte)

    def read(self, packet):
        value = bytearray()
        while byte := packet.read_u8():
            self.bytes_read += 1
            value.append(byte)
        return bytes(value)


def test_sender_of_single_bytes_is_refused_before_the_work_is_quadratic():
    functions = UntilZero()
    event, protocol = protocol_of(functions.write, functions.read)
    with pytest.raises(tw.DecodeError, match="give the protocol a size"):
        trickled(protocol, protocol.encode(event(b"a" * 20_000)))
    assert functions.bytes_read < 200_000


@pytest.mark.parametrize(("size", "length", "piece"), [(None, 100_000, 1400), (tw.u16, 20_000, 1)])
def test_long_field_arrives_in_usual_pieces_or_behind_a_size(size, length, piece):
    functions = UntilZero()
    event, protocol = protocol_of(functions.write, functions.read, size=size)
    value = event(b"a" * length)
    assert trickled(protocol, protocol.encode(value), piece) == [value]


def test_function_is_not_called_again_until_the_bytes_that_it_asked_for_are_there():
    calls = []

    def read(packet):
        calls.append(1)
        return packet.read(bytes)

    event, protocol = protocol_of(lambda packet, value: packet.write(value, bytes), read)
    value = event(b"a" * 5000)
    assert trickled(protocol, protocol.encode(value)) == [value]
    assert len(calls) < 10


def test_function_cannot_take_the_end_of_what_has_arrived_for_the_end_of_the_event():
    event, protocol = protocol_of(tw.Packet.write_bytes, lambda packet: bytes(packet.bits_left))
    with pytest.raises(tw.DecodeError, match="give the protocol a size"):
        trickled(protocol, protocol.encode(event(b"abc")), piece=4)
