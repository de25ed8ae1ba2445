"""Where `OwnerOnly` may stand. tests/wire/test_public_schema.py has what it hides."""

import dataclasses
import zlib
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pytest

import tightwire as tw
from tightwire._wire.lower import schema_for

Secret = Annotated[tw.u8, tw.OwnerOnly()]
WHOLE = tw.Custom(tw.Packet.write, lambda packet: packet.read(Purse))


class Purse(tw.Message, frozen=True):
    colour: tw.u8 = 0
    gold: Secret = 0


def holder(**fields):
    """A class `Holder` whose fields all have a default."""
    return dataclasses.make_dataclass("Holder", [(*each, None) for each in fields.items()])


def via(wire):
    return tw.Via(wire, lambda value: value, lambda value: value)


class Pair(NamedTuple):
    first: Secret = 0


@pytest.mark.parametrize(
    "kind",
    [
        Pair,
        holder(a=Secret),
        holder(a=Secret | None),
        holder(a=Annotated[tw.u8 | None, tw.OwnerOnly()]),
        holder(a=Annotated[int, via(tw.u8), tw.OwnerOnly()]),
        holder(a=Annotated[Secret, tw.Since(2)]),
    ],
)
def test_marker_reaches_the_tree_and_the_wire_form(kind):
    record = schema_for(kind).form
    assert record.fields[0].owner_only
    assert record.node.fields[0].owner_only


def test_outside_snapshots_it_is_an_ordinary_field():
    assert tw.fingerprint(Purse) == tw.fingerprint(holder(colour=tw.u8, gold=tw.u8))
    assert tw.encode(Purse(1, 2)) == b"\x01\x02"
    assert tw.decode(b"\x01\x02", Purse) == Purse(1, 2)
    assert tw.to_builtins(Purse(1, 2)) == {"colour": 1, "gold": 2}


def test_field_needs_a_default():
    with pytest.raises(tw.SchemaError, match=r"Bare\.gold: .* needs a default"):
        schema_for(dataclasses.make_dataclass("Bare", [("gold", Secret)]))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"b": list[Secret]}, "only fits a message's field"),
        ({"b": tuple[Secret, bool]}, "only fits a message's field"),
        ({"b": Annotated[int, via(Secret)]}, "goes on the field itself"),
        ({"a": Secret, "b": Annotated[bytes, tw.Count("a")]}, "give away a,"),
        ({"a": Secret, "b": Annotated[bool | None, tw.When("a", equals=1)]}, "give away a,"),
        ({"a": Purse, "b": Annotated[bytes, tw.Count("a.gold")]}, "give away gold,"),
        (
            {"a": Annotated[Purse, tw.OwnerOnly()], "b": Annotated[bytes, tw.Count("a.colour")]},
            "give away a,",
        ),
        (
            {"a": Purse, "b": Annotated[bool | None, tw.When("a", equals=Purse(0, 9))]},
            "give away Purse.gold,",
        ),
        ({"a": bool, "b": Annotated[Secret | None, tw.When("a", equals=1)]}, "cannot have When"),
        ({"a": tw.u8, "b": Annotated[bytes, tw.Count("a"), tw.OwnerOnly()]}, "cannot have When"),
        ({"b": Annotated[tw.u32, tw.Checksum(zlib.crc32), tw.OwnerOnly()]}, "or Checksum"),
        ({"b": Annotated[np.ndarray, tw.ArrayOf(Purse)]}, "Purse.gold .* an array's item"),
        ({"b": dict[tuple[Purse], bool]}, "Purse.gold .* a dict's key"),
        ({"b": Annotated[Purse, WHOLE]}, "Custom function would show Purse.gold"),
        ({"b": Annotated[list[holder(a=Purse)], WHOLE]}, "would show Purse.gold"),
        ({"b": Annotated[Purse, via(tuple[tw.u8, tw.u8])]}, "Purse.gold .* inside the Via"),
    ],
)
def test_place_that_would_leak_or_break_is_refused(fields, message):
    with pytest.raises(tw.SchemaError, match=rf"^Holder\.b\S*: .*{message}"):
        schema_for(holder(**fields))


def test_sibling_may_be_beside_a_hidden_field():
    kind = holder(a=Purse, b=Annotated[bytes, tw.Count("a.colour")])
    assert tw.encode(kind(Purse(1, 2), b"x")) == b"\x01\x02x"


def test_class_under_via_may_have_any_annotations():
    odd = holder(a="NotDefined", b=Literal["1 / 0"], c="list[Holder]", d=[1])
    assert tw.encode(7, Annotated[odd, via(tw.u8)]) == b"\x07"


@pytest.mark.parametrize("version", [None, 1, 2])
def test_event_cannot_hold_one_in_any_version(version):
    class Loot(tw.Message, id=1):
        purses: Annotated[tuple[Purse, ...], tw.Since(2)] = ()

    class Gift(tw.Message, id=2, since=2):
        gold: Secret = 0

    for event, name in (Loot, "Purse.gold"), (Gift, "Gift.gold"):
        with pytest.raises(tw.SchemaError, match=f"{event.__name__}: {name} is OwnerOnly"):
            tw.Protocol(event, version=version)
