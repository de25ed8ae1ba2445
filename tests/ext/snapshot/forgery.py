"""Packets that no sender makes, with checks that hold.

The plain receiver reads from a coder that makes up each number it is asked for, and writes it down.
"""

from collections import deque
from contextlib import suppress
from copy import copy
from random import Random
from typing import Annotated
from zlib import crc32

import tightwire as tw
from tests.ext.snapshot.agreement import describe
from tests.helpers.random_values import damage
from tests.reference.snapshots import Refused, patch
from tests.reference.snapshots.coder import FRESH_TABLE, Coder, width
from tests.reference.snapshots.parcels import open_parcel
from tests.reference.snapshots.receiver import FIRST_DELTA, FIRST_ORDERED, FULL, KEYFRAME, digest_of

EDGES = (0, 1, 15, 16, 20, 21, 63, 64, 128, 254, 255, 256, 32752, 2**16, 2**31, 2**32 - 1, 2**32)
SEQUENCES = (0, 1, 1, 1, 2, 240, 16500, 2**32 - 3, 2**48 - 3)
CHANCES = {"off_beat": 0.3, "has_tick": 0.8, "flag": 0.004, "same_length": 0.2}


class Numbers(tw.Message, id=0):
    byte: tw.u8
    word: tw.i32
    flag: bool
    third: Annotated[int, tw.Range(-1, 1)]


class Heap(tw.Message, id=1):
    nested: list[tuple[tw.u8, list[bool]]]
    blob: Annotated[bytes, tw.Rest()]


# Every row is a valid value of this type, so only the rules of the stream can refuse a packet.
Anything = Numbers | Heap


def sealed_full(receiver, first, identity, body):
    start = bytes([first]) + identity.to_bytes(4, "little") + body
    return start + crc32(start, receiver.key).to_bytes(4, "little")


