import enum
from typing import Annotated

import pytest

import tightwire as tw
from tests.helpers.arena import Buttons, Login, Move, Player, UseSpell, to_server

EVENTS = [Login("gpwiki", "password"), Move(Buttons.UP | Buttons.LEFT), UseSpell(42)]


def event(name, id):
    return type(name, (tw.Message,), {}, id=id)


def test_events_follow_their_ids():
    data = to_server.encode(*EVENTS)
    assert data.hex() == "0106677077696b690870617373776f7264" + "0205" + "03012a00"
    assert to_server.decode(data) == EVENTS


def test_a_packet_may_hold_no_events():
    assert (to_server.encode(), to_server.decode(b"")) == (b"", [])


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (tw.u8, "03012a00"),
        (tw.u16, "030001002a00"),
        (tw.Bits(3), "8b0a00"),
        (Annotated[int, tw.Range(1, 4)], "a20200"),
    ],
)
def test_each_level_is_written_in_the_id_type_and_events_can_be_joined(ids, expected):
    protocol = tw.Protocol(Login, Move, UseSpell, ids=ids)
    assert protocol.encode(UseSpell(42)).hex() == expected
    joined = b"".join(protocol.encode(each) for each in EVENTS)
    assert joined == protocol.encode(*EVENTS)
    assert protocol.decode(bytearray(joined)) == EVENTS


@pytest.mark.parametrize(
    ("id", "expected"), [(0, "00"), (254, "fe"), (255, "ff00"), (509, "fffe"), (510, "ffff00")]
)
def test_ids_chain_past_254(id, expected):
    cls = event("Edge", id)
    assert tw.Protocol(cls).encode(cls()).hex() == expected
    assert tw.Protocol(cls).decode(bytes.fromhex(expected)) == [cls()]


@pytest.mark.parametrize("count", [1, 257, 258, 100_000])
def test_a_packet_of_only_ff_is_refused(count):
    with pytest.raises(tw.DecodeError, match="chain"):
        to_server.decode(b"\xff" * count)


@pytest.mark.parametrize(("data", "id"), [("0205 09", "9"), ("0205 0307", "(3, 7)")])
def test_an_unknown_id_is_named(data, id):
    with pytest.raises(tw.DecodeError) as caught:
        to_server.decode(bytes.fromhex(data))
    assert (str(caught.value), caught.value.bit_offset) == (f"no event has the id {id}", 16)


def test_each_direction_has_its_own_ids():
    welcome = event("Welcome", 1)
    to_client = tw.Protocol(welcome)
    assert to_client.decode(b"\x01") == [welcome()]
    for stranger in (EVENTS[0], Player(0, 0, 0), None, [welcome()]):
        with pytest.raises(tw.EncodeError, match="not an event of this protocol"):
            to_client.encode(welcome(), stranger)


def test_an_id_may_be_an_int_enum_member():
    kind = enum.IntEnum("Kind", {"PING": 7, "LOUD": 2})
    ping = event("Ping", (kind.PING, kind.LOUD))
    assert tw.Protocol(ping).encode(ping()) == b"\x07\x02"


def test_only_protocols_and_unions_write_ids():
    assert tw.encode(UseSpell(42)) == b"\x2a\x00"


def test_an_id_is_not_inherited():
    class Sneak(Move):
        pass

    with pytest.raises(tw.SchemaError, match="Sneak: an event needs an id"):
        tw.Protocol(Sneak)
    with pytest.raises(tw.EncodeError):
        to_server.encode(Sneak(Buttons.UP))


@pytest.mark.parametrize(("first", "second"), [(1, 1), (3, (3, 1)), ((3, 1, 4), (3, 1)), (2, (2,))])
def test_ids_that_cannot_be_told_apart_name_both_classes(first, second):
    with pytest.raises(tw.SchemaError, match="cannot be told apart") as caught:
        tw.Protocol(event("First", first), event("Other", 9), event("Second", second))
    assert "First" in str(caught.value)
    assert "Second" in str(caught.value)


@pytest.mark.parametrize(
    ("classes", "ids", "text"),
    [
        ([event("Big", 256)], tw.u8, r"Big: id 256 is outside the protocol's 0\.\.255"),
        ([event("Low", (1, -1))], tw.chain, "id -1 is outside"),
        ([event("Only", 0)], tw.Bits(0), "at least one bit"),
        ([Move], str, "ids must be an integer type"),
        ([Move(Buttons.UP)], tw.u8, "must be a message class"),
        ([[Move, Login]], tw.u8, "must be a message class"),
    ],
)
def test_a_bad_protocol_is_refused_when_it_is_made(classes, ids, text):
    with pytest.raises(tw.SchemaError, match=text):
        tw.Protocol(*classes, ids=ids)
