"""What the fast path and its pools must never show."""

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
