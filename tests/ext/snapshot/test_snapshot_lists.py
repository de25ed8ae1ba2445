"""Lists and dicts inside an entity cost what changed in them."""

import random
from typing import Annotated

import pytest

import tightwire as tw
from tests.ext.snapshot.game import Connection, Coord


class Stack(tw.Message):
    item: tw.u16
    count: Annotated[int, tw.Range(1, 99)]
    label: str = ""


ITEMS = {
    "digits": (Annotated[int, tw.Range(0, 9)], lambda rng: rng.randrange(10)),
    "bools": (bool, lambda rng: rng.random() < 0.5),
    "words": (tw.u32, lambda rng: rng.getrandbits(32)),
    "text": (str, lambda rng: str(rng.getrandbits(rng.randrange(1, 20)))),
    "messages": (Stack, lambda rng: Stack(rng.getrandbits(16), rng.randint(1, 99))),
    "lists": (list[tw.u8], lambda rng: list(rng.randbytes(rng.randrange(3)))),
}
EDITS = {
    "remove the first": lambda items, new: items[1:],
    "remove from the middle": lambda items, new: items[:70] + items[95:],
    "insert": lambda items, new: [*items[:70], new, *items[70:]],
    "append": lambda items, new: [*items, new],
    "replace": lambda items, new: [*items[:70], new, *items[71:]],
    "queue": lambda items, new: [*items[1:], new],
    "move": lambda items, new: items[150:] + items[:150],
}


def extra_bytes(type, old, new):
    connection = Connection(type)
    for _ in range(6):
        connection.send({1: old})
    idle = len(connection.packet)
    assert connection.send({1: new}) == {1: new}
    return len(connection.packet) - idle


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("sort", ITEMS)
def test_small_edit_to_200_items_takes_a_few_bytes(sort, edit):
    (type, make), rng = ITEMS[sort], random.Random(0)
    items = [make(rng) for _ in range(200)]
    assert extra_bytes(list[type], items, EDITS[edit](items, make(rng))) <= 20


def test_dict_pays_for_the_keys_that_changed():
    old = {f"item {i}": i * 7919 for i in range(200)}
    new = {key: value + (key == "item 90") for key, value in old.items() if key != "item 3"}
    assert extra_bytes(dict[str, int], old, new) <= 20


def test_items_that_all_move_a_little_cost_a_little_each_though_one_has_left():
    rng = random.Random(0)
    old = {id: (rng.randrange(-500, 500), rng.randrange(-500, 500)) for id in range(200)}
    new = {id: (x + 0.25, y) for id, (x, y) in old.items() if id != 5}
    assert extra_bytes(dict[tw.u16, tuple[Coord, Coord]], old, new) <= 200


@pytest.mark.parametrize("sort", ITEMS)
def test_random_edits_arrive_exactly(sort):
    (type, make), rng, items = ITEMS[sort], random.Random(1), []
    connection = Connection(tuple[list[type], str], lag=3)
    for _ in range(400):
        at, end = sorted(rng.randrange(len(items) + 1) for _ in range(2))
        new = rng.choice(
            [items[:9], items[-5:][::-1], [make(rng) for _ in range(rng.randrange(9))]]
        )
        items = items[:at] + new + items[rng.choice([at, at + 1, end]) :]
        assert connection.send({1: (items, "end")}) == {1: (items, "end")}


def test_limits_of_a_list_still_hold():
    with pytest.raises(tw.EncodeError, match=r"world\[1\]: .* above the MaxLen of 2"):
        Connection(Annotated[list[bool], tw.MaxLen(2)]).send({1: [True] * 3})
    with pytest.raises(tw.EncodeError, match=r"its prefix holds 0\.\.255"):
        Connection(Annotated[list[bool], tw.Prefix(tw.u8)]).send({1: [True] * 256})
    with pytest.raises(tw.EncodeError, match=r"would arrive as 0\.0"):
        Connection(dict[Coord, bool]).send({1: {0.0: True, 0.001: False}})
