"""Reads one entry: a change or a spawn."""

from tests.reference.bits import require
from tests.reference.snapshots.columns import blank_row
from tests.reference.snapshots.rows import read_row
from tests.reference.snapshots.state import SPAWNED, Entry, Example


def remember(examples, id, entry):
    if examples.pop(id, None) is None and len(examples) == 128:
        del examples[next(iter(examples))]
    examples[id] = Example(entry.kind, entry.row)


class EntryReader:
    def __init__(self, schema, coder, sequence, examples):
        self.schema, self.coder, self.sequence, self.examples = schema, coder, sequence, examples

    def read_row(self, kind, old, **how):
        return read_row(self.coder, self.schema.max_weight, self.schema.kinds[kind], old, **how)

    def read_change(self, old, age):
        if old.history == 0:
            span = age
            row = self.read_row(old.kind, old.row)
        else:
            span = min(self.sequence - old.stamp, 255)
            scale, moving = span * 256 // old.span, old.history % 2
            row = self.read_row(old.kind, old.row, before=old.before, scale=scale, moving=moving)
        return Entry(old.kind, row, old.row, span, (old.history * 2 + 1) % 16, self.sequence, 0)

    def read_spawn(self, id, own):
        coder, kinds = self.coder, self.schema.kinds
        born = self.read_born(own is not None)
        kind = coder.number("kind") if len(kinds) > 1 else 0
        require(kind < len(kinds), "no such kind")
        own = own or self.examples.get(id)
        if own and own.kind != kind:
            own = None
        source = coder.number("source", own is not None)
        if source == 0:
            like = Example(kind, blank_row(kinds[kind]))
        elif source == 1:
            like = own
        else:
            require(source - 2 < len(self.examples), "no such example")
            like = list(self.examples.values())[-1 - (source - 2)]
        require(like and like.kind == kind, "no such row of this kind")
        row = self.read_row(kind, like.row, calm=7 if source == 1 else 6)
        return Entry(kind, row, row, 1, SPAWNED, self.sequence, born)

    def read_lone_spawn(self, id, own):
        """A parcel's or an example's, which is weighed by itself."""
        entry = self.read_spawn(id, own)
        require(self.schema.weigh([entry]) <= self.schema.max_weight, "a row over the limit")
        return entry

    def read_born(self, which):
        lived = self.coder.number("lived", which)
        require(lived <= self.sequence, "born before the first packet")
        return 0 if lived == 0 else self.sequence + 1 - lived
