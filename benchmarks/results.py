"""What a suite reports."""

import operator
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

# Seconds for one value, in each round. A race run in another language reports only its best.
Times = Sequence[float]


class RoundTripError(Exception):
    pass


@dataclass(frozen=True)
class Score:
    """A contender's times and mean bytes. `decode` drops each result, and `kept` holds them."""

    name: str
    encode: Times
    decode: Times
    size: float
    kept: Times = ()

    @property
    def times(self) -> dict[str, Times]:
        """What was measured, under its heading."""
        if not self.kept:
            return {"Encode": self.encode, "Decode": self.decode}
        return {"Encode": self.encode, "Decode, kept": self.kept, "Decode, dropped": self.decode}

    def speeds(self, peer: "Score") -> list[float]:
        """The peer's best round over this one's, for each of `times`."""
        return [min(peer.times[title]) / min(times) for title, times in self.times.items()]

    def median_speeds(self, peer: "Score") -> list[float]:
        """The median of the ratios within each round, for each of `times`."""
        return [
            statistics.median(map(operator.truediv, peer.times[title], times))
            for title, times in self.times.items()
        ]


@dataclass(frozen=True)
class Comparison:
    """One workload. The first score is ours, and the second is the peer of the ratios."""

    name: str
    scores: Sequence[Score]


@dataclass(frozen=True)
class Table:
    """Figures of any other kind, ready to print."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def duration(seconds: float) -> str:
    for unit, scale in ("s", 1), ("ms", 1e3), ("µs", 1e6):
        if seconds * scale >= 1:
            return f"{figure(seconds * scale)} {unit}"
    return f"{figure(seconds * 1e9)} ns"


def figure(number: float) -> str:
    """About three digits, and never an exponent."""
    if number < 0.1:
        return f"{number:.4f}".rstrip("0").rstrip(".")
    return f"{number:,.{2 if number < 10 else 1 if number < 100 else 0}f}"
