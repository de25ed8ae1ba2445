"""`near` gives just the ids that comparing every distance would."""

import math
import random
from types import SimpleNamespace
from typing import Annotated

import numpy as np
import pytest

import tightwire as tw
from tests.ext.snapshot.game import Connection, Coord, Entity, Pickup, Player, Rocket


class Point(tw.Message):
    x: float
    y: float
    z: float


SHAPES = {
    "spread": lambda rng: [rng.uniform(-50, 50) for _ in "xyz"],
    "on a grid": lambda rng: [rng.randrange(-5, 5) for _ in "xyz"],
    "flat": lambda rng: [rng.uniform(-50, 50), 0, rng.uniform(-50, 50)],
    "in a line": lambda rng: [3, rng.uniform(-50, 50), 0],
    "in one place": lambda rng: [1, 2, 3],
    "with strays": lambda rng: [
        rng.choice([1, 2, 3, 1e308, -1e308, math.inf, math.nan]) for _ in "xyz"
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("axes", ["xy", "zx", "xyz"])
@pytest.mark.parametrize("count", [0, 1, 300])
def test_near_agrees_with_looking_at_every_entity(shape, axes, count):
    rng, world = random.Random(0), tw.SnapshotWorld(Point, position=tuple(axes))
    points = {id: Point(*SHAPES[shape](rng)) for id in rng.sample(range(2**32), count)}
    world.capture(points)
    for radius in [0, 1, 5, 30, 1e9] * 6:
        centre = [rng.choice([1, 2, 3, rng.randrange(-90, 90)]) for _ in axes]
        assert world.near(centre, radius) == [
            id
            for id, point in sorted(points.items())
            if math.dist([getattr(point, axis) for axis in axes], centre) <= radius
        ]


def test_kind_without_the_fields_is_always_near_and_the_ids_serve_as_visible():
    world = tw.SnapshotWorld(Entity, position=("position.0", "position.1"))
    entities = {1: Rocket((0, 1), 0, 0), 2: Rocket((0, 99), 0, 0), 3: Pickup(True), 4: Player(9, 9)}
    world.capture(entities)
    assert list(Connection().send(world, visible=world.near((0, 0), 5))) == [1, 3, 4]


AS_PAIR = tw.Via(
    tuple[Coord, Coord], lambda v: (v.x, v.y), lambda p: SimpleNamespace(x=p[0], y=p[1])
)


class Body(tw.Message):
    at: Point | None
    own: Annotated[SimpleNamespace, AS_PAIR]
    name: str = ""


def test_dotted_names_lead_through_optionals_and_users_own_classes():
    far = SimpleNamespace(x=90, y=90)
    bodies = {1: Body(Point(0, 0, 0), far), 2: Body(Point(9, 9, 0), SimpleNamespace(x=0, y=0))}
    for name, wanted in ("at", [1, 3]), ("own", [2]):
        world = tw.SnapshotWorld(Body, position=(f"{name}.x", f"{name}.y"))
        world.capture(bodies | {3: Body(None, far)})
        assert world.near((0, 0), 1) == wanted


def test_array_has_positions_too():
    world = tw.SnapshotWorld(Point, position=("x", "z"))
    world.capture(np.array([(0, 9, 1), (5, 0, 0)], [(a, "f4") for a in "xyz"]), ids=[8, 3])
    assert (world.near(np.zeros(2), 1), world.near((0, 0), math.inf)) == ([8], [3, 8])


def test_failed_capture_leaves_the_positions_as_they_were():
    world = tw.SnapshotWorld(Body, position=("own.x", "own.height"))
    world.capture({1: Body(None, SimpleNamespace(x=0, y=0, height=0))})
    with pytest.raises(tw.EncodeError, match=r"world\[2\]: its position cannot be read: .*height"):
        world.capture({2: Body(None, SimpleNamespace(x=0, y=0))})
    assert (world.near((0, 0), 1), len(world)) == ([1], 1)


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ("xy", "must name two or three fields"),
        (("at.x",), "must name two or three fields"),
        (("at.x", "at.w"), r"no kind of entity has all the fields at\.x, at\.w"),
        (("at.x", "name"), "name is not a number"),
    ],
)
def test_bad_position_is_refused(position, message):
    with pytest.raises(tw.SchemaError, match=message):
        tw.SnapshotWorld(Body, position=position)


@pytest.mark.parametrize(
    ("centre", "radius", "message"),
    [
        ((0, 0, 0), 1, "must have 2 numbers, not 3"),
        ((0, math.nan), 1, "must be finite"),
        ((0, 0), -1, "must be 0 or more"),
        ((0, 0), math.nan, "must be 0 or more"),
    ],
)
def test_bad_query_is_refused(centre, radius, message):
    with pytest.raises(ValueError, match=message):
        tw.SnapshotWorld(Point, position=("x", "y")).near(centre, radius)


def test_near_needs_a_position():
    with pytest.raises(ValueError, match="needs a world made with a position"):
        tw.SnapshotWorld(Point).near((0, 0), 1)
