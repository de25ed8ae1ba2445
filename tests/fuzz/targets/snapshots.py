"""A receiver agrees with the plain one, gives only valid entities, and survives a refusal.

The worlds that it accepts then go through a sender, which must deliver them exactly.
"""

from functools import cache

import tightwire as tw
from tests.ext.snapshot import game
from tests.ext.snapshot.reference_receiver import ReferenceReceiver, Refused
from tests.fuzz.inputs import Input, attempt, case_for, one_in, piece, refused

LIMITS = {"max_entities": 40, "max_blob_bytes": 2000}
FIRST_SCHEMA, SCHEMAS = 512, 128
# Every word is a valid value of this type, so only the rules of the stream can refuse a packet.
WORDS, WORD_COLUMNS = tuple[tw.u8, tw.i32, bool], [[(256, 0), (2**32, 2**31), (2, 0)]]


@cache
def entity_for(number):
    """A type and its version."""
    if number >= SCHEMAS:
        return game.Entity if number % 2 else WORDS, None
    case = case_for(FIRST_SCHEMA + number)
    return case.module.ROOT, case.version


def worlds_for(number):
    if number < SCHEMAS:
        a, b, c = case_for(FIRST_SCHEMA + number).values(3)
        return [{1: a}, {1: b, 5: a}, {5: c}, {1: b, 5: c}]
    if number % 2:
        playing = game.Game(number, churn=0.5)
        return [playing.tick() for _ in range(6)]
    return [{id: (id, tick * 99**id, tick > 0) for id in range(tick % 3, 4)} for tick in range(5)]


def seeds():
    for number in range(SCHEMAS + 24):
        type, version = entity_for(number)
        sender = tw.SnapshotSender(type, version=version)
        receiver, data = (
            tw.SnapshotReceiver(type, version=version),
            bytes([number, number % 3 * 20]),
        )
        for tick, world in enumerate(worlds_for(number)):
            packet = sender.encode(world, max_bytes=40 if number % 5 == tick else 255)
            if tick % 3 != 1:
                receiver.decode(packet)
                sender.ack(receiver.ack)
            data += piece(packet)
        yield data


def check(data):
    source = Input(data)
    (type, version), budget = entity_for(source.number()), source.number()
    packets = [source.piece() for _ in range(12) if source]
    receiver, spared = (tw.SnapshotReceiver(type, version=version, **LIMITS) for _ in range(2))
    outcomes, worlds = [], []
    for packet in packets:
        outcomes.append(world := attempt(receiver.decode, packet))
        if isinstance(world, dict):
            assert len(world) <= LIMITS["max_entities"] and receiver.stale <= world.keys()
            assert repr(spared.decode(packet)) == repr(world)
            worlds.append(world)
        assert (receiver.ack, receiver.stale) == (spared.ack, spared.stale)
    if type in (WORDS, game.Entity) and one_in(8, data):
        compare_with_reference(type, packets, outcomes)
    send_on(worlds, type, version, budget)


def compare_with_reference(type, packets, outcomes):
    plain = ReferenceReceiver(WORD_COLUMNS if type is WORDS else game.COLUMNS, **LIMITS)
    for packet, world in zip(packets, outcomes, strict=True):
        if refused(world) and type is not WORDS:
            continue  # perhaps for a bad value, which the plain receiver knows nothing of
        try:
            view = plain.decode(packet)
        except Refused:
            assert refused(world)
            continue
        if not view:
            assert world == view
        elif type is WORDS:
            assert world == {id: (a, b - 2**31, c) for id, (_, (a, b, c)) in view.items()}
        else:
            meant = {id: (kind, without_absent(kind, row)) for id, (kind, row) in view.items()}
            assert game.rows(world) == meant or "nan" in repr(world)


def without_absent(kind, row):
    """The column of an absent optional may hold anything, and means nothing."""
    if kind == 0 and not row[4]:
        return (*row[:5], 0, *row[6:])
    return (*row[:2], b"") if kind == 2 and not row[1] else row


def arriving(entity, type, version):
    try:
        return tw.decode(tw.encode(entity, type, version=version), type, version=version)
    except tw.EncodeError as error:
        # Only `Rest` holds less than its columns do. A delta must then equal a full snapshot.
        assert "runs to the end" in str(error) or "would arrive as None" in str(error)
    full = tw.SnapshotSender(type, version=version).encode({0: entity})
    return tw.SnapshotReceiver(type, version=version).decode(full)[0]


def send_on(worlds, type, version, budget):
    sender = tw.SnapshotSender(type, version=version)
    receiver = tw.SnapshotReceiver(type, version=version)
    for tick, world in enumerate(worlds):
        exact = {id: repr(arriving(entity, type, version)) for id, entity in world.items()}
        try:
            packet = sender.encode(world, max_bytes=budget or None)
        except tw.EncodeError as error:
            assert "max_bytes" in str(error)
            continue
        assert not budget or len(packet) <= budget
        seen = receiver.decode(packet)
        assert seen.keys() <= world.keys() if budget else seen.keys() == world.keys()
        assert all(repr(seen[id]) == exact[id] for id in seen.keys() - receiver.stale)
        if not budget >> tick & 1:
            sender.ack(receiver.ack)
