import copy
import dataclasses
import itertools
import math
from typing import Annotated

import annotated_types
import numpy as np
import pytest

import tightwire as tw
from tests.helpers.blends import (
    ENTITIES,
    FRACTIONS,
    Door,
    Entity,
    Facing,
    Flare,
    Limb,
    Metres,
    Radians,
    Ship,
    Spot,
    Yaw,
)
from tests.helpers.random_schemas import random_case

INF = math.inf


def about_z(degrees):
    return 0, 0, math.sin(math.radians(degrees / 2)), math.cos(math.radians(degrees / 2))


def mutable_parts(value):
    if dataclasses.is_dataclass(value):
        inside = [getattr(value, each.name) for each in dataclasses.fields(value)]
    elif isinstance(value, list | tuple | dict):
        inside = value.values() if isinstance(value, dict) else value
    else:
        return set()
    return set().union([] if isinstance(value, tuple) else [id(value)], *map(mutable_parts, inside))


@pytest.mark.parametrize(
    ("type", "a", "b", "t", "expected"),
    [
        (float, 2, 10, 0.25, 4),
        (float, 2, 10, -1, -6),
        (float, 1e20, 0.1, 1, 0.1),
        (float, 1, INF, 0.5, 1),
        (float, INF, -INF, 0.5, INF),
        (float, INF, 1, 2, 1),
        (float, 1, math.nan, 0.5, 1),
        (Metres, 0, 90, 2, 100),
        (Metres, 0, 90, -2, -100),
        (tw.f16, 0, 60000, 2, 65504),
        (Yaw, 350, 30, 0.5, 10),
        (Yaw, 30, 350, 0.875, 355),
        (Yaw, 350, 30, 0.25, 0),
        (Yaw, 180, 0, 0.5, 270),
        (Yaw, -90, 720, 0.5, 315),
        (Yaw, 0, 359, 1e-20, 0),
        (Yaw, 10, 20, -2, 350),
        (Yaw, -90, 0, 0, -90),
        (Yaw, 10, INF, 0.5, 10),
        (Radians, 6, 1, 0.5, pytest.approx(3.5 - math.pi)),
        (Facing, about_z(0), about_z(120), 0.25, pytest.approx(about_z(30))),
        (Facing, about_z(0), about_z(120 + 360), 0.25, pytest.approx(about_z(30))),
        (Facing, about_z(0), about_z(60), 2, pytest.approx(about_z(120))),
        (Facing, about_z(40), about_z(400), 0.5, about_z(40)),
        (Facing, (0, 0, 0, 0), about_z(40), 0.5, (0, 0, 0, 0)),
        (tw.u8, 1, 9, 0.999, 1),
        (tw.u8, 1, 9, -5, 1),
        (tw.u8, 1, 9, 50, 9),
        (float | None, 2, 4, 0.5, 3),
        (float | None, None, 4, 0.5, None),
        (float | None, 2, None, 0.5, 2),
        (list[float], [0, 2], [2, 4], 0.5, [1, 3]),
        (list[float], [0, 2], [2], 0.5, [0, 2]),
        (tuple[float, ...], (0,), (2,), 0.5, (1,)),
        (tuple[float, int], (0, 0), (2, 2), 0.5, (1, 0)),
        (dict[int, float], {1: 0, 2: 5}, {1: 2, 3: 7}, 0.5, {1: 1, 2: 5}),
        (dict[int, float], {1: 0, 2: 5}, {1: 2, 3: 7}, 1.5, {1: 3, 3: 7}),
        (None, Spot(0, 1), Spot(2, 3), 0.5, Spot(1, 1)),
        (None, Limb(1, [Limb(0, [])]), Limb(2, [Limb(1, [])]), 0.5, Limb(1.5, [Limb(0.5, [])])),
        (None, Flare(2), Flare(4), 0.5, Flare(3)),
        (None, Ship(2), Flare(4), 0.5, Ship(2)),
        (None, Ship(2), Flare(4), 1.5, Flare(4)),
        (None, Door(False, 7, 1), Door(True, None, 3), 0.5, Door(False, 7, 2)),
        (Entity, Ship(2), Ship(4), 0.5, Ship(3)),
        (Entity, Ship(2), Flare(4), 0.5, Ship(2)),
        (Annotated[float, annotated_types.Predicate(bool)], -1, 1, 0.5, -1),
        (Annotated[float, annotated_types.Predicate(bool)], -1, 1, 0.75, 0.5),
    ],
)
def test_value_moves_as_its_type_says(type, a, b, t, expected):
    assert tw.lerp(a, b, t, type) == expected


