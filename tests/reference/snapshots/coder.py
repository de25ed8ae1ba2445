"""The range coder.

Statistics are one dict, from a name such as `("action", 3)` to a cell or a table. What it lacks is
fresh, and its values are tuples, so a shallow copy is a whole one.
"""

from tests.reference.bits import require

RATES = (43691, 26214, 18725, 14564, 11916, 10082, 8192, 6899)
RATES += (5958, 5041, 4369, 3641, 3121, 2621, 2185, 1638)
FRESH_CELL = 2048, 0
FRESH_TABLE = tuple(2047 * (s + 1) for s in range(16)), 0


def width(n):
    return n.bit_length()


class Coder:
    def __init__(self, body):
        self.body, self.position, self.stats = body, 0, {}
        self.range, self.code = 2**32 - 1, 0
        for _ in range(4):
            self.code = self.code * 256 + self.next_byte()
        require(self.code != self.range, "a code outside the range")

    def next_byte(self):
        self.position += 1
        require(self.position <= len(self.body) + 8, "the body ends too soon")
        return self.body[self.position - 1] if self.position <= len(self.body) else 0

    def end(self):
        require(self.position >= len(self.body), "bytes left over")

    def narrow(self, start, size):
        """Keeps a part of the range, and then does the page's `widen`."""
        self.code -= start
        self.range = size
        while self.range < 2**24:
            self.range *= 256
            self.code = self.code * 256 + self.next_byte()

    def bit(self, *cell):
        chance, uses = self.stats.get(cell, FRESH_CELL)
        bound = self.range // 4096 * chance
        result = int(self.code >= bound)
        if result:
            self.narrow(bound, self.range - bound)
            chance -= ((chance - 1) * RATES[uses] + 57344) // 65536
        else:
            self.narrow(0, bound)
            chance += ((4095 - chance) * RATES[uses] + 57344) // 65536
        self.stats[cell] = chance, min(uses + 1, 15)
        return result

    def symbol(self, *table):
        sums, uses = self.stats.get(table, FRESH_TABLE)
        unit = self.range // 32768
        point = self.code // unit
        require(point < 32768, "no such symbol")
        result = start = 0
        while point >= (stop := sums[result] + result + 1):
            result, start = result + 1, stop
        self.narrow(start * unit, (stop - start) * unit)
        rate = RATES[uses] // 2
        below = [sum + (0 - sum) * rate // 65536 for sum in sums[:result]]
        above = [sum + (32752 - sum) * rate // 65536 for sum in sums[result:]]
        self.stats[table] = (*below, *above), min(uses + 1, 15)
        return result

    def raw(self, count):
        if count > 16:
            return self.raw(16) * 2 ** (count - 16) + self.raw(count - 16)
        unit = self.range // 2**count
        result = self.code // unit
        require(result < 2**count, "raw bits outside the range")
        self.narrow(result * unit, unit)
        return result

    def expect(self, count, value):
        require(self.raw(count) == value, "made against another base")

    def digits(self, w):
        return 0 if w == 0 else 2 ** (w - 1) + self.raw(w - 1)

    def small(self, first, second, third):
        sum = self.symbol(*first)
        if sum == 15:
            sum += self.symbol(*second)
        if sum == 30:
            sum += self.symbol(*third)
        return sum

    def number(self, *tables, first=0):
        w = self.small((*tables, first), (*tables, first + 1), (*tables, first + 2))
        require(w <= 32, "a number over 32 bits")
        return self.digits(w)
