from typing import Annotated

import pytest

import tightwire as tw


class Item(tw.Message):
    kind: tw.u8
    wear: Annotated[tw.u8, tw.Since(3)] = 100


class Pet(tw.Message, id=9, since=2):
    name: str


class Join(tw.Message, id=1):
    name: str
    tags: Annotated[list[str], tw.Since(2)] = []  # noqa: RUF012
    items: list[Item] = tw.field(default_factory=list)
    pet: Annotated[Pet, tw.Since(2)] | None = None


class Emote(tw.Message, id=2, since=3):
    kind: tw.u8


newest = tw.Protocol(Join, Emote)
FULL = Join("ada", ["x"], [Item(1, 50)], Pet("rex"))


@pytest.mark.parametrize(
    ("version", "hex", "arrives"),
    [
        (1, "036164610101", Join("ada", [], [Item(1)])),
        (2, "03616461010178010107e4caf000", Join("ada", ["x"], [Item(1)], Pet("rex"))),
        (3, "0361646101017801013207e4caf000", FULL),
        (None, "0361646101017801013207e4caf000", FULL),
    ],
)
def test_later_fields_are_left_off_and_arrive_as_defaults(version, hex, arrives):
    data = tw.encode(FULL, version=version)
    assert data.hex() == hex
    assert tw.decode(data, Join, version=version) == arrives
    packet = tw.Packet(version=version)
    packet.write(FULL)
    assert (bytes(packet), packet.read(Join)) == (data, arrives)
    assert newest.for_version(version).encode(FULL) == b"\x01" + data


def test_each_decoded_message_gets_its_own_mutable_default():
    data = tw.encode(FULL, version=1)
    tw.decode(data, Join, version=1).tags.append("shared?")
    assert tw.decode(data, Join, version=1).tags == []


def test_a_later_event_does_not_exist_in_an_earlier_version():
    old = tw.Protocol(Join, Emote, version=2)
    with pytest.raises(tw.EncodeError, match=r"Emote.* version 2"):
        old.encode(Emote(1))
    with pytest.raises(tw.DecodeError, match="no event has the id 2"):
        old.decode(newest.encode(Emote(1)))
    with pytest.raises(tw.SchemaError, match="Emote does not exist before version 3"):
        tw.encode(Emote(1), version=2)


def test_a_union_that_has_grown_keeps_its_old_bytes():
    assert tw.encode(FULL, Join | Emote | Pet, version=1) == tw.encode(FULL, version=1)


def test_since_needs_a_default():
    with pytest.raises(tw.SchemaError, match=r"Bad\.mana: a field with Since needs a default"):

        class Bad(tw.Message):
            mana: Annotated[int, tw.Since(2)]


def test_since_only_fits_a_field():
    with pytest.raises(tw.SchemaError, match="only fits a message's field"):
        tw.encode([], list[Annotated[int, tw.Since(2)]])


@pytest.mark.parametrize("version", [-1, 1.0, "1", True])
def test_a_version_is_a_whole_number(version):
    tw.encode(FULL, version=1)
    for call in (
        lambda: tw.encode(FULL, version=version),
        lambda: tw.encode(1, int, version=version),
        lambda: tw.Packet(version=version),
        lambda: newest.for_version(version),
    ):
        with pytest.raises(tw.SchemaError, match="version must be an integer"):
            call()


def test_one_dispatcher_serves_every_version():
    handlers, seen = tw.Dispatcher(newest), []
    handlers.on(Join)(seen.append)
    handlers.dispatch(newest.for_version(1).encode(FULL), version=1)
    handlers.dispatch(newest.encode(FULL))
    assert seen == [Join("ada", [], [Item(1)]), FULL]
