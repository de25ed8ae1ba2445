"""docs/wire-format-snapshots.md in plain Python. It shares no code with the package.

A kind is a list of columns: `(size, zero)`, or None for a blob. A row is a tuple of ints and bytes.
"""

import pickle
from collections import namedtuple
from types import SimpleNamespace

RATES = [43691, 26214, 18725, 14564, 11916, 10082, 8192, 6899]
RATES += [5958, 5041, 4369, 3641, 3121, 2621, 2185, 1638]

Entry = namedtuple("Entry", "id kind row before history")


class Refused(Exception):
    pass


def refuse_if(condition):
    if condition:
        raise Refused


def cells(count):
    return [[2048, 0] for _ in range(count)]


def tables(count):
    return [[[2047 * (s + 1) for s in range(16)], 0] for _ in range(count)]


def fresh_stats(kinds):
    def of_column(column):
        return SimpleNamespace(
            changed=[cells(8) for _ in range(6)],
            token=tables(6),
            later=tables(2),
            slot=tables(1)[0],
            sign=cells(3),
            same_length=cells(1)[0],
            same_byte=cells(2),
            recent=[column and column[1]] * 16,
            trend=0,
        )

    return SimpleNamespace(
        age=tables(2),
        outcome=[cells(3) for _ in range(64)],
        more=cells(2),
        waits=cells(2),
        gap=tables(3),
        kind=tables(3),
        source=[tables(3), tables(3)],
        columns=[[of_column(column) for column in kind] for kind in kinds],
    )


