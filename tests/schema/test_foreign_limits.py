"""Limits from other libraries hold both ways, and leave the bytes alone."""

import datetime
import math
from typing import Annotated

import annotated_types as at
import msgspec
import numpy as np
import pydantic
import pytest

import tightwire as tw
from tightwire import migrate
from tightwire.inspect import check, lock

Half = Annotated[float, tw.Range(0, 10, step=0.5)]
Clamped = Annotated[int, tw.Range(0, 100, clamp=True)]
Moment = Annotated[
    datetime.datetime, tw.Via(str, datetime.datetime.isoformat, datetime.datetime.fromisoformat)
]
NOON = datetime.datetime(2020, 1, 1, 12, tzinfo=datetime.UTC)


def sort_in_place(items):
    items.sort()
    return items


def odd_only(number):
    if number % 2 == 0:
        raise ValueError("even")
    return number


@pytest.mark.parametrize(
    ("kind", "limit", "good", "bad"),
    [
        (int, pydantic.Field(ge=0, le=100), 100, 101),
        (tw.u8, pydantic.Field(gt=3), 4, 3),
        (tw.u8, pydantic.Field(multiple_of=5), 10, 11),
        (Clamped, pydantic.Field(le=50), 50, 70),
        (Half, pydantic.Field(lt=5), 4.5, 5.0),
        (tw.f32, pydantic.Field(gt=0), 1.0, 0.0),
        (float, pydantic.Field(allow_inf_nan=False), 1.0, math.inf),
        (list[tw.u8], pydantic.Field(max_length=2), [1, 2], [1, 2, 3]),
        (dict[tw.u8, bool], pydantic.Field(min_length=1), {1: True}, {}),
        (str | None, pydantic.Field(max_length=2), None, "abc"),
        (str, pydantic.StringConstraints(max_length=4), "Zoëy", "grace"),
        (str, pydantic.StringConstraints(pattern="^[a-z]+$"), "ada", "Ada"),
        (str, pydantic.StringConstraints(to_lower=True), "ada", "Ada"),
        (tw.u8, pydantic.AfterValidator(odd_only), 3, 4),
        (int, msgspec.Meta(le=50), 50, 51),
        (str, msgspec.Meta(pattern="^a"), "ab", "ba"),
        (tw.u8, at.MultipleOf(2), 4, 3),
        (int, at.MultipleOf(2.0), 2**60, 2**60 + 1),
        (list[tw.u8], pydantic.AfterValidator(sort_in_place), [1, 3], [3, 1]),
        (float, at.MultipleOf(0.1), 0.3, 0.35),
        (tw.u8, at.Predicate(lambda number: number != 3), 4, 3),
        (str, at.Predicate(at.Not(str.isdigit)), "a1", "11"),
        (Moment, at.Timezone(...), NOON, NOON.replace(tzinfo=None)),
    ],
)
def test_limit_holds_both_ways_and_changes_no_byte(kind, limit, good, bad):
    class Plain(tw.Message):
        value: kind

    class Limited(tw.Message):
        value: Annotated[kind, limit]

    assert tw.fingerprint(Limited) == tw.fingerprint(Plain)
    assert tw.encode(Limited(good)) == tw.encode(Plain(good))
    assert tw.decode(tw.encode(Plain(good)), Limited) == Limited(good)
    assert check(Limited, lock(Limited)) == []
    assert [change.path for change in check(Limited, lock(Plain))] == ["Limited.value"]
    with pytest.raises(tw.EncodeError, match=r"^Limited\.value"):
        tw.encode(Limited(bad))
    with pytest.raises(tw.DecodeError, match=r"^Limited\.value"):
        tw.decode(tw.encode(Plain(bad)), Limited)

    packet = tw.SnapshotSender(Plain, seed=0).encode({1: Plain(good)})
    assert tw.SnapshotSender(Limited, seed=0).encode({1: Limited(good)}) == packet
    with pytest.raises(tw.DecodeError):
        tw.SnapshotReceiver(Limited).decode(tw.SnapshotSender(Plain).encode({1: Plain(bad)}))


