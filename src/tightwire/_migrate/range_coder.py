"""Format 1's range decoder, and the two sorts of statistics that it adapts."""

from collections.abc import Sequence
from typing import TypeAlias

from tightwire._declare.errors import DecodeError

# For a bit: the chance of a 0 in 4096, then its uses.
Cell: TypeAlias = list[int]
# For a symbol in 0..15: sixteen running sums, then its uses.
Table: TypeAlias = list[int]

# How far one more use moves a statistic, in 65536ths.
_RATES = [43691, 26214, 18725, 14564, 11916, 10082, 8192, 6899]
_RATES += [5958, 5041, 4369, 3641, 3121, 2621, 2185, 1638]


def cells(count: int) -> list[Cell]:
    return [[2048, 0] for _ in range(count)]


def tables(count: int) -> list[Table]:
    return [[*range(2047, 32768, 2047), 0] for _ in range(count)]


def damaged() -> DecodeError:
    return DecodeError("it is damaged, or was made for another entity type or version")


class RangeDecoder:
    """Reads zeros past the end of the body, since a sender leaves them off."""

    def __init__(self, body: bytes) -> None:
        self._unread = iter(body[4:])
        self._range = 2**32 - 1
        self._code = int.from_bytes(body[:4].ljust(4, b"\0"), "big")
        if self._code == self._range:
            raise damaged()

    def require_end(self) -> None:
        if next(self._unread, None) is not None:
            raise damaged()

    def bit(self, cell: Cell) -> int:
        chance, uses = cell
        bound = self._range // 4096 * chance
        if self._code < bound:
            result, target, self._range = 0, 4095, bound
        else:
            result, target = 1, 1
            self._range -= bound
            self._code -= bound
        cell[:] = chance + ((target - chance) * _RATES[uses] + 32768) // 65536, min(uses + 1, 15)
        self._widen()
        return result

    def symbol(self, table: Table) -> int:
        unit = self._range // 32768
        point = self._code // unit
        if point >= 32768:
            raise damaged()
        result = next(s for s in range(16) if point < table[s] + s + 1)
        start = table[result - 1] + result if result else 0
        self._code -= start * unit
        self._range = (table[result] + result + 1 - start) * unit
        rate = _RATES[table[16]] // 2
        for s in range(16):
            table[s] += ((0 if s < result else 32752) - table[s]) * rate // 65536
        table[16] = min(table[16] + 1, 15)
        self._widen()
        return result

    def raw(self, bits: int) -> int:
        """Up to 16 bits, with all values equally likely."""
        self._range >>= bits
        result, self._code = divmod(self._code, self._range)
        if result >> bits:
            raise damaged()
        self._widen()
        return result

    def digits(self, width: int) -> int:
        """A number whose highest one is known to be its bit `width - 1`."""
        if width <= 17:
            return width and (1 << width - 1) + self.raw(width - 1)
        return (65536 + self.raw(16) << width - 17) + self.raw(width - 17)

    def small(self, three: Sequence[Table]) -> int:
        """0 to 45. A symbol of 15 moves on to the next table."""
        total = 0
        for table in three:
            total += (symbol := self.symbol(table))
            if symbol < 15:
                break
        return total

    def number(self, three: Sequence[Table]) -> int:
        if (width := self.small(three)) > 32:
            raise damaged()
        return self.digits(width)

    def _widen(self) -> None:
        while self._range < 2**24:
            self._range *= 256
            self._code = self._code * 256 + next(self._unread, 0)
