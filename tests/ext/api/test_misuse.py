"""Calls that go against the grain get a clear error, or the same result as the usual way."""

import enum
from typing import Annotated

import numpy as np
import pytest

import tightwire as tw
from tests.helpers.arena import Login, Player, round_trip, to_server


def test_a_protocol_is_initialised_exactly_once():
    with pytest.raises(TypeError, match="cannot be changed"):
        tw.Protocol(Login).__init__(Login)
    with pytest.raises(TypeError, match="__init__ has not run"):
        tw.Protocol.__new__(tw.Protocol).decode(b"")


@pytest.mark.parametrize(
    "use",
    [
        lambda cls: cls(),
        lambda cls: tw.encode(object.__new__(cls)),
        lambda cls: tw.decode(b"", cls),
        lambda cls: tw.decode(b"\1", cls | None),
        lambda cls: tw.Packet().read(cls),
        tw.SnapshotSender,
    ],
)
def test_a_message_cannot_be_used_inside_its_class_statement(use):
    class Eager:
        def __init_subclass__(cls):
            use(cls)

    with pytest.raises((TypeError, tw.SchemaError), match=r"class statement has finished|Early"):

        class Early(Eager, tw.Message):
            pass


def test_metadata_with_no_hash_is_ignored():
    assert round_trip(5, Annotated[tw.u8, ["a list"]]) == 5


@pytest.mark.parametrize(
    ("value", "annotation", "words"),
    [
        (5, Annotated[str, tw.Alphabet("ab")], "expected a str"),
        ((0, 0, 1), Annotated[tuple[float, float, float, float], tw.Rotation(9)], "x, y, z, w"),
    ],
)
def test_a_value_of_the_wrong_shape_is_refused(value, annotation, words):
    with pytest.raises(tw.EncodeError, match=words):
        tw.encode(value, annotation)


def test_a_mask_reads_a_numpy_integer():
    class Masked(tw.Message):
        flags: tw.u8
        extra: Annotated[tw.u8 | None, tw.When("flags", mask=2)]

    assert tw.encode(Masked(np.uint8(2), 7)) == b"\2\7"


def test_an_open_enum_keeps_to_its_range():
    Kind = enum.IntEnum("Kind", "A B")
    with pytest.raises(tw.DecodeError, match=r"200 is outside 0\.\.9"):
        tw.decode(bytes([200]), Annotated[Kind | int, tw.u8, tw.Range(0, 9)])


def test_a_memory_error_in_a_custom_function_is_not_blamed_on_the_data():
    def exhaust(*arguments):
        raise MemoryError

    annotation = Annotated[int, tw.Custom(exhaust, exhaust)]
    with pytest.raises(MemoryError):
        tw.encode(1, annotation)
    with pytest.raises(MemoryError):
        tw.decode(b"\1", annotation)


def test_a_parser_keeps_half_an_event_when_it_gives_back_a_large_buffer():
    parser, large, small = to_server.parser(), Login("a" * 50_000, ""), Login("b", "c")
    data = to_server.encode(large, small)
    parser.feed(data[:-2])
    assert list(parser) == [large]
    parser.feed(data[-2:])
    assert list(parser) == [small]


def test_a_world_outlives_the_cached_plan_of_its_type():
    entity = Player | None
    world = tw.SnapshotWorld(entity)
    world.capture({1: None})
    for most in range(1, 3000):
        tw.encode(0, Annotated[int, tw.Range(0, most)])
    assert tw.SnapshotReceiver(entity).decode(tw.SnapshotSender(entity).encode(world)) == {1: None}


def test_a_packets_repr_shows_its_start_and_its_positions():
    assert repr(tw.Packet()) == "<Packet empty read_pos=0 write_pos=0 bit_length=0>"
    assert repr(tw.Packet(bytes(25))).startswith(f"<Packet {'00' * 24}... read_pos=0 write_pos=200")
