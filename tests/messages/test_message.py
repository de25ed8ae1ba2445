"""Message classes behave like slotted dataclasses."""

import copy
import dataclasses
import functools
import inspect
import pickle
import weakref
from typing import Annotated, ClassVar, Literal

import pytest

import tightwire as tw
from tests.helpers.arena import Link, Player, Stance, World, round_trip


class Cell(tw.Message, frozen=True):
    x: tw.i8
    y: tw.i8 = 0


class Cached(tw.Message):
    __slots__ = ("cache",)
    x: tw.u8


def test_arguments_may_be_positional_named_or_left_to_defaults():
    player = Player(1.5, health=3, yaw=2)
    assert (player.x, player.yaw, player.health) == (1.5, 2, 3)
    assert (player.stance, player.target) == (Stance.STAND, None)
    # A name that is built at run time is not interned.
    assert Player(1.5, 2, **{"".join(["hea", "lth"]): 3}) == player


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: Player(1, 2), "missing 'health'"),
        (lambda: Player(1, 2, 3, 4, 5, 6), "at most 5 positional"),
        (lambda: Player(1, 2, 3, x=1), "multiple values for 'x'"),
        (lambda: Player(1, 2, 3, mana=1), "unexpected keyword argument 'mana'"),
    ],
)
def test_bad_arguments_are_a_type_error(call, text):
    with pytest.raises(TypeError, match=text):
        call()


def test_the_constructor_checks_no_values():
    assert Player("far", None, 999).health == 999


def test_instances_have_slots_and_no_dict():
    player = Player(1, 2, 3)
    player.health = 50
    assert round_trip(player).health == 50
    with pytest.raises(AttributeError):
        player.helth = 1


def test_equality_needs_the_same_class_and_fields():
    class Other(Player):
        pass

    assert Player(1, 2, 3) == Player(1.0, 2, 3)
    assert Player(1, 2, 3) != Player(1, 2, 3, target=0)
    assert Player(1, 2, 3) != Other(1, 2, 3)
    with pytest.raises(TypeError, match="unhashable"):
        hash(Player(1, 2, 3))


def test_repr_shows_each_field_and_survives_a_cycle():
    assert repr(Cell(1)) == "Cell(x=1, y=0)"
    link = Link()
    link.next = link
    assert repr(link) == "Link(next=...)"


def test_match_takes_fields_by_position_and_name():
    match Player(1, 2, 3):
        case Player(x, _, 3, target=None):
            assert x == 1
        case _:
            pytest.fail("no match")


def test_signature_shows_the_constructor():
    class Spawn(tw.Message):
        kind: tw.u8
        magic: Annotated[Literal[7], tw.u8] = tw.field(init=False)
        _: dataclasses.KW_ONLY
        name: str = "imp"

    kind, name = inspect.signature(Spawn).parameters.values()
    assert (kind.name, kind.annotation, kind.default) == ("kind", tw.u8, kind.empty)
    assert (name.name, name.kind, name.default) == ("name", name.KEYWORD_ONLY, "imp")


def test_mutable_defaults_are_copied_deeply():
    class Bag(tw.Message):
        empty: list[tw.u8] = []  # noqa: RUF012
        nested: dict[str, list[tw.u8]] = {"a": [1]}  # noqa: RUF012
        owner: Player = Player(1, 2, 3)
        made: list[tw.u8] = tw.field(default_factory=lambda: [5])

    first = Bag()
    first.empty.append(1)
    first.nested["a"].append(2)
    first.owner.health = 0
    first.made.clear()
    assert Bag() == Bag([], {"a": [1]}, Player(1, 2, 3), [5])


def test_a_field_can_be_kept_out_of_the_constructor():
    class Area(tw.Message):
        version: tw.u8 = tw.field(default=3, init=False)
        side: tw.u8
        area: tw.u16 = tw.field(init=False)

        def __post_init__(self):
            self.area = self.side**2

    assert tw.encode(Area(4)) == b"\x03\x04\x10\x00"
    assert round_trip(Area(4)) == Area(4)
    with pytest.raises(TypeError, match="unexpected keyword argument 'version'"):
        Area(4, version=1)


def test_a_magic_number_needs_no_default_even_beside_a_forward_reference():
    class Frame(tw.Message):
        magic: Annotated[Literal[7], tw.u8] = tw.field(init=False)
        body: "Body"

    class Body(tw.Message):
        x: tw.u8

    assert tw.encode(Frame(Body(1))) == b"\x07\x01"


def test_a_post_init_that_refuses_arriving_values_is_a_decode_error():
    class Span(tw.Message):
        start: tw.u8
        stop: tw.u8

        def __post_init__(self):
            if self.start > self.stop:
                raise ValueError("backwards")

    with pytest.raises(tw.DecodeError, match="backwards"):
        tw.decode(b"\x02\x01", Span)


def test_inherited_fields_come_first_and_keep_their_place_when_redeclared():
    class Base(tw.Message):
        a: tw.u8
        b: tw.u8 = 2

        def total(self):
            return self.a + self.b

    class Derived(Base):
        c: tw.u8 = 3
        b: tw.u16 = 300

        def total(self):
            return super().total() + self.c

    assert tw.encode(Derived(1)) == b"\x01\x2c\x01\x03"
    assert (round_trip(Derived(1)).total(), tw.encode(Base(1))) == (304, b"\x01\x02")


