"""One state of one entity in format 1, read as changes to an earlier one."""

from collections.abc import Callable
from typing import Any, TypeAlias

from tightwire._migrate.range_coder import RangeDecoder, cells, damaged, tables
from tightwire._wire.columns import Column

# An int for each number column, and bytes for each blob.
Row: TypeAlias = tuple[Any, ...]


def blank_row(columns: list[Column]) -> Row:
    return tuple(column.zero if column.size else b"" for column in columns)


class ColumnModel:
    """A column's statistics. A *situation* of 0 to 3 grades its last change; 4 and 5 are spawns."""

    def __init__(self, column: Column) -> None:
        self.size, self.zero = column.size, column.zero if column.size else b""
        self.changed = [cells(8) for _ in range(6)]
        self.token, self.later, (self.slot,) = tables(6), tables(2), tables(1)
        self.sign, self.same_byte, (self.same_length,) = cells(3), cells(2), cells(1)
        self.recent = [column.zero] * 16
        # Above zero while going on at the same speed has predicted better than standing still.
        self.trend = 0

    def read_word(
        self, coder: RangeDecoder, situation: int, old: int, change: int, scale: int
    ) -> int:
        size = self.size
        onward = (old + (change * scale + 128) // 256) % size
        width = coder.small([self.token[situation], *self.later]) - 1
        if width < 0:
            word = self.recent[coder.symbol(self.slot)]
        elif width > (size // 2).bit_length():
            raise damaged()
        else:
            negative = width and coder.bit(self.sign[(change > 0) + 2 * (change < 0)])
            residual = -coder.digits(width) if negative else coder.digits(width)
            word = ((onward if self.trend > 0 else old) + residual) % size
            if width >= 5:
                self.recent[word * 0x9E3779B1 % 2**32 >> 28] = word
        from_old, from_onward = (min((word - x) % size, (x - word) % size) for x in (old, onward))
        vote = (from_old > from_onward) - (from_old < from_onward)
        self.trend = max(-32, min(32, self.trend + vote))
        return word

    def read_blob(self, coder: RangeDecoder, old: bytes, claim: Callable[[int], None]) -> bytes:
        length = len(old) if coder.bit(self.same_length) else coder.number(self.token[:3])
        claim(length)
        blob, same = bytearray(), 1
        for at in range(length):
            same = coder.bit(self.same_byte[same]) if at < len(old) else 0
            blob.append(old[at] if same else coder.raw(8))
        return bytes(blob)


def read_row(
    coder: RangeDecoder,
    models: list[ColumnModel],
    base: Row,
    before: Row,
    calm: int,
    scale: int,
    claim: Callable[[int], None],
) -> Row:
    """`before` is the row that `base` changed from, and `scale` 256ths of that change are expected.

    `calm` is the situation of a column that did not change then. `claim` gets each blob's length
    before the blob is read, and may refuse it.
    """
    row, run = [], 3
    for model, old, older in zip(models, base, before, strict=True):
        size = model.size
        change = (old - older + size // 2) % size - size // 2 if size else 0
        situation = 1 + (abs(change) >= 16) + (abs(change) >= 512) if change else calm
        changed = coder.bit(model.changed[situation][run * 2 + (old == model.zero)])
        run = (run * 2 + changed) % 4
        if not changed:
            claim(0 if size else len(old))
            row.append(old)
        elif not size:
            row.append(model.read_blob(coder, old, claim))
        elif size == 2:
            row.append(1 - old)
        else:
            row.append(model.read_word(coder, situation, old, change, scale))
    return tuple(row)


def blob_bytes(row: Row) -> int:
    return sum(len(value) for value in row if isinstance(value, bytes))


def packed(kind: int, kind_bits: int, columns: list[Column], row: Row) -> bytes:
    """The row in the packed form that `_wire/columns.py` describes."""
    out, pending, filled, absent = bytearray(), kind, kind_bits, 0
    for column, value in zip(columns, row, strict=True):
        if absent:
            absent -= 1
        elif column.size:
            pending |= value << filled
            filled += column.bits
            absent = 0 if value else column.guards
        else:
            out += pending.to_bytes((filled + 7) // 8, "little")
            out += len(value).to_bytes(4, "little") + value
            pending = filled = 0
    return bytes(out + pending.to_bytes((filled + 7) // 8, "little"))
