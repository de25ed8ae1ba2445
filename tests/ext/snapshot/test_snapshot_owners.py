"""What is `OwnerOnly` reaches the entity's owner, and leaves no trace in anyone else's bytes."""

import random
import zlib
from typing import Annotated

import numpy as np
import pytest

import tightwire as tw
from tests.ext.snapshot.game import Connection, Coord


class Card(tw.Message):
    face_up: bool
    value: Annotated[tw.u8, tw.OwnerOnly()] = 0


class Hero(tw.Message, id=1):
    x: Coord
    gold: Annotated[int, tw.OwnerOnly()] = -1
    diary: Annotated[bytes | None, tw.OwnerOnly()] = None
    hand: list[Card] = []  # noqa: RUF012
    plan: Annotated[str, tw.OwnerOnly(), tw.Since(2)] = "none"


class Chest(tw.Message, id=2):
    open: tw.u8
    loot: Annotated[tw.u16, tw.OwnerOnly()] = 0
    check: Annotated[tw.u32, tw.Checksum(zlib.crc32)] = 0


def world_of(seen, secret):
    """All that everyone sees comes from `seen`. The secrets change at their own times."""

    def hidden(make):
        return make() if secret.random() < 0.5 else None

    world = {}
    for id in sorted(seen.sample(range(12), 9)):
        hand = [Card(seen.random() < 0.5, secret.randrange(3)) for _ in range(seen.randrange(4))]
        diary = hidden(lambda: secret.randbytes(secret.randrange(900)))
        hero = Hero(seen.randrange(3), secret.randrange(2), diary, hand, str(secret.random()))
        world[id] = hero if id % 4 else Chest(seen.randrange(9) // 8, secret.randrange(2))
    return world


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("max_bytes", [None, 40])
@pytest.mark.parametrize("options", [{}, {"ordered": True}, {"version": 1}])
def test_client_that_owns_nothing_gets_the_same_bytes_whatever_the_secrets(
    shared, max_bytes, options
):
    def packets(secrets):
        seen, secret = random.Random(0), random.Random(secrets)
        connection = Connection(Hero | Chest, lag=3, max_blob_bytes=99, **options)
        source, owner = tw.SnapshotWorld(Hero | Chest), Connection(Hero | Chest, **options)
        for _ in range(150):
            world = world_of(seen, secret)
            source.capture(world)
            owner.send(source, owned=world)
            connection.send(source if shared else world, owned=(), max_bytes=max_bytes)
            yield connection.packet

    assert list(packets(1)) == list(packets(2))


def test_owner_sees_the_value_until_it_loses_the_entity():
    hero, connection = Hero(1, 500, b"dear", [Card(True, 9)], "win"), Connection(Hero)
    public = Hero(1, hand=[Card(True)])
    assert connection.send({1: hero, 2: hero}, owned={1, 77}) == {1: hero, 2: public}
    changes = connection.receiver.apply(connection.sender.encode({1: hero, 2: hero}, owned=[2]))
    assert connection.receiver.world == {1: public, 2: hero}
    assert changes.changed[1] == changes.changed[2] == {"gold", "diary", "hand", "plan"}
    assert connection.send({1: hero, 2: hero}) == {1: public, 2: public}


def test_secrets_of_an_array_are_kept_too():
    shared, cards = (
        tw.SnapshotWorld(Card),
        np.array([(1, 5), (0, 6)], [("face_up", "?"), ("value", "u1")]),
    )
    shared.capture(cards, ids=[3, 4])
    assert Connection(Card).send(shared, owned=[4]) == {3: Card(True), 4: Card(False, 6)}


def test_sender_that_was_given_owned_makes_no_keyframe():
    sender = tw.SnapshotSender(Hero, ordered=True)
    sender.encode({1: Hero(1, 500)})
    assert tw.SnapshotReceiver(Hero, ordered=True).decode(sender.keyframe()) == {1: Hero(1)}
    sender.encode({1: Hero(1, 500)}, owned=[1])
    sender.encode({})
    with pytest.raises(tw.EncodeError, match="owned"):
        sender.keyframe()


def test_large_secret_stops_on_its_way_when_the_entity_is_lost():
    rng, connection = random.Random(0), Connection(tuple[bytes, Card])
    world = {1: (rng.randbytes(3000), Card(True, 9))}
    connection.send(world, owned=[1], max_bytes=300)
    seen = [connection.send(world, max_bytes=300) for _ in range(20)]
    assert {each[1][1].value for each in seen if each} == {0}


@pytest.mark.parametrize("mask", [[True], {1: False}])
def test_mask_is_not_taken_for_owned_ids(mask):
    with pytest.raises(tw.EncodeError, match=r"owned: .*True"):
        tw.SnapshotSender(Hero).encode({1: Hero(1)}, owned=mask)
