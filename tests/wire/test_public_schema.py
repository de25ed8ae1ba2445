"""The public schema writes the bytes of the value with each `OwnerOnly` field at its default."""

import itertools
import zlib
from typing import Annotated

import pytest
from annotated_types import Predicate

import tightwire as tw
from tightwire._core import Compiled
from tightwire._wire.columns import layout_of
from tightwire._wire.lower import schema_for
from tightwire._wire.public import public_schema


class Purse(tw.Message, id=1):
    colour: tw.u8
    gold: Annotated[tw.u8, tw.OwnerOnly()] = 3
    notes: Annotated[list[str] | None, tw.OwnerOnly()] = None


class Rock(tw.Message, id=2):
    size: tw.u8


class Tree(tw.Message):
    children: "list[Tree]"
    code: Annotated[str, tw.OwnerOnly()] = "?"
    spare: "Annotated[Tree | None, tw.OwnerOnly()]" = None


class Signed(tw.Message, format=tw.Format(bit_order="msb")):
    code: Annotated[tw.u16, tw.OwnerOnly()] = 258
    check: Annotated[tw.u32, tw.Checksum(zlib.crc32)] = 0


class Vault(tw.Message):
    purse: Annotated[Purse, tw.OwnerOnly()] = tw.field(default_factory=lambda: Purse(0, 50))


RICH, POOR = Purse(1, 200, ["key"]), Purse(1)
CASES = {
    "message": (Purse, RICH, POOR),
    "union": (Purse | Rock, RICH, POOR),
    "optional": (Purse | None, RICH, POOR),
    "list": (list[Purse | Rock], [RICH, Rock(4)], [POOR, Rock(4)]),
    "fixed list": (Annotated[list[Purse], tw.Fixed(2)], [RICH] * 2, [POOR] * 2),
    "dict": (dict[str, Purse], {"a": RICH}, {"a": POOR}),
    "prefixed": (Annotated[Purse, tw.Prefix(tw.u8)], RICH, POOR),
    "via": (Annotated[int, tw.Via(Purse, lambda n: Purse(1, n), lambda p: p.gold)], 200, 3),
    "recursive": (Tree, Tree([Tree([Tree([], "c")], "b", Tree([]))]), Tree([Tree([Tree([])])])),
    "checksum": (tuple[Signed], (Signed(9),), (Signed(),)),
    "hidden inside a default": (Vault, Vault(RICH), Vault()),
}


def columns(layout):
    return [[(c.path, c.size, c.zero, c.bits, c.guards) for c in each] for _, each in layout.kinds]


@pytest.mark.parametrize(("kind", "value", "seen"), CASES.values(), ids=CASES)
def test_defaults_take_the_place_of_hidden_fields(kind, value, seen):
    schema = schema_for(kind)
    public = public_schema(schema, Compiled)
    assert Compiled(public).encode(value) == tw.encode(seen, kind)
    assert Compiled(schema).encode(value) == tw.encode(value, kind) != tw.encode(seen, kind)

    layout, public_layout = layout_of(schema), layout_of(public)
    assert columns(public_layout) == columns(layout)
    assert Compiled(public_layout.packed).encode(value) == Compiled(layout.packed).encode(seen)


def test_there_is_none_without_a_hidden_field_on_the_wire():
    class Later(tw.Message):
        gold: Annotated[tw.u8, tw.OwnerOnly(), tw.Since(2)] = 0

    assert public_schema(schema_for(Rock)) is None
    assert public_schema(schema_for(Later, version=1)) is None
    assert public_schema(schema_for(Later, version=2)) is not None


def test_default_is_made_once():
    class Ticket(tw.Message):
        number: Annotated[tw.u8, tw.OwnerOnly()] = tw.field(
            default_factory=itertools.count().__next__
        )

    public = Compiled(public_schema(schema_for(tuple[Ticket, Ticket])))
    assert [public.encode((Ticket(7), Ticket(8))) for _ in range(2)] == [b"\0\0"] * 2


def test_default_that_cannot_be_sent_is_refused_at_once():
    class Gun(tw.Message):
        ammo: Annotated[tw.u8, tw.OwnerOnly()] = -1

    with pytest.raises(tw.SchemaError, match=r"Gun\.ammo: the default .* -1"):
        public_schema(schema_for(list[Gun]), Compiled)


def test_sender_refuses_what_a_rule_would_refuse_on_arrival():
    kind = Annotated[Purse, Predicate(lambda purse: purse.gold >= purse.colour)]
    public = Compiled(public_schema(schema_for(kind)))
    assert public.decode(public.encode(RICH)) == POOR
    with pytest.raises(tw.EncodeError, match="would arrive as"):
        public.encode(Purse(9, 200))