def test_a_subclass_fits_its_bases_field_only_if_nothing_is_lost():
    class Bot(Player):
        pass

    class Mage(Player):
        mana: tw.u8 = 0

    assert round_trip(World([Bot(1, 2, 3)])) == World([Player(1, 2, 3)])
    with pytest.raises(tw.EncodeError, match=r"no room for Mage\.mana"):
        tw.encode(World([Mage(1, 2, 3)]))


def test_methods_properties_mixins_and_class_variables_are_not_fields():
    class Greets:
        def greet(self):
            return f"hello {self.name}"

    class Person(Greets, tw.Message):
        species: ClassVar[str] = "human"
        limit = 5
        name: str

        @property
        def initial(self):
            return self.name[0]

        @classmethod
        def nobody(cls):
            return cls("?")

    person = round_trip(Person.nobody())
    assert (person.greet(), person.initial, person.species) == ("hello ?", "?", "human")
    assert tw.encode(person) == b"\x01?"


def test_a_class_may_have_its_own_init():
    class Polar(tw.Message):
        x: tw.i8
        y: tw.i8

        def __init__(self, both):
            super().__init__(both, y=-both)

    assert repr(round_trip(Polar(3))).endswith("Polar(x=3, y=-3)")
    assert str(inspect.signature(Polar)) == "(both)"


@pytest.mark.parametrize("name", ["id", "self", "cls", "format", "list", "type", "mro", "_hidden"])
def test_any_name_can_be_a_field(name):
    cls = type("Named", (tw.Message,), {"__annotations__": {name: "list[int]"}}, id=1)
    message = cls(**{name: [1]})
    assert getattr(round_trip(message), name) == [1]
    assert message.__replace__(**{name: [2]}) == cls([2])


def test_a_class_may_have_hundreds_of_fields():
    annotations = {f"f{i}": bool if i % 7 else tw.u8 for i in range(600)}
    cls = type("Wide", (tw.Message,), {"__annotations__": annotations})
    message = cls(*(i % 3 == 0 if i % 7 else i % 256 for i in range(600)))
    assert round_trip(message) == message


def test_a_frozen_message_is_hashable_and_cannot_change():
    class Deeper(Cell):
        z: tw.i8 = 0

    for cell in (Cell(1), round_trip(Deeper(1))):
        with pytest.raises(dataclasses.FrozenInstanceError):
            cell.x = 2
        with pytest.raises(dataclasses.FrozenInstanceError):
            del cell.x
    assert round_trip({Cell(1, 2): True}, dict[Cell, bool])[Cell(1, 2)]


def test_kw_only_allows_any_order_of_defaults_and_keeps_the_wire_order():
    class Options(tw.Message, kw_only=True):
        a: tw.u8 = 1
        b: tw.u8

    class More(Options):
        c: tw.u8

    assert tw.encode(More(3, b=2)) == b"\x01\x02\x03"
    assert More.__match_args__ == ("c",)
    with pytest.raises(TypeError, match="at most 0 positional"):
        Options(1, 2)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_messages_pickle(protocol):
    values = [World([Player(1, 2, 3)]), {Cell(1): 2}]
    assert pickle.loads(pickle.dumps(values, protocol)) == values


def test_copies_are_shallow_or_deep_as_asked():
    world, link = World([Player(1, 2, 3)]), Link()
    link.next = link
    assert copy.copy(world).players is world.players
    assert copy.deepcopy(world) == world
    assert copy.deepcopy(world).players[0] is not world.players[0]
    copied = copy.deepcopy(link)
    assert copied.next is copied is not link
    assert Cell(1, 2).__replace__(y=5) == Cell(1, 5)


def test_extra_slots_are_copied_but_not_sent():
    cached = Cached(1)
    assert copy.copy(cached) == cached
    cached.cache = "kept"
    assert copy.copy(cached).cache == pickle.loads(pickle.dumps(cached)).cache == "kept"
    assert tw.encode(cached) == b"\x01"


def test_a_message_may_ask_for_weak_references():
    class Watched(tw.Message):
        __slots__ = "__weakref__"
        x: tw.u8

    watched = round_trip(Watched(1))
    assert weakref.ref(watched)() is watched


def test_ordering_can_come_from_total_ordering_or_a_mixin():
    class ByX:
        def __lt__(self, other):
            return self.x < other.x

    @functools.total_ordering
    class Ranked(Cell, ByX):
        pass

    assert Ranked(1) < Ranked(2) <= Ranked(2) >= Ranked(0)
    assert Ranked(1) == Ranked(1)
    with pytest.raises(TypeError):
        sorted([Cell(1), Cell(2)])


def test_a_finalizer_runs_once():
    ended = []

    class Noisy(Cell):
        def __del__(self):
            ended.append(self.x)

    class Doubled(Noisy):
        def __init__(self, x):
            super().__init__(2 * x)

    Noisy(4)
    Doubled(5)
    assert ended == [4, 10]
