import random
import tracemalloc
import zlib
from dataclasses import dataclass
from typing import Annotated

import pytest

import tightwire as tw

conversions = []


def counted(value):
    conversions.append(value)
    return value


Counted = Annotated[int, tw.Via(tw.varuint, int, counted)]


class Ping(tw.Message, id=1):
    time: tw.u16


@dataclass
class Stop:
    name: Annotated[str, tw.Until(0)]
    open: bool


class Route(tw.Message, id=(2, 300)):
    urgent: bool
    stops: list[Stop]
    loads: dict[tuple[str, int], list[int | None]]
    count: tw.u8
    marks: Annotated[tuple[tw.i16, ...], tw.Count("count")]
    next: "Route | None"


class Boxed(tw.Message, id=3):
    ping: Annotated[Ping, tw.Prefix(tw.u8)]
    odd: Annotated[int, tw.Custom(lambda p, v: p.write_varint(v), lambda p: p.read_varint())]
    crc: Annotated[tw.u32, tw.Checksum(zlib.crc32)]


class Table(tw.Message, id=4):
    rows: dict[Counted, list[Counted]]


class Blob(tw.Message, id=5):
    data: bytes


class Line(tw.Message, id=6):
    text: Annotated[str, tw.Until(10)]


def protocol_with(size):
    return tw.Protocol(Ping, Route, Boxed, Table, Blob, Line, size=size)


both = pytest.mark.parametrize("size", [None, tw.varuint], ids=["bare", "sized"])


def route(rng, depth=2):
    stops = [Stop("é" * rng.randrange(9), rng.random() < 0.5) for _ in range(rng.randrange(4))]
    loads = {("k", -i): [None, rng.getrandbits(40)] * i for i in range(rng.randrange(4))}
    return Route(True, stops, loads, 2, (-1, 7), route(rng, depth - 1) if depth else None)


def fed(parser, data, cuts):
    events, position = [], 0
    while position < len(data):
        size = cuts()
        parser.feed(data[position : position + size])
        position += size
        events += parser
    parser.close()
    return events


@both
@pytest.mark.parametrize("most", [1, 2, 7, 100, 100_000])
def test_the_same_events_come_wherever_the_stream_is_cut(size, most):
    rng, protocol = random.Random(most), protocol_with(size)
    sent = [e for i in range(30) for e in (route(rng), Ping(i), Boxed(Ping(i), -(9**i % 2**60), 0))]
    data = protocol.encode(*sent)
    assert fed(protocol.parser(), data, lambda: rng.randint(1, most)) == protocol.decode(data)


@both
def test_an_event_comes_as_soon_as_its_last_byte_does(size):
    protocol, rng = protocol_with(size), random.Random(1)
    parser = protocol.parser()
    for event in [route(rng) for _ in range(10)] + [Line("abc"), Blob(b"")]:
        *early, last = protocol.encode(event)
        for byte in early:
            parser.feed(bytes([byte]))
            assert list(parser) == []
        parser.feed(bytes([last]))
        assert list(parser) == [event]


@both
def test_a_stream_fed_byte_by_byte_decodes_each_item_once(size):
    protocol = protocol_with(size)
    event = Table({2**40 + key: [2**50] * 40 for key in range(40)})
    data = protocol.encode(event)
    conversions.clear()
    assert fed(protocol.parser(), data, lambda: 1) == [event]
    assert len(conversions) == 40 * 41


def test_damaged_streams_fail_as_damaged_packets_do():
    protocol, rng = protocol_with(None), random.Random(2)
    failures = 0
    for _ in range(300):
        data = bytearray(protocol.encode(route(rng)))
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        try:
            expected = protocol.decode(data)
        except tw.DecodeError:
            failures += 1
            with pytest.raises(tw.DecodeError):
                fed(protocol.parser(), data, lambda: 1)
        else:
            assert fed(protocol.parser(), data, lambda: 1) == expected
    assert 0 < failures < 300


