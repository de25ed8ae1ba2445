"""The garbage collector sees every message, and never a container that is half built."""

import gc
import weakref
from typing import Annotated, Any

import pytest

import tightwire as tw


class Owner:
    pass


class Hero(tw.Message):
    health: tw.u8


class Party(tw.Message):
    heroes: list[Hero]


@pytest.mark.parametrize(
    "make",
    [lambda: Hero(1), lambda: tw.decode(b"\x01", Hero), lambda: tw.decode(b"\x00", Party)],
)
def test_cycle_through_a_message_is_collected(make):
    owner = Owner()
    owner.message = message = make()
    setattr(message, message.__match_args__[0], owner)
    gone = weakref.ref(owner)
    del owner, message
    gc.collect()
    assert gone() is None


def test_class_that_holds_an_instance_of_itself_is_collected():
    class Vec(tw.Message):
        x: tw.u8

    Vec.ZERO = tw.decode(b"\x00", Vec)
    gone = weakref.ref(Vec)
    del Vec
    gc.collect()
    assert gone() is None


def test_messages_survive_freezing_and_every_kind_of_collection():
    heroes = [Hero(health) for health in range(200)]
    gc.freeze()
    try:
        del heroes[::2]
        heroes += tw.decode(bytes([100, *range(100)]), list[Hero])
        for generation in range(3):
            gc.collect(generation)
    finally:
        gc.unfreeze()
    assert [hero.health for hero in heroes] == [*range(1, 200, 2), *range(100)]


def read_every_new_container():
    for found in gc.get_objects(0):
        if type(found) in (list, tuple):
            list(found)
        elif type(found) is dict:
            list(found.items())


NAMES = [f"name {index}" for index in range(400)]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (list[str], NAMES),
        (tuple[str, ...], tuple(NAMES)),
        (tuple[list[str], list[str]], (NAMES, NAMES)),
        (dict[str, list[str]], {"a": NAMES, "b": NAMES}),
        (Any, [tuple(NAMES), NAMES]),
    ],
)
def test_heap_profiler_can_run_while_a_parser_waits(kind, value):
    class Event(tw.Message, id=1):
        value: kind

    protocol = tw.Protocol(Event)
    data, parser, events = protocol.encode(Event(value)), protocol.parser(), []
    for at in range(0, len(data), 500):
        parser.feed(data[at : at + 500])
        events += parser
        read_every_new_container()
    assert events == [Event(value)]


def test_heap_profiler_can_run_inside_a_users_function():
    def profiled(number):
        read_every_new_container()
        return number

    item = Annotated[int, tw.Via(tw.u8, profiled, profiled)]
    kind, value = tuple[list[item], tuple[item, ...], item], ([1, 2], (3, 4), 5)
    assert tw.decode(tw.encode(value, kind), kind) == value