@pytest.mark.parametrize("t", FRACTIONS)
def test_result_encodes_and_shares_nothing_and_changes_nothing(t):
    before = copy.deepcopy(ENTITIES)
    for a, b in itertools.product(ENTITIES, repeat=2):
        result = tw.lerp(a, b, t)
        assert tw.encode(result)
        assert not mutable_parts(result) & mutable_parts([a, b])
        assert t not in (0, 1) or result == (b if t else a)
    assert before == ENTITIES


@pytest.mark.parametrize("seed", range(150))
def test_random_types_give_their_ends_exactly(seed):
    case = random_case(seed)
    root, options = case.module.ROOT, {"version": case.version}
    values = [tw.decode(tw.encode(v, root, **options), root, **options) for v in case.values(2)]
    ends = [tw.lerp(values[0], values[-1], t, root) for t in (0, 1) if values]
    assert repr(ends) == repr(values[:1] + values[-1:])


def test_bytearray_is_copied():
    a = Ship(tag=bytearray(b"a"))
    tw.lerp(a, a, 0.5).tag[0] = 0
    assert a.tag == b"a"


def test_unusual_constructors_are_served_and_hooks_run():
    seen = []

    class Odd(tw.Message, frozen=True, kw_only=True):
        x: float
        serial: tw.u8 = tw.field(default=3, init=False)

        def __post_init__(self):
            seen.append(self.x)

    result = tw.lerp(Odd(x=0), Odd(x=2), 0.5)
    assert (result.x, result.serial, seen) == (1, 3, [0, 2, 1])


def test_subclass_in_a_field_keeps_its_class():
    class Fancy(Ship): ...

    assert tw.lerp([Fancy(0)], [Fancy(2)], 0.5, list[Ship]) == [Fancy(1)]


class Vector:
    def __init__(self, *parts):
        self.parts = list(parts)


def test_via_moves_as_its_wire_type_and_its_ends_are_exact():
    thirds = tw.Via(float, lambda v: round(v.parts[0]) / 3, lambda x: Vector(x * 3))
    a, b, type = Vector(0.1), Vector(6), Annotated[Vector, thirds]
    assert tw.lerp(a, b, 0.5, type).parts == [3]
    start = tw.lerp(a, b, 0, type)
    assert start.parts == [0.1]
    assert start.parts is not a.parts


def test_via_keeps_an_object_that_it_looks_up_and_invents_none():
    known = {1.0: Vector(1.0), 2.0: Vector(2.0)}
    type = Annotated[Vector, tw.Via(float, lambda v: v.parts[0], known.__getitem__)]
    assert tw.lerp(known[1], known[2], 0.5, type) is known[1]


class Particle(tw.Message):
    x: Metres
    yaw: Yaw
    size: tw.f32
    odd: Annotated[float, annotated_types.Predicate(bool)]
    kind: tw.u8


@pytest.mark.parametrize("t", [*FRACTIONS, 0.5])
def test_array_moves_as_a_list_does(t):
    type = Annotated[np.ndarray, tw.ArrayOf(Particle)]
    a = [Particle(0, 350, 1, -1, 1), Particle(-90, 0, INF, 1, 2)]
    b = [Particle(90, 30, 3e38, 1, 3), Particle(5, 180, 1, 2, 4)]
    first, second = (tw.decode(tw.encode(each, list[Particle]), type) for each in (a, b))
    result = tw.lerp(first, second, t, type)
    assert tw.encode(result, type) == tw.encode(tw.lerp(a, b, t, list[Particle]), list[Particle])
    assert not any(np.shares_memory(result, each) for each in (first, second))
    assert len(tw.lerp(first, second[:1], t, type)) == (2 if t < 1 else 1)


@pytest.mark.parametrize("t", [math.nan, INF, -INF])
def test_fraction_must_be_finite(t):
    with pytest.raises(ValueError, match="t must be a finite number"):
        tw.lerp(Ship(), Ship(), t)


@pytest.mark.parametrize(("a", "b"), [(1.0, 2.0), (Ship(), None), (None, Ship()), (Ship, Ship)])
def test_what_is_no_message_needs_a_type(a, b):
    with pytest.raises(tw.SchemaError, match="is not a message"):
        tw.lerp(a, b, 0.5)


def test_error_names_the_field_that_holds_the_wrong_type():
    with pytest.raises(TypeError, match=r"in Spot\.x\nin Ship\.target"):
        tw.lerp(Ship(target=Spot(None)), Ship(target=Spot(1)), 0.5)