@both
def test_an_event_is_refused_as_soon_as_its_length_passes_the_limit(size):
    parser = protocol_with(size).parser(max_bytes=1000)
    parser.feed(protocol_with(size).encode(Blob(bytes(5000)))[:3])
    with pytest.raises(
        tw.DecodeError, match=r"500\d bytes or more, above max_bytes=1000"
    ) as caught:
        next(parser)
    assert not isinstance(caught.value, tw.TruncatedError)


@both
def test_an_event_of_exactly_the_limit_passes(size):
    protocol = protocol_with(size)
    data = protocol.encode(Line("x" * 50))
    assert fed(protocol.parser(len(data)), data * 3, lambda: 1000) == [Line("x" * 50)] * 3
    with pytest.raises(tw.DecodeError, match="above max_bytes"):
        fed(protocol.parser(len(data) - 1), data, lambda: 1000)


def test_an_endless_event_cannot_fill_memory():
    parser = protocol_with(None).parser(max_bytes=10_000)
    parser.feed(b"\x06")
    tracemalloc.start()
    try:
        with pytest.raises(tw.DecodeError, match=r"Line\.text: .* above max_bytes=10000"):
            fed(parser, b"x" * 20_000, lambda: 100)
        for _ in range(100):
            with pytest.raises(tw.DecodeError, match="above max_bytes"):
                parser.feed(bytes(10_000))
        assert tracemalloc.get_traced_memory()[1] < 200_000
    finally:
        tracemalloc.stop()


def test_events_before_bad_bytes_are_delivered():
    protocol = protocol_with(None)
    parser = protocol.parser()
    parser.feed(protocol.encode(Ping(1)) + b"\x63")
    assert next(parser) == Ping(1)
    for call in (lambda: next(parser), lambda: next(parser), parser.close):
        with pytest.raises(tw.DecodeError, match="no event has the id 99"):
            call()


def test_close_refuses_half_an_event_and_loses_no_whole_one():
    protocol = protocol_with(None)
    parser = protocol.parser()
    parser.feed(protocol.encode(Ping(1), Ping(2))[:-1])
    with pytest.raises(tw.TruncatedError, match=r"Ping\.time"):
        parser.close()
    assert list(parser) == [Ping(1)]


def test_the_protocol_can_change_between_events():
    class Other(tw.Message, id=1):
        name: str

    first, second = tw.Protocol(Ping), tw.Protocol(Other)
    parser = first.parser()
    parser.feed(first.encode(Ping(1)) + second.encode(Other("next")))
    events = []
    for event in parser:
        events.append(event)
        parser.protocol = second
    assert events == [Ping(1), Other("next")]


def test_unknown_events_pass_through_a_sized_stream():
    data = protocol_with(tw.varuint).encode(Ping(1), Blob(b"abc"), Ping(2))
    events = fed(tw.Protocol(Ping, size=tw.varuint).parser(), data, lambda: 2)
    assert events == [Ping(1), tw.Unknown(5, b"\x05\x05\x03abc"), Ping(2)]


def test_a_chunk_may_be_reused_after_feeding():
    parser, chunk = tw.Protocol(Ping).parser(), bytearray(b"\x01\x07\x00")
    parser.feed(memoryview(chunk))
    chunk[1] = 9
    assert list(parser) == [Ping(7)]


def test_a_converter_cannot_disturb_the_parser():
    class Meddling(tw.Message, id=1):
        value: Annotated[int, tw.Via(tw.u8, int, lambda value: parser.feed(bytes(9999)))]

    parser = tw.Protocol(Meddling).parser()
    parser.feed(b"\x01\x02")
    with pytest.raises(tw.DecodeError, match="inside one of its own reads"):
        next(parser)


def test_a_repeated_key_is_placed_the_same_however_the_stream_is_cut():
    class Scores(tw.Message, id=1):
        by_player: dict[tw.u8, tw.u16]

    parser = tw.Protocol(Scores).parser()
    with pytest.raises(tw.DecodeError, match="comes twice") as caught:
        for byte in bytes.fromhex("01 02 07 0000 07 0000"):
            parser.feed(bytes([byte]))
            list(parser)
    assert caught.value.bit_offset == 40
