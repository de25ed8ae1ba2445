"""Users' classes and functions that do unusual things while the compiled code is at work."""

import copy
import enum
import functools
import gc
from typing import Annotated

import pytest

import tightwire as tw
from tests.helpers.arena import round_trip


class Slotted:
    __slots__ = ()


class Plain:
    pass


@pytest.mark.parametrize("mixin", [Slotted, Plain])
def test_a_message_that_lists_a_mixin_first_can_be_copied(mixin):
    class Mixed(mixin, tw.Message):
        x: int

    assert copy.copy(Mixed(1)) == round_trip(Mixed(1)) == Mixed(x=1)


def test_an_instance_made_before_the_class_is_finished_stays_sound():
    early = []

    class Registered:
        __slots__ = ()

        def __init_subclass__(cls):
            early.append(object.__new__(cls))

    class Late(Registered, tw.Message):
        x: int

    assert gc.is_tracked(early.pop())
    assert round_trip(Late(1)) == Late(1)


@pytest.mark.parametrize("base", [Exception, dict, list, float])
def test_a_message_cannot_also_be_a_built_in_type(base):
    for bases in (tw.Message, base), (base, tw.Message):
        with pytest.raises(tw.SchemaError, match=f"Both: .* built-in {base.__name__}"):
            type(tw.Message)("Both", bases, {"__annotations__": {"x": int}})


def test_two_fields_cannot_share_a_slot():
    class Swapping(tw.Message):
        def __init_subclass__(cls):
            cls.x = cls.y

    with pytest.raises(tw.SchemaError, match="slot has been replaced"):

        class Point(Swapping):
            x: int
            y: int


def test_a_finalizer_sees_only_messages_that_were_handed_out():
    ended = []

    class Noisy(tw.Message):
        x: int

        def __init__(self, x):
            super().__init__(x)

        def __del__(self):
            ended.append(getattr(self, "x", None))

    round_trip(Noisy(2**62))  # too large for the fast path
    assert ended == [2**62] * 2


def test_a_factory_that_never_stops_constructing_is_a_recursion_error():
    factory = functools.partial(int)

    class Endless(tw.Message):
        x: int = tw.field(default_factory=factory)

    factory.__setstate__((Endless, (), {}, None))
    with pytest.raises(RecursionError):
        Endless()


@pytest.mark.parametrize(
    ("raised", "seen"),
    [(tw.TruncatedError("not the stream's"), tw.TruncatedError), (StopIteration, RuntimeError)],
)
def test_a_factorys_error_does_not_pass_for_the_end_of_a_stream(raised, seen):
    def fail():
        raise raised

    class Old(tw.Message, id=1):
        x: tw.u8
        y: Annotated[int, tw.Since(2)] = tw.field(default_factory=fail)

    parser = tw.Protocol(Old, version=1).parser()
    parser.feed(b"\1")
    assert list(parser) == []
    parser.feed(b"\5")
    with pytest.raises(seen):
        list(parser)


def test_a_finalizer_cannot_read_the_event_that_is_being_finished():
    refusals = []

    class Inner(tw.Message):
        x: tw.u16

        def __del__(self):
            try:
                next(parser)
            except tw.Error as error:
                refusals.append(str(error))

    class Outer(tw.Message, id=1):
        x: Annotated[int, tw.Via(Inner, Inner, lambda inner: inner.x)]

    parser = tw.Protocol(Outer).parser()
    parser.feed(b"\1\5")
    assert list(parser) == []
    parser.feed(b"\0")
    assert list(parser) == [Outer(5)]
    assert refusals == ["a parser cannot be used from inside one of its own reads"]


def test_the_collector_may_empty_a_list_while_bad_text_in_it_is_declined():
    def empty(phase, info):
        items.clear()

    annotation, items = list[str], ["a"] * 40 + [chr(0xD800) * 2]
    tw.encode([], annotation)
    gc.disable()
    overdue = [Plain() for _ in range(2 * gc.get_threshold()[0])]
    gc.callbacks.append(empty)
    try:
        gc.enable()
        outcome = tw.encode(items, annotation)
    except tw.EncodeError as error:
        outcome = str(error)
    finally:
        gc.callbacks.remove(empty)
        overdue.clear()
    # From Python 3.12 the collector waits for the next bytecode.
    assert outcome == b"\0" or "changed size" in outcome or "cannot store" in outcome


@pytest.mark.parametrize("kind", [enum.Flag, enum.IntFlag])
def test_flag_combinations_from_the_wire_are_not_kept_for_ever(kind):
    Wide = kind("Wide", [f"BIT{n}" for n in range(24)])

    def receive(numbers):
        return [tw.decode(number.to_bytes(3, "little"), Wide) for number in numbers]

    receive(range(5000))
    held = receive(range(5000, 5010))
    for start in range(6000, 26_000, 100):
        receive(range(start, start + 100))
    assert len(Wide._value2member_map_) < 10_000
    assert all(each is Wide(each.value) for each in held)
    assert receive([6001]) == [Wide(6001)]
