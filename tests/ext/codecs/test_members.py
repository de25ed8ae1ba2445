"""Bools, enums, literals, flags and unions."""

import enum
from typing import Annotated, Literal

import pytest

import tightwire as tw
from tests.helpers.arena import Buttons, Login, Move, Stance, bits_of, round_trip


class Status(enum.IntEnum):
    OK = 200
    FINE = 200
    GONE = 203


class Outcome(enum.Enum):
    WON = Status.OK
    LOST = Status.GONE


class Team(enum.StrEnum):
    RED = "red"
    BLUE = "blue"
    AZURE = "blue"
    GREEN = "green"


class Rights(enum.IntFlag):
    READ = 1
    RUN = 8


@pytest.mark.parametrize(
    ("value", "annotation", "number", "bits"),
    [
        (True, bool, 1, 1),
        (Stance.PRONE, Stance, 2, 2),
        (Status.GONE, Status, 3, 2),
        (Status.GONE, Annotated[Status, tw.varuint], 0x01CB, 16),
        (Outcome.LOST, Outcome, 3, 2),
        (Team.GREEN, Team, 2, 2),
        (Rights.RUN | Rights.READ, Rights, 9, 4),
        (Buttons.UP | Buttons.USE, Buttons, 0x81, 8),
        (12, Literal[10, 12, 17], 2, 3),
        ("only", Literal["only"], 0, 0),
        (Stance.PRONE, Literal[Stance.CROUCH, Stance.PRONE], 1, 1),
        (Stance.CROUCH, Annotated[Stance | int, tw.u8], 1, 8),
        (77, Annotated[Stance | int, tw.u8], 77, 8),
    ],
)
def test_a_member_is_written_as_its_number(value, annotation, number, bits):
    assert int.from_bytes(tw.encode(value, annotation), "little") == number
    assert bits_of(value, annotation) == bits
    assert repr(round_trip(value, annotation)) == repr(value)


def test_literals_are_numbered_in_a_fixed_order_however_they_are_written():
    ordered = [None, False, True, -1, 1, b"", b"z", "B", "a", "\uffee", "\U0001f600"]
    for annotation in (Literal[*ordered[::-1]], Literal[*ordered]):
        assert [tw.encode(value, annotation)[0] for value in ordered] == list(range(11))
        assert repr([tw.decode(bytes([i]), annotation) for i in range(11)]) == repr(ordered)


def test_literals_that_python_finds_equal_stay_apart():
    assert round_trip([1], list[Literal[1, 0]]) == [1]
    assert round_trip([True], list[Literal[True, False]])[0] is True


@pytest.mark.parametrize(
    ("value", "annotation"),
    [
        (1, bool),
        (None, bool),
        (1, Stance),
        ("STAND", Stance),
        (201, Status),
        (Rights.READ, Annotated[Stance | int, tw.u8]),
        (256, Annotated[Stance | int, tw.u8]),
        ("pink", Team),
        (1, Buttons),
        (Rights(2), Rights),
        (-1, Rights),
        (True, Literal[0, 1]),
        (1.0, Literal[0, 1]),
        ([], Literal["a", "b"]),
        (Stance.STAND, Literal[Stance.CROUCH, Stance.PRONE]),
    ],
)
def test_a_value_that_is_no_member_is_refused(value, annotation):
    with pytest.raises(tw.EncodeError):
        tw.encode(value, annotation)


@pytest.mark.parametrize(
    ("number", "annotation"),
    [(3, Stance), (1, Status), (3, Team), (2, Rights), (1, Literal[10, 12]), (3, Literal[10, 12])],
)
def test_an_unused_code_is_refused(number, annotation):
    with pytest.raises(tw.DecodeError):
        tw.decode(bytes([number]), annotation)


def test_enums_and_flags_with_thousands_of_values_round_trip():
    many = enum.Enum("Many", {f"M{i}": 3 * i for i in range(5000)})
    assert round_trip(list(many), list[many]) == list(many)
    wide = enum.Flag("Wide", [f"B{i}" for i in range(13)])
    combinations = [wide(i) for i in range(2**13)]
    assert round_trip(combinations, list[wide]) == combinations


def test_a_union_writes_the_id_whatever_its_written_order():
    move = Move(Buttons.DOWN)
    assert tw.encode(move, Login | Move) == tw.encode(move, Move | Login) == b"\x05\x00"
    events = [move, None, Login("a", "b")]
    assert round_trip(events, list[Move | Login | None]) == events


def test_a_union_refuses_a_subclass_which_would_arrive_as_its_base():
    class Sneak(Move):
        pass

    with pytest.raises(tw.EncodeError, match="expected Login or Move, got Sneak"):
        tw.encode(Sneak(Buttons.UP), Login | Move)