def test_declaration_with_limits_has_the_bytes_and_fingerprint_of_format_1():
    class Hero(tw.Message):
        health: Annotated[int, pydantic.Field(ge=0, le=100)]
        level: Annotated[tw.u8, at.MultipleOf(5), msgspec.Meta(le=50)]
        name: Annotated[str, pydantic.StringConstraints(max_length=4, pattern="^[a-z]+$")]
        x: Annotated[Half, pydantic.Field(lt=5)]
        bag: Annotated[list[tw.u8], pydantic.Field(max_length=3)]
        speed: Annotated[tw.f32, pydantic.Field(gt=0)]

    hero = Hero(100, 10, "ada", 2.5, [1], 1.0)
    assert tw.encode(hero).hex() == "c8010a036164612520000000f007"
    assert tw.fingerprint(Hero) == 17913541422216629802
    snapshot = bytes.fromhex("01010000008803011528c03616461a1880203ff17e")
    assert list(migrate.snapshots([snapshot], Hero)) == [{1: hero}]


def test_field_given_as_a_default_is_a_limit_and_a_default():
    class Hero(tw.Message):
        health: tw.u8 = pydantic.Field(default=100, le=100)

    assert Hero().health == 100
    with pytest.raises(tw.EncodeError, match="101"):
        tw.encode(Hero(101))


def test_value_that_would_round_to_a_refused_one_is_not_sent():
    kind = Annotated[Half, at.Predicate(lambda value: value != 1)]
    with pytest.raises(tw.EncodeError, match=r"1\.1 would arrive as 1\.0"):
        tw.encode(1.1, kind)


@pytest.mark.parametrize("limit", [pydantic.Field(le=4), at.Predicate(lambda item: item <= 4)])
def test_limit_holds_for_the_items_of_an_array(limit):
    kind = Annotated[np.ndarray, tw.ArrayOf(Annotated[tw.u8, limit])]
    assert tw.decode(tw.encode(np.array([3, 4]), kind), kind).tolist() == [3, 4]
    with pytest.raises(tw.EncodeError, match=r"\[1\]"):
        tw.encode(np.array([3, 5]), kind)
    with pytest.raises(tw.DecodeError, match=r"\[1\]"):
        tw.decode(b"\x02\x03\x05", kind)


class Prime(at.BaseMetadata):
    pass


@pytest.mark.parametrize(
    "kind",
    [
        Annotated[int, Prime()],
        Annotated[Moment, at.Timezone("Europe/Oslo")],
        Annotated[str, pydantic.Field(ge=0)],
        Annotated[int, pydantic.Field(max_length=3)],
        Annotated[int, pydantic.StringConstraints(pattern="a")],
        Annotated[int, at.MultipleOf(0)],
        Annotated[int, (tw.Range(0, 5),)],
        Annotated[int, [at.Le(5)]],
    ],
)
def test_limit_that_cannot_be_checked_is_refused(kind):
    with pytest.raises(tw.SchemaError):
        tw.fingerprint(kind)


@pytest.mark.parametrize("note", ["metres", at.Unit("m"), pydantic.Field(description="health")])
def test_metadata_that_limits_nothing_is_ignored(note):
    assert tw.encode(5, Annotated[tw.u8, note]) == b"\x05"


@pytest.mark.parametrize("default", [tw.Range(0, 5), at.Le(5), msgspec.Meta(le=5), msgspec.field()])
def test_limit_in_the_place_of_a_default_is_refused(default):
    with pytest.raises(tw.SchemaError, match=r"Hero\.health: .* is no default"):

        class Hero(tw.Message):
            health: int = default


def test_validator_of_a_class_is_refused():
    with pytest.raises(tw.SchemaError, match=r"Hero\.odd: this validator would never run"):

        class Hero(tw.Message):
            health: int
            odd = pydantic.field_validator("health")(odd_only)