class Coder:
    def __init__(self, body):
        self.unread = iter(body)
        self.range = 2**32 - 1
        self.code = int.from_bytes(bytes(next(self.unread, 0) for _ in range(4)), "big")
        refuse_if(self.code == self.range)

    def widen(self):
        while self.range < 2**24:
            self.range *= 256
            self.code = self.code * 256 + next(self.unread, 0)

    def bit(self, cell):
        chance, uses = cell
        bound = self.range // 4096 * chance
        if self.code < bound:
            result, target, self.range = 0, 4095, bound
        else:
            result, target = 1, 1
            self.range -= bound
            self.code -= bound
        cell[:] = chance + ((target - chance) * RATES[uses] + 32768) // 65536, min(uses + 1, 15)
        self.widen()
        return result

    def symbol(self, table):
        sums, uses = table
        unit = self.range // 32768
        point = self.code // unit
        refuse_if(point >= 32768)
        result = next(s for s in range(16) if point < sums[s] + s + 1)
        start = sums[result - 1] + result if result else 0
        self.code -= start * unit
        self.range = (sums[result] + result + 1 - start) * unit
        for s in range(16):
            sums[s] += ((0 if s < result else 32752) - sums[s]) * (RATES[uses] // 2) // 65536
        table[1] = min(uses + 1, 15)
        self.widen()
        return result

    def raw(self, count):
        self.range //= 2**count
        result, self.code = divmod(self.code, self.range)
        refuse_if(result >= 2**count)
        self.widen()
        return result

    def digits(self, width):
        if width == 0:
            return 0
        if width <= 17:
            return 2 ** (width - 1) + self.raw(width - 1)
        top = 65536 + self.raw(16)
        return top * 2 ** (width - 17) + self.raw(width - 17)

    def small(self, first, second, third):
        total = self.symbol(first)
        if total == 15:
            total += self.symbol(second)
        if total == 30:
            total += self.symbol(third)
        return total

    def number(self, three_tables):
        width = self.small(*three_tables)
        refuse_if(width > 32)
        return self.digits(width)


class FrameReader:
    def __init__(self, receiver, body, baseline):
        self.kinds = receiver.kinds
        self.max_entities = receiver.max_entities
        self.blob_room = receiver.max_blob_bytes
        self.coder = Coder(body)
        self.stats = pickle.loads(baseline.stats) if baseline else fresh_stats(self.kinds)
        self.ghosts = list(baseline.ghosts) if baseline else []
        self.entries = []

    def append(self, *entry):
        self.entries.append(Entry(*entry))
        self.blob_room -= blob_bytes(self.entries[-1].row)
        refuse_if(len(self.entries) > self.max_entities or self.blob_room < 0)

    def read_age(self):
        high, low = (self.coder.symbol(table) for table in self.stats.age)
        refuse_if(high > 7 or low > 7)
        return high * 8 + low + 1

    def read_survivors(self, baseline, age):
        scale = age * 256 // baseline.age
        outcome = 0
        for old in baseline.entries:
            three_cells = self.stats.outcome[old.history * 4 + outcome]
            outcome = 0
            while outcome < 3 and self.coder.bit(three_cells[outcome]):
                outcome += 1
            if outcome == 3:
                self.ghosts = [*(ghost for ghost in self.ghosts if ghost.id != old.id), old][-128:]
                continue
            row = old.row
            if outcome == 1:
                row = self.read_row(old.kind, old.row, old.before, 0, scale)
            before = old.before if outcome == 2 else old.row
            self.append(old.id, old.kind, row, before, (old.history * 4 + outcome) % 16)

    def read_spawns(self):
        coder, stats, entries = self.coder, self.stats, self.entries
        survivors = len(entries)
        rank = passed = waits = 0
        while coder.bit(stats.more[len(entries) > survivors]):
            rank += coder.number(stats.gap)
            while passed < survivors and entries[passed].id <= rank + passed:
                passed += 1
            id = rank + passed
            rank += 1
            kind = coder.number(stats.kind)
            refuse_if(id >= 2**32 or kind >= len(self.kinds))
            base = tuple(column[1] if column else b"" for column in self.kinds[kind])
            waits = coder.bit(stats.waits[waits])
            if waits:
                self.append(id, kind, base, base, 2)
                continue
            own = [ghost for ghost in self.ghosts if (ghost.id, ghost.kind) == (id, kind)]
            source = coder.number(stats.source[len(own)])
            if source:
                other = own if source == 1 else (self.ghosts + entries)[::-1][source - 2 :]
                refuse_if(not other or other[0].kind != kind)
                base = other[0].row
            row = self.read_row(kind, base, base, 5 if source == 1 else 4, 0)
            self.append(id, kind, row, row, 3)
        entries.sort()
        refuse_if(next(coder.unread, None) is not None)

    def read_row(self, kind, base, before, calm, scale):
        row, run = [], 3
        for i, (column, own) in enumerate(
            zip(self.kinds[kind], self.stats.columns[kind], strict=True)
        ):
            old, situation, change = base[i], calm, 0
            if column is None:
                at_zero = len(old) == 0
            else:
                size, zero = column
                at_zero = old == zero
                change = (old - before[i]) % size
                if 2 * change >= size:
                    change -= size
                if change:
                    situation = 1 + (abs(change) >= 16) + (abs(change) >= 512)
            changed = self.coder.bit(own.changed[situation][run * 2 + at_zero])
            run = (run * 2 + changed) % 4
            if not changed:
                row.append(old)
            elif column is None:
                row.append(self.read_blob(own, old, self.blob_room - blob_bytes(row)))
            elif size == 2:
                row.append(1 - old)
            else:
                row.append(self.read_word(own, size, situation, old, change, scale))
        return tuple(row)

    def read_word(self, own, size, situation, old, change, scale):
        coder = self.coder
        onward = (old + (change * scale + 128) // 256) % size
        token = coder.small(own.token[situation], *own.later)
        if token == 0:
            word = own.recent[coder.symbol(own.slot)]
        else:
            width, residual = token - 1, 0
            refuse_if(width > (size // 2).bit_length())
            if width:
                negative = coder.bit(own.sign[0 if change == 0 else 1 if change > 0 else 2])
                residual = -coder.digits(width) if negative else coder.digits(width)
            word = ((onward if own.trend > 0 else old) + residual) % size
            if width >= 5:
                own.recent[word * 0x9E3779B1 % 2**32 >> 28] = word
        from_old = min((word - old) % size, (old - word) % size)
        from_onward = min((word - onward) % size, (onward - word) % size)
        if from_old > from_onward:
            own.trend = min(own.trend + 1, 32)
        if from_old < from_onward:
            own.trend = max(own.trend - 1, -32)
        return word

    def read_blob(self, own, old, room):
        coder = self.coder
        length = len(old) if coder.bit(own.same_length) else coder.number(own.token[:3])
        refuse_if(length > room)
        blob, same = bytearray(), 1
        for i in range(length):
            same = coder.bit(own.same_byte[same]) if i < len(old) else 0
            blob.append(old[i] if same else coder.raw(8))
        return bytes(blob)


def blob_bytes(row):
    return sum(len(value) for value in row if isinstance(value, bytes))


class ReferenceReceiver:
    def __init__(self, kinds, max_entities=16384, max_blob_bytes=1 << 18):
        self.kinds = kinds
        self.max_entities = max_entities
        self.max_blob_bytes = max_blob_bytes
        self.frames = {}
        self.newest = None
        self.view = {}
        self.stale = set()

    @property
    def ack(self):
        return None if self.newest is None else self.newest % 65536

    def decode(self, packet, check=lambda view: None):
        """`{id: (kind, row)}`, or None. `check` stands for turning the rows into values."""
        refuse_if(len(packet) < 2)
        if packet[0] & 1:
            refuse_if(len(packet) < 5 or packet[0] != 1)
            sequence, age, oldest = int.from_bytes(packet[1:5], "little"), 1, 63
            if self.frames and not 1 <= (sequence - self.newest) % 2**32 < 2**31:
                return None
            reader = FrameReader(self, packet[5:], None)
        else:
            refuse_if(not self.frames)
            behind = (self.newest - int.from_bytes(packet[:2], "little") // 2) % 32768
            refuse_if(behind > 16448)
            baseline = self.frames.get((self.newest - behind) % 2**32)
            if baseline is None:
                return None
            reader = FrameReader(self, packet[2:], baseline)
            age = reader.read_age()
            if age <= behind:
                return None
            sequence, oldest = (self.newest - behind + age) % 2**32, min(age, 63)
            reader.read_survivors(baseline, age)
        reader.read_spawns()

        view, stale = {}, set()
        for entry in reader.entries:
            if entry.history % 4 != 2:
                view[entry.id] = (entry.kind, entry.row)
            elif entry.id in self.view and self.view[entry.id][0] == entry.kind:
                view[entry.id] = self.view[entry.id]
                stale.add(entry.id)
        refuse_if(sum(blob_bytes(row) for _, row in view.values()) > self.max_blob_bytes)
        check(view)

        self.view, self.stale, self.newest = view, stale, sequence
        self.frames = {s: f for s, f in self.frames.items() if (sequence - s) % 2**32 <= oldest}
        self.frames[sequence] = SimpleNamespace(
            age=age, entries=reader.entries, ghosts=reader.ghosts, stats=pickle.dumps(reader.stats)
        )
        return view
