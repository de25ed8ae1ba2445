"""Protocols with `size`, and the `Unknown` events that they pass over."""

import pickle
from typing import Annotated

import pytest

import tightwire as tw


class Ping(tw.Message, id=1):
    token: tw.u16


class Blob(tw.Message, id=2):
    data: Annotated[bytes, tw.Rest()]


class Jump(tw.Message, id=(3, 1)):
    high: bool


SIZED = tw.Protocol(Ping, Blob, Jump, size=tw.u8)


@pytest.mark.parametrize(
    ("size", "format", "data"),
    [
        (tw.u8, tw.formats.NATIVE, "03 01 0500"),
        (tw.varuint, tw.formats.NATIVE, "03 01 0500"),
        (tw.i32, tw.formats.NATIVE, "03000000 01 0500"),
        (tw.u16, tw.formats.JAVA, "0003 01 0005"),
        (Annotated[int, tw.Bits(24)], tw.formats.JAVA, "000003 01 0005"),
        (Annotated[tw.u16, tw.ByteOrder("big")], tw.formats.NATIVE, "0003 01 0500"),
    ],
)
def test_size_counts_the_id_and_the_fields(size, format, data):
    protocol, data = tw.Protocol(Ping, size=size, format=format), bytes.fromhex(data)
    assert protocol.encode(Ping(5)) == data
    assert protocol.decode(data * 2) == [Ping(5)] * 2
    for cut in range(1, len(data)):
        with pytest.raises(tw.TruncatedError):
            protocol.decode(data[:cut])


def test_rest_ends_with_its_event():
    events = [Blob(b"ab"), Blob(b""), Jump(True)]
    assert SIZED.encode(*events) == bytes.fromhex("03026162 0102 03030101")
    assert SIZED.decode(SIZED.encode(*events)) == events


def test_event_too_large_for_its_size_is_refused():
    assert SIZED.encode(Blob(bytes(254)))[0] == 255
    with pytest.raises(tw.EncodeError, match=r"Blob: it takes 256 bytes, .* holds 0\.\.255"):
        SIZED.encode(Blob(bytes(255)))


@pytest.mark.parametrize("count", [126, 127, 5000, 70_000])
def test_variable_size_grows_with_the_event(count):
    protocol, event = tw.Protocol(Blob, size=tw.varuint), Blob(b"x" * count)
    data = tw.encode(count + 1, tw.varuint) + b"\2" + event.data
    assert protocol.encode(event, event) == data * 2
    assert protocol.decode(data) == [event]


@pytest.mark.parametrize(
    ("data", "id"), [("0309aabb", 9), ("0109", 9), ("02ff01", 256), ("030307aa", (3, 7))]
)
def test_unknown_event_keeps_its_bytes(data, id):
    unknown, ping = bytes.fromhex(data), SIZED.encode(Ping(5))
    events = SIZED.decode(ping + unknown + ping)
    assert events == [Ping(5), tw.Unknown(id, unknown), Ping(5)]
    assert SIZED.encode(*events) == ping + unknown + ping


def test_unknown_keeps_a_size_that_is_longer_than_needed():
    protocol = tw.Protocol(Ping, size=tw.varuint, format=tw.formats.DOTNET)
    assert protocol.encode(*protocol.decode(b"\x81\x00\x09")) == b"\x81\x00\x09"


def test_unknown_is_a_value():
    unknown = tw.Unknown(9, b"\1\x09")
    assert pickle.loads(pickle.dumps(unknown)) in {unknown}
    assert repr(unknown) == r"Unknown(id=9, data=b'\x01\t')"


@pytest.mark.parametrize("data", [b"", b"\5\x09", b"\1\x09\1\x09"])
def test_unknown_must_hold_exactly_one_event(data):
    with pytest.raises(tw.EncodeError, match="Unknown 9"):
        SIZED.encode(tw.Unknown(9, data))


def test_without_size_an_unknown_id_is_an_error():
    with pytest.raises(tw.DecodeError, match="no event has the id 9"):
        tw.Protocol(Ping).decode(b"\x09")
    with pytest.raises(tw.EncodeError):
        tw.Protocol(Ping).encode(tw.Unknown(9, b"\1\x09"))


def test_event_from_a_later_version_is_unknown():
    class Wave(tw.Message, id=4, since=2):
        pass

    data = tw.Protocol(Wave, size=tw.u8).encode(Wave())
    assert tw.Protocol(Wave, size=tw.u8, version=1).decode(data) == [tw.Unknown(4, data)]


def test_dispatcher_skips_unknown_events_until_it_has_a_handler():
    handlers, seen = tw.Dispatcher(SIZED), []
    handlers.on(Ping)(seen.append)
    data = b"\1\x09" + SIZED.encode(Ping(5))
    handlers.dispatch(data)
    handlers.on(tw.Unknown)(seen.append)
    handlers.dispatch(data)
    assert seen == [Ping(5), tw.Unknown(9, b"\1\x09"), Ping(5)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("00 01", "size that was declared"),
        ("01 03 01", "size that was declared"),
        ("02 0105 00", "Ping.token: .*size that was declared"),
        ("04 010500 00", "Ping: 1 byte is left over"),
        ("03 0301 03", "Jump: the padding"),
        ("ff 010500", "a size of -1"),
    ],
)
def test_wrong_size_is_an_error_that_more_bytes_cannot_cure(data, cause):
    with pytest.raises(tw.DecodeError, match=cause) as caught:
        tw.Protocol(Ping, Jump, size=tw.i8).decode(bytes.fromhex(data))
    assert not isinstance(caught.value, tw.TruncatedError)


def test_format_that_is_not_strict_skips_spare_bytes():
    protocol = tw.Protocol(Ping, size=tw.u8, format=tw.Format(strict=False))
    assert protocol.decode(bytes.fromhex("05 010500 aabb 03 010600")) == [Ping(5), Ping(6)]


def test_huge_size_is_checked_against_what_is_left():
    with pytest.raises(tw.TruncatedError, match="its size is 18446744073709551615 bytes"):
        tw.Protocol(Blob, size=tw.u64).decode(b"\xff" * 8 + b"\2")


@pytest.mark.parametrize("size", [Annotated[int, tw.Bits(12)], tw.metasize, tw.f32, 2])
def test_size_must_be_an_integer_type_of_whole_bytes(size):
    with pytest.raises(tw.SchemaError, match="size must"):
        tw.Protocol(Ping, size=size)


def test_rest_needs_a_size():
    with pytest.raises(tw.SchemaError, match=r"Blob: .*needs a protocol with size="):
        tw.Protocol(Blob)
