"""What a user adds to a message class takes effect, or is refused."""

import dataclasses

import pytest

import tightwire as tw


class Hero(tw.Message):
    health: tw.u8 = 150

    def __setattr__(self, name, value):
        super().__setattr__(name, min(value, 100))


class Boss(Hero):
    rage: tw.u8 = 0


def test_setattr_runs_wherever_a_message_is_made():
    assert [Hero(200).health, Hero(health=200).health, Hero().health] == [100] * 3
    assert tw.decode(b"\x02\xc8\x05", list[Hero]) == [Hero(100), Hero(5)]
    assert dataclasses.replace(Hero(1), health=200).health == 100
    assert Boss(1, 200).rage == 100


def test_setattr_sees_the_earlier_fields_only_and_runs_before_post_init():
    seen = []

    class Span(tw.Message):
        start: tw.u8
        stop: tw.u8

        def __setattr__(self, name, value):
            seen.append((name, hasattr(self, "start"), hasattr(self, "stop")))
            super().__setattr__(name, value)

        def __post_init__(self):
            seen.append("done")

    Span(1, 2)
    assert seen == [("start", False, False), ("stop", True, False), "done"]


@pytest.mark.parametrize("options", [{}, {"slots": True}, {"frozen": True}])
def test_dataclass_decorator_is_refused(options):
    with pytest.raises(tw.SchemaError, match="remove the decorator"):

        @dataclasses.dataclass(**options)
        class Decorated(tw.Message):
            health: tw.u8 = 100


@pytest.mark.parametrize("hook", ["__setattr__", "__post_init__"])
def test_hook_that_is_added_to_a_finished_class_is_refused(hook):
    class Late(tw.Message):
        health: tw.u8

    with pytest.raises(tw.SchemaError, match="put it in the class body"):
        setattr(Late, hook, print)


def test_frozen_message_with_its_own_setattr_is_refused():
    with pytest.raises(tw.SchemaError, match="frozen"):

        class Frozen(tw.Message, frozen=True):
            def __setattr__(self, name, value):
                pass


def test_class_that_shows_other_values_than_it_would_send_is_refused():
    class Plain(tw.Message):
        health: tw.u8

    class Doubled:
        __slots__ = ()
        health = property(lambda self: 2)

    with pytest.raises(tw.SchemaError, match=r"Doubled\.health hides the field"):

        class Hidden(Doubled, Plain):
            pass

    with pytest.raises(tw.SchemaError, match="__getattribute__"):

        class Masked(Plain):
            def __getattribute__(self, name):
                return 2
