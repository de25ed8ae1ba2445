"""What the fast path and its pools must never show."""

from typing import Annotated

import pytest

import tightwire as tw


class Reading(tw.Message):
    count: tw.u32
    level: tw.f32
    label: str


def test_results_that_are_kept_never_change():
    kept = [tw.encode(Reading(i, i, "x" * (i % 300))) for i in range(2000)]
    hashes = {hash(tw.encode(Reading(i, i, "x" * (i % 300)))) for i in range(2000)}
    assert [tw.decode(data, Reading).count for data in kept] == list(range(2000))
    assert hashes == set(map(hash, kept))


def test_numbers_outlive_the_message_that_held_them():
    data = [tw.encode(Reading(100_000 + i, i + 0.5, "")) for i in range(100)]
    counts = [tw.decode(each, Reading).count for each in data]
    levels = [tw.decode(each, Reading).level for each in data]
    assert counts == [100_000 + i for i in range(100)]
    assert levels == [i + 0.5 for i in range(100)]


@pytest.mark.parametrize("format", [tw.formats.NATIVE, tw.formats.BITBUFFER.replace(length=None)])
@pytest.mark.parametrize("kind", [tw.varint, tw.varuint, tw.u64, tw.i64])
def test_fast_and_general_paths_agree_at_every_size(kind, format):
    edges = [sign * 2**bits + step for bits in range(65) for step in (-1, 0) for sign in (1, -1)]
    lo, hi = (0, 2**64) if kind in (tw.varuint, tw.u64) else (-(2**63), 2**63)
    values = [True, [value for value in edges if lo <= value < hi]]
    fast = tuple[bool, list[kind]]
    data = tw.encode(values, fast, format=format)
    assert data == tw.encode([True, [Unusual(v) for v in values[1]]], fast, format=format)
    assert tw.decode(data, fast, format=format) == tuple(values)


class Unusual(int):
    """The fast path declines any subclass."""


@pytest.mark.parametrize("size", range(1480, 1560, 3))
def test_values_cross_the_end_of_the_first_buffer_whole(size):
    kind = tuple[bool, str, tuple[float, tw.varint, str | None], dict[int, str]]
    value = (True, "x" * size, (0.1, -(2**47), "é" * 9), {1: "a", 2**40: "b" * 30})
    assert tw.decode(tw.encode(value, kind), kind) == value


class Tree(tw.Message, id=1):
    weight: int
    named: "dict[str, Tree]" = tw.field(default_factory=dict)
    children: "list[Tree | Leaf]" = tw.field(default_factory=list)
    next: "Tree | None" = None


class Leaf(tw.Message, id=5):
    label: str


def tree(depth, weight):
    if not depth:
        return Tree(weight)
    below = tree(depth - 1, weight)
    ways = [{"named": {"a": below}}, {"children": [Leaf("x"), below]}, {"next": below}]
    return Tree(depth, **ways[depth % 3])


def test_recursive_value_that_is_declined_at_its_deepest_has_the_same_bytes():
    kind = list[Tree]
    data = tw.encode([tree(20, 7)] * 50, kind)
    assert tw.encode([tree(20, Unusual(7))] * 50, kind) == data
    assert tw.decode(data, kind) == [tree(20, 7)] * 50
    # Too wide for the fast path, both ways.
    assert tw.decode(tw.encode([tree(20, 2**62)] * 50, kind), kind) == [tree(20, 2**62)] * 50


@pytest.mark.parametrize("phase", range(8))
@pytest.mark.parametrize("last", ["z", "é"])
def test_text_of_every_short_length_is_right_at_every_offset(phase, last):
    kind = tuple[Annotated[int, tw.Bits(phase)], str]
    for size in range(40):
        text = "abcdefghijklmnopqrstuvwxyz0123456789ABCD"[:size] + last
        whole = int.from_bytes(tw.encode(text, str), "little") << phase | 2**phase - 1
        data = whole.to_bytes(len(text.encode()) + 1 + (phase > 0), "little")
        assert tw.encode((2**phase - 1, text), kind) == data
        assert tw.decode(data, kind) == (2**phase - 1, text)