def sealed_delta(receiver, identity, named, body):
    start = bytes([FIRST_DELTA + named % 248]) + body
    check = (crc32(start, receiver.key ^ identity) ^ (named // 248 * 40503)) % 65536
    return start + check.to_bytes(2, "little")


def sealed_ordered_delta(receiver, body):
    state = receiver.state
    digest = digest_of(crc32(body, receiver.key ^ state.source.identity), state.newest.digest)
    return bytes([FIRST_DELTA + digest // 65536 % 248]) + body


def trial(receiver, coder):
    """A copy of the plain receiver that reads with this coder."""
    receiver = copy(receiver)
    receiver.state, receiver.start_coder = copy(receiver.state), coder
    return receiver


class Pen(Coder):
    """Writes what is in `script`, and when that is empty, what `forger` makes up."""

    def __init__(self, forger, script=()):
        self.forger, self.script = forger, deque(script)
        self.low, self.range, self.position, self.stats = 0, 2**32 - 1, 4, {}

    def written(self):
        body = self.low.to_bytes(self.position, "big")
        return body[: max(len(body.rstrip(b"\0")), len(body) - 8)]

    def end(self):
        # The number in the range that ends with the most zeros, since those need not be sent.
        unit = 2 ** (8 * ((width(self.range) - 1) // 8))
        self.low += -self.low % unit

    def narrow(self, start, size):
        self.low, self.range = self.low + start, size
        while self.range < 2**24:
            self.low, self.range, self.position = (
                self.low * 256,
                self.range * 256,
                self.position + 1,
            )

    def choose(self, sort, what):
        return self.script.popleft() if self.script else getattr(self.forger, sort)(self, what)

    def bit(self, *cell):
        self.code = self.choose("bit", cell) * (self.range - 1)
        return super().bit(*cell)

    def symbol(self, *table):
        s, (sums, _) = self.choose("symbol", table), self.stats.get(table, FRESH_TABLE)
        self.code = (sums[s] + s) * (self.range // 32768)
        return super().symbol(*table)

    def raw(self, count):
        value = self.choose("raw", count) % 2**count
        if count > 16:
            self.script.extendleft(reversed(divmod(value, 2 ** (count - 16))))
        self.code = value * (self.range // 2**count)
        return super().raw(count)

    def expect(self, count, value):
        self.script.append(value + bool(self.forger and self.forger.slips()))
        super().expect(count, value)

    def small(self, *tables):
        value = self.choose("token", tables[0][0])
        self.script.extendleft(reversed([*[15] * (value // 15), value % 15][:3]))
        return super().small(*tables)

    def number(self, *tables, first=0):
        value = self.choose("number", tables)
        self.script.extendleft([value, width(value)] if value else [0])
        return super().number(*tables, first=first)


def written_by(pen, receiver, seal):
    """Has a copy of the receiver read from the pen. Returns whether it did not refuse."""
    with suppress(Refused):
        trial(receiver, lambda body: pen).apply(seal(b""))
        return True
    return False


class Forger:
    """Makes packets for a plain receiver as it stands. Most are ones that it does not refuse."""

    def __init__(self, receiver, rng):
        self.receiver, self.rng = receiver, rng
        self.parcel = None  # its sequence and its bytes
        self.ending = rng.choice([0.05, 0.3, 0.3])  # how soon a patch ends
        self.restarting = rng.choice([0.03, 0.1, 0.6])
        self.spread = rng.choice([3, 3, 200])  # of ids

    def packet(self):
        for _ in range(self.rng.choice([1, 30, 30, 30])):
            pen, seal = self.start()
            if written_by(pen, self.receiver, seal):
                break
        body, rng = pen.written(), self.rng
        if rng.random() < 0.05:
            at = rng.choice([0, rng.randint(0, len(body))])
            body = rng.choice([damage(body, rng), body[:at] + b"\xff" * 9, body + bytes(9)])
        packet = seal(body)
        if rng.random() < 0.03:
            return rng.choice([damage(packet, rng), packet[: rng.randrange(3)], packet[1:]])
        return packet

    def start(self):
        """A pen whose script has the start of a body, and the function that makes that a packet."""
        receiver, state, rng = self.receiver, self.receiver.state, self.rng
        self.partial, self.keyframe = rng.random() < 0.6, False
        # Only an insertion suits an empty list, so lists would seldom fill if edits were mixed.
        self.edits = rng.choice([[2], [0, 0, 1, 2, 2, 2, 3, 4]])
        if not state.newest or state.broken or rng.random() < self.restarting:
            return self.start_full()
        if receiver.ordered:
            self.sequence = state.newest.sequence + 1
            return Pen(self, [self.partial]), lambda body: sealed_ordered_delta(receiver, body)

        sender = state.replaced if state.replaced and rng.random() < 0.05 else state.source
        named = rng.choice([*state.held, state.floor or state.newest.sequence])
        if sender is state.replaced or rng.random() < 0.05:
            named = max(sender.newest - rng.choice([0, 1, 2, 63, 64, 65, 16448, 16449]), 0)
        step = rng.choice([0, 1, 1, 1, 1, 1, 1, 1, 2, 5, 30, 63])
        age = 65 if self.slips() else min(max(state.newest.sequence + step - named, 1), 64)
        self.sequence, script = named + age, [*divmod(age - 1, 8)]
        against = state.held.get(named, state.baseline)
        if against and against.partial:
            earlier = sorted({*state.held, state.floor, named - rng.randrange(999)}, reverse=True)
            last = named
            for n in (n for n in earlier if named - 70 < n < named and rng.random() < 0.5):
                script, last = [*script, last - n], n
            script.append(0)
        pen = Pen(self, [*script, self.partial])
        return pen, lambda body: sealed_delta(receiver, sender.identity, named, body)

    def start_full(self):
        receiver, state, rng = self.receiver, self.receiver.state, self.rng
        first = rng.choice([FIRST_ORDERED, *[KEYFRAME] * 3]) if receiver.ordered else FULL
        identity, self.sequence = rng.choice([0, 1, 2**32 - 1]), rng.choice(SEQUENCES)
        if state.source and rng.random() < 0.7:
            identity = rng.choice([identity, state.source.identity])
            self.sequence = state.newest.sequence + rng.choice([0, 1, 1, 2, 64, 16448])
        self.keyframe = first == KEYFRAME
        self.partial = self.slips() if self.keyframe else self.partial
        pen = Pen(self, [width(self.sequence), self.sequence, self.partial])
        return pen, lambda body: sealed_full(receiver, first, identity, body)

    def slips(self):
        return self.rng.random() < 0.02

    def bit(self, pen, cell):
        if cell == ("flag",) and cell not in pen.stats and self.rng.random() < 0.4:
            *parcel, data = self.some_parcel()
            length = self.rng.randrange(len(data) + 1)
            pen.script += [*parcel, length, *data[:length]]
            return 1
        return self.rng.random() < CHANCES.get(cell[-1], 0.5)

    def symbol(self, pen, table):
        rng = self.rng
        if "slot" in table or self.slips():
            return rng.randrange(16)
        if "later" in table:
            return rng.choice(self.edits)
        if rng.random() < self.ending:
            return patch.END
        actions = [patch.SPAWN] * 4 + [patch.REMOVE_IDS, patch.HIDE_ID]
        if self.receiver.state.base:
            actions += [patch.CHANGE] * 3 + [patch.REMOVE, patch.HIDE, patch.REPLACE]
        if self.partial:
            actions += [patch.TOGGLE, patch.OUST, patch.REWIND, patch.REWIND, patch.PIECE]
        action = rng.choice(actions)
        if action == patch.PIECE:
            *parcel, data = self.some_parcel()
            start = rng.choice([0, 0, rng.randrange(len(data) + 1)])
            stop = rng.choice([len(data), rng.randint(start, len(data))]) + self.slips()
            pen.script += [*parcel, start, stop - start, *data[start:stop]]
        elif action == patch.REWIND and rng.random() < 0.1:
            pen.script += [patch.REWIND] * rng.choice([14, 15])
        return action

    def some_parcel(self):
        """Its `since`, its `size` and its bytes."""
        rng, state = self.rng, self.receiver.state
        if not self.parcel or self.parcel[0] > self.sequence or rng.random() < 0.2:
            id = rng.choice([*state.base, *state.view, rng.randrange(9)])
            pen = Pen(self, [id, rng.random() < (0.5 if id in state.base else 0.05)])
            with suppress(Refused):
                open_parcel(self.receiver.schema, pen, self.sequence, state.base)
            self.parcel = self.sequence, pen.written() + bytes(rng.choice([0] * 9 + [9]))
        sequence, data = self.parcel
        return min(self.sequence - sequence, 2**32), len(data), data

    def raw(self, pen, count):
        # Only a keyframe's trends and its count of examples have 7 or 8 bits and may be too high.
        modest = self.rng.random() < (0.97 if self.keyframe and count in (7, 8) else 0.1)
        return self.rng.getrandbits(self.rng.randint(0, min(count, 6)) if modest else count)

    def token(self, pen, column):
        return self.rng.randint(0, width(column.size // 2) + 1 + self.slips())

    def number(self, pen, tables):
        rng = self.rng
        if rng.random() < (0.005 if self.keyframe else 0.03):
            return rng.choice(EDGES)
        match tables[0]:
            case "kind":
                return rng.randrange(len(self.receiver.schema.kinds))
            case "source" | "lived" | "rank":
                return rng.choice([0, 0, 0, 0, 0, 0, 1, 1, 2, 3])
            case "merged":
                return rng.randrange(21 + 9 * self.slips())
            case "gap":
                return rng.randrange(self.spread)
        return rng.choice([0, 0, 0, 1, 1, 2, 3, 7])


def forged_stream(type, seed, length=40, version=None, **settings):
    """Packets for one receiver with these settings."""
    receiver = describe(type, version).plain_receiver(**settings)
    forger, packets = Forger(receiver, Random(seed)), []
    for _ in range(length):
        packets.append(forger.packet())
        with suppress(Refused):
            receiver.apply(packets[-1])
    return packets
