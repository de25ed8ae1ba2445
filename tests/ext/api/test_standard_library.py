"""Tightwire's objects in the hands of `copy`, `pickle`, `dataclasses` and sockets."""

import copy
import dataclasses
import io
import pickle
import pprint
import socket
from typing import Annotated

import pytest

import tightwire as tw

COPIERS = [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


class Point(tw.Message, id=1, frozen=True):
    x: tw.u16
    y: Annotated[tw.u8, tw.Since(2)] = 0


class Path(tw.Message):
    points: list[Point] = tw.field(default_factory=list)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copied_packet_keeps_its_bits_positions_and_settings(copier):
    packet = tw.Packet(format=tw.formats.JAVA, max_bytes=4, version=1)
    packet.write_uint(5, bits=11)
    packet.read_uint(bits=3)
    twin = copier(packet)
    assert repr(twin) == repr(packet)
    twin.write(Point(1, 2))
    assert (twin.bit_length, packet.bit_length, twin.format) == (27, 11, tw.formats.JAVA)
    with pytest.raises(tw.EncodeError, match="max_bytes=4"):
        twin.write_u8(0)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copied_protocol_and_hello_give_the_same_bytes(copier):
    protocol = tw.Protocol(Point, ids=tw.u16, size=tw.u8, format=tw.formats.JAVA, version=1)
    assert copier(protocol).encode(Point(2, 3)).hex() == "0400010002"
    hello = tw.Hello(protocol, Path, oldest=2, newest=5)
    assert bytes(copier(hello)) == bytes(hello)


def test_a_packet_is_a_buffer_that_later_writes_leave_alone():
    packet = tw.Packet()
    packet.write(Point(1, 2))
    view = memoryview(packet)
    assert tw.decode(packet, Point) == Point(1, 2)
    here, there = socket.socketpair()
    with here, there:
        here.sendall(packet)
        assert there.recv(9) == b"\x01\x00\x02"
    packet.clear()
    packet.write_raw(bytes(9999))
    assert view == b"\x01\x00\x02"
    with pytest.raises(TypeError):
        io.BytesIO(b"abc").readinto(packet)


def test_the_functions_of_dataclasses_take_messages():
    assert dataclasses.replace(Point(1, 2), y=3) == Point(1, 3)
    assert dataclasses.asdict(Path([Point(1)])) == {"points": [{"x": 1, "y": 0}]}
    assert [each.default for each in dataclasses.fields(Point)] == [dataclasses.MISSING, 0]
    assert pprint.pformat(Point(1, 2), width=5) == "Point(x=1, y=2)"
    assert not dataclasses.is_dataclass(tw.Message)


def test_the_fields_of_a_dataclass_base_are_not_dropped_in_silence():
    @dataclasses.dataclass
    class Living:
        health: tw.u8

    with pytest.raises(tw.SchemaError, match=r"Orc: Living\.health would not be sent"):

        class Orc(tw.Message, Living):
            rage: tw.u8


def test_not_equal_follows_a_class_s_own_equality():
    class Entity(tw.Message):
        key: tw.u8
        health: tw.u8

        def __eq__(self, other):
            return self.key == other.key

    assert (Entity(1, 2) != Entity(1, 3), Entity(1, 2) != Entity(2, 2)) == (False, True)
