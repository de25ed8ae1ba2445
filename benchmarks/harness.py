"""Proves that contenders carry the same data, then times them in turns.

What is timed is source text, as with `timeit`. A wrapper function would cost as much as some of
the calls measured, and would pull every ratio towards 1.
"""

import enum
import gc
import itertools
import math
import random
import statistics
import textwrap
import timeit
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import construct
import numpy as np
from google.protobuf.message import Message as ProtobufMessage

from benchmarks.results import Comparison, Score, Times
from benchmarks.results import RoundTripError as RoundTripError

TRACES = Path(__file__).resolve().parents[2] / "shared" / "traces"
ROUNDS = 500
ROUND_SECONDS = 0.001
KEPT_MESSAGES = 8000


@dataclass(frozen=True)
class Job:
    """`statement`, which sees `names`, run with `variable` set to each of `items` in turn.

    A round takes the next few items, starting over at the end, so their order must not make some
    rounds easier than others. `setup` runs before each round, off the clock.

    With `keep`, the statement is an expression. A round then takes that many items and holds every
    result, with the garbage collector on.
    """

    statement: str
    names: Mapping[str, Any]
    items: Sequence[Any] = (None,)
    variable: str = "value"
    setup: str = "pass"
    keep: int = 0


@dataclass(frozen=True)
class Contender:
    """`encode` is an expression of `value`, `decode` is one of `data`, and both see `names`.

    `prepare` turns a sample into the contender's own kind of value, off the clock.
    """

    name: str
    encode: str
    decode: str
    names: Mapping[str, Any]
    prepare: Callable[[Any], Any] = lambda sample: sample


@dataclass(frozen=True)
class Workload:
    """Samples to decode both kept and dropped. Each counts as `messages` towards those kept."""

    name: str
    samples: Sequence[Any]
    contenders: Sequence[Contender]
    messages: int = 1


def leaves(value: Any) -> Iterator[Any]:
    """The numbers and strings of a value in order, whichever library's classes hold them."""
    if isinstance(value, enum.Enum):
        yield value.value
    elif value is None or isinstance(value, int | float | str | bytes):
        yield value
    else:
        for part in _parts(value):
            yield from leaves(part)


def _parts(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, construct.Container):
        return [item for name, item in value.items() if not name.startswith("_")]
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, ProtobufMessage):
        return [
            None if f.has_presence and not value.HasField(f.name) else getattr(value, f.name)
            for f in value.DESCRIPTOR.fields
        ]
    if hasattr(type(value), "__match_args__"):
        return [getattr(value, name) for name in type(value).__match_args__]
    return value


def same_leaves(decoded: Any, sample: Any) -> bool:
    """Equal contents, where a float may have been narrowed to 32 bits."""
    return all(
        got == sent or (isinstance(got, float) and math.isclose(got, sent, rel_tol=1e-7))
        for got, sent in itertools.zip_longest(leaves(decoded), leaves(sample), fillvalue=math.nan)
    )


@dataclass
class Bench:
    """One run of one suite. When `quick`, a suite should shrink whatever is slow to make."""

    quick: bool = False
    full_rounds: int = ROUNDS
    missing: list[str] = field(default_factory=list)

    @property
    def rounds(self) -> int:
        return 2 if self.quick else self.full_rounds

    def draw(self, sample: Callable[[random.Random], Any], count: int) -> list[Any]:
        """Seeded samples: the same on every run."""
        rng = random.Random(0)
        return [sample(rng) for _ in range(max(2, count // 16) if self.quick else count)]

    def trace(self, name: str) -> dict[str, Any] | None:
        """The arrays of a recorded game, or None if it is not on this machine."""
        path = TRACES / f"{name}.npz"
        if not path.exists():
            self.missing.append(str(path))
            return None
        with np.load(path) as arrays:
            return dict(arrays)

    def race(self, jobs: Sequence[Job]) -> list[Times]:
        """Each job's seconds for one item, in each round. The jobs take turns."""
        runners = [_Runner(job) for job in jobs]
        rounds = [[run() for run in runners] for _ in range(self.rounds)]
        return list(zip(*rounds, strict=True))

    def measure(self, workload: Workload) -> Comparison:
        keep = math.ceil(KEPT_MESSAGES / workload.messages)
        return self.compare(workload.name, workload.samples, workload.contenders, keep=keep)

    def compare(
        self,
        name: str,
        samples: Sequence[Any],
        contenders: Sequence[Contender],
        same: Callable[[Any, Any], bool] = same_leaves,
        keep: int = 0,
    ) -> Comparison:
        """Race Tightwire, which comes first, the peer of the ratios, second, and any others.

        With `keep`, decoding is also timed with that many results held.
        Raises `RoundTripError` unless `same(decoded, sample)` for every contender and sample.
        """
        jobs, sizes = [], []
        for contender in contenders:
            names = dict(contender.names)
            encode = eval(f"lambda value: {contender.encode}", names)
            decode = eval(f"lambda data: {contender.decode}", names)
            values = [contender.prepare(sample) for sample in samples]
            packets = [encode(value) for value in values]
            for index, (data, sample) in enumerate(zip(packets, samples, strict=True)):
                if not same(decode(data), sample):
                    raise RoundTripError(f"{name}: {contender.name} changed sample {index}")
            sizes.append(statistics.fmean(map(len, packets)))
            jobs.append(Job(contender.encode, names, values))
            jobs.append(Job(contender.decode, names, packets, "data"))
        times = self.race(jobs)
        # A race of its own, or its results would push the other jobs' values out of the caches.
        keeping = [replace(job, keep=keep) for job in jobs[1::2]]
        kept = self.race(keeping) if keep else [()] * len(contenders)
        titles = [contender.name for contender in contenders]
        return Comparison(name, list(map(Score, titles, times[::2], times[1::2], sizes, kept)))


class _Runner:
    """Runs a job's next round when called, and returns the seconds for one item."""

    def __init__(self, job: Job) -> None:
        self.items = itertools.cycle(job.items)
        self.batch: list[Any] = []
        names = {**job.names, "_batch": self.batch, "_gc": gc}
        if job.keep:
            # The list is a local of timeit's function, so it is freed after the clock has stopped.
            loop = f"_kept = [{job.statement} for {job.variable} in _batch]"
            self.timer = timeit.Timer(loop, f"{job.setup}\n_gc.enable()", globals=names)
            self.count = job.keep
            return
        loop = f"for {job.variable} in _batch:\n{textwrap.indent(job.statement, '    ')}"
        self.timer = timeit.Timer(loop, job.setup, globals=names)
        self.count = 1
        # The first estimates come from cold code and few items; each one sharpens the next.
        for _ in range(3):
            self.count = max(1, round(ROUND_SECONDS / self()))

    def __call__(self) -> float:
        self.batch[:] = itertools.islice(self.items, self.count)
        return self.timer.timeit(1) / self.count
