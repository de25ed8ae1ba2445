import pickle
from typing import Annotated

import pytest

import tightwire as tw
from tests.helpers.arena import Buttons, Move, Player, Stance, World, to_server

FINE = Player(0, 0, 0)


def test_the_errors_form_one_family():
    assert tw.Error.__bases__ == (ValueError,)
    for cls in (tw.SchemaError, tw.EncodeError, tw.DecodeError):
        assert cls.__bases__ == (tw.Error,)
    assert tw.TruncatedError.__bases__ == (tw.DecodeError,)


@pytest.mark.parametrize(
    ("value", "path", "reason"),
    [
        (
            World([FINE] * 3 + [Player(0, 0, 101)]),
            "World.players[3].health",
            "101 is outside 0..100",
        ),
        (Player(512.5, 0, 0), "Player.x", "512.5 is outside -512..512"),
        (Player(0, float("nan"), 0), "Player.yaw", "nan cannot be stored in steps of 1"),
        (Player(0, 0, 1.5), "Player.health", "expected an int, got float 1.5"),
        (Player(0, 0, 0, 2), "Player.stance", "2 is not a member of Stance"),
        (Player(0, 0, 0, target=-1), "Player.target", "-1 is outside 0..65535"),
        (World([None]), "World.players[0]", "expected Player, got NoneType None"),
        (World([], {"ada": (1, 0)}), "World.scores['ada'][1]", "expected a bool, got int 0"),
        (World([], {7: (1, True)}), "World.scores[7]", "expected a str, got int 7"),
    ],
)
def test_an_encode_error_names_the_field_the_value_and_the_rule(value, path, reason):
    with pytest.raises(tw.EncodeError) as caught:
        tw.encode(value)
    assert (caught.value.path, str(caught.value)) == (path, f"{path}: {reason}")


def with_bits(value, at, bits, code):
    p = tw.Packet(tw.encode(value))
    p.write_pos = at
    p.write_uint(code, bits)
    return bytes(p)


@pytest.mark.parametrize(
    ("at", "bits", "code", "text"),
    [
        (8, 17, 102401, "World.players[0].x: 512.01 is outside -512..512"),
        (8 + 36 + 17, 9, 360, "World.players[1].yaw: 360.0 is outside 0..359"),
        (8 + 36 + 26, 7, 127, "World.players[1].health: 127 is outside 0..100"),
        (8 + 72 + 33, 2, 3, "World.players[2].stance: 3 does not stand for a member of Stance"),
        (8 + 108 + 8, 4, 2, "World: the padding bits are not zero"),
    ],
)
def test_a_decode_error_gives_the_bit_where_the_field_starts(at, bits, code, text):
    with pytest.raises(tw.DecodeError) as caught:
        tw.decode(with_bits(World([FINE] * 3), at, bits, code), World)
    assert (str(caught.value), caught.value.bit_offset) == (text, at)


@pytest.mark.parametrize("bit_order", ["lsb", "msb"])
def test_offsets_count_from_the_start_of_the_packet(bit_order):
    p = tw.Packet(format=tw.Format(bit_order=bit_order))
    p.write_uint(0, 3)
    p.write((True, 3), Annotated[tuple[bool, Annotated[int, tw.Bits(2)]], tw.Prefix(tw.u8)])
    p.read_pos = 3
    with pytest.raises(tw.DecodeError) as caught:
        p.read(Annotated[tuple[bool, Stance], tw.Prefix(tw.u8)])
    assert (caught.value.path, caught.value.bit_offset) == ("[1]", 3 + 8 + 1)


def test_an_error_in_a_later_event_names_that_event():
    with pytest.raises(tw.TruncatedError) as caught:
        to_server.decode(to_server.encode(Move(Buttons.UP)) + b"\x01\x00\x05ab")
    assert (caught.value.path, caught.value.bit_offset) == ("Login.password", 32)


class Unprintable:
    def __repr__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    "value",
    ["x" * 10**6, bytes(10**6), [0] * 10**6, 10**9999, Unprintable(), "\x1b[2J\n"],
    ids=type,
)
def test_a_value_is_shown_briefly_and_safely(value):
    with pytest.raises(tw.EncodeError) as caught:
        tw.encode(value, bool)
    assert len(str(caught.value)) < 150
    assert str(caught.value).isprintable()


def test_an_error_survives_pickling():
    with pytest.raises(tw.TruncatedError) as caught:
        tw.decode(bytes(3), Player)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), str(error)) == (tw.TruncatedError, str(caught.value))
    assert (error.path, error.bit_offset) == ("Player.yaw", 17)


@pytest.mark.unsanitized
def test_a_traceback_names_the_lines_that_failed():
    with pytest.raises(tw.EncodeError) as caught:
        tw.encode([[256]], list[list[tw.u8]])
    files = [entry.path.name for entry in caught.traceback]
    assert (files[0], files[-2:]) == ("test_errors.py", ["integers.pxi", "writer.pxi"])
