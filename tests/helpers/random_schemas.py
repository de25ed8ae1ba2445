"""Seeded random schemas, with values for them and damaged inputs.

    case = random_case(seed)
    case.source             # a module that defines ROOT, PROTOCOL, FORMAT and VERSION
    for value in case.values(5):
        data = tw.encode(value, version=case.version)
        inputs = case.damaged(data, 10)
    for events in case.packets(5):
        data = case.module.PROTOCOL.encode(*events)

ROOT is a message class that carries its format. Class names hold the seed, so that many cases can
be compiled together. `python -m tests.helpers.random_schemas SEED` prints a case's source.
"""

import math
import sys
import types
from dataclasses import replace
from itertools import count, islice
from random import Random

from tests import reference
from tests.helpers.random_values import ValueMaker, damage
from tests.reference import rules, source, text
from tests.reference import shapes as s

FIXED_WIDTHS = ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64"]
ENCODINGS = ["utf-8", "ascii", "latin-1", "cp1252", "utf-16-le", "utf-16-be", text.MODIFIED]
LITERALS = [None, False, True, -7, 2, 300, b"", b"\xff", "", "Z", "a", "\uffee", "\U0001f600"]
ALPHABETS = ["01", "abc", "0123456789ABCDEF", "aé漢\U0001f600z", "".join(map(chr, range(48, 348)))]
STEPS = [1, 0.5, 0.25, 0.1, 0.01, 0.001, 0.3, 1 / 3, 1 / 64, 2.5, 7, 1e-6]
ANGLES = [
    (1, 360),
    (0.1, 360),
    (360 / 256, 360),
    (45, 360),
    (1 / 1024, 1),
    (math.tau / 64, math.tau),
]


class Case:
    def __init__(self, seed):
        self.seed = seed
        maker = SchemaMaker(seed)
        self.shape, self.events = maker.root(), maker.protocol()
        self.version = maker.context.version
        self.source = maker.module_source(self.shape, self.events)
        self.module = types.ModuleType(f"random_schema_{seed}")
        # Postponed annotations are looked up through sys.modules.
        sys.modules[self.module.__name__] = self.module
        exec(compile(self.source, self.module.__name__, "exec"), vars(self.module))
        self.context = replace(maker.context, classes=vars(self.module))

    def values(self, how_many):
        """Values of ROOT that encode. Decoding may round them."""
        maker = ValueMaker(Random(f"{self.seed} values"))
        drawn = (maker.value(self.shape, self.context) for _ in range(1000 * how_many))
        return self._accepted(drawn, reference.encode, self.shape, how_many)

    def stray_values(self, how_many):
        """Values of ROOT with the right types throughout. Many break some limit."""
        maker = ValueMaker(Random(f"{self.seed} strays"), stray=0.08)
        return [maker.value(self.shape, self.context) for _ in range(how_many)]

    def packets(self, how_many):
        """Lists of events that PROTOCOL encodes."""
        maker = ValueMaker(Random(f"{self.seed} packets"))
        drawn = (maker.events(self.events, self.context) for _ in range(1000 * how_many))
        return self._accepted(drawn, reference.encode_events, self.events, how_many)

    def damaged(self, data, how_many):
        """Changed copies of `data`. Some will still decode."""
        random = Random(f"{self.seed} {data.hex()}")
        return [damage(data, random) for _ in range(how_many)]

    def _accepted(self, drawn, encode, shape, how_many):
        def is_accepted(value):
            try:
                encode(value, shape, self.context)
            except reference.Refused:
                return False
            return True

        accepted = list(islice(filter(is_accepted, drawn), how_many))
        assert len(accepted) == how_many, f"case {self.seed} has too few valid values"
        return accepted


def random_case(seed):
    return Case(seed)


class SchemaMaker:
    def __init__(self, seed):
        self.random = Random(f"{seed} schema")
        self.names = (f"S{seed}N{number}" for number in count())
        self.enums = []
        self.postponed = self.chance(0.3)
        version = self.pick(None, None, 1, 2, 3)
        self.context = s.Context(self.format(), version)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def module_source(self, root, protocol):
        parts = [
            ("from __future__ import annotations\n\n" if self.postponed else "") + source.HEADER,
            *map(source.enum_source, self.enums),
            *map(source.message_source, self.context.messages.values()),
            f"FORMAT = {source.format_source(self.context.format)}\n"
            f"VERSION = {self.context.version}\n"
            f"ROOT = {root.name}\n"
            f"PROTOCOL = {source.protocol_source(protocol)}\n",
        ]
        return "\n\n".join(parts)

    def format(self):
        if self.chance(0.3):
            return s.Format()
        format = self.pick(*s.PRESETS.values())
        if self.chance(0.5):
            return format
        return replace(
            format,
            bit_order=self.pick("lsb", "msb"),
            byte_order=self.pick("little", "big"),
            bool_bits=self.pick(1, 1, 8),
            length=self.pick(None, self.count_type()),
            encoding=self.pick("utf-8", self.pick(*ENCODINGS)),
            strict=self.chance(0.6),
        )

    def root(self):
        return self.message(self.context, 0, format=self.context.format, may_end=True)

    def protocol(self):
        narrow = [s.Int(s.Bits(3)), s.Int(None, 1, 12), s.Int("metasize"), s.Int("i8")]
        ids = self.pick(*map(s.Int, ["chain", "chain", "u8", "u16", "varuint"]), self.pick(*narrow))
        size = self.pick(None, None, s.Int(self.pick("varuint", "u16", "i32", "chain")))
        code = rules.code_of(ids, self.context)
        levels = [n for n in (-3, 0, 1, 2, 3, 7, 254, 255, 510) if code.lo <= n <= code.hi]
        paths = []
        for first in self.random.sample(levels, self.random.randint(1, 3)):
            seconds = self.random.sample(levels, 2)
            paths += [(first, each) for each in seconds] if self.chance(0.25) else [(first,)]
        names = []
        for path in paths:
            format = self.format() if self.chance(0.15) else None
            if format and ids in narrow:
                format = replace(format, bit_order=self.context.format.bit_order)
            since = self.pick(2, 3) if names and self.chance(0.2) else None
            options = {"id": path, "since": since, "format": format, "may_end": bool(size)}
            names.append(self.message(self.context, 2, **options).name)
        return s.Protocol(tuple(names), ids, size)

    # Messages.

    def message(self, context, depth, *, may_end=False, closing=(), **options):
        inside = replace(context, format=options.get("format") or context.format)
        kind = "message" if options else self.pick("message", "message", "dataclass", "namedtuple")
        fields = []
        for _ in range(self.random.randint(0 if depth else 3, [9, 4, 3, 2][min(depth, 3)])):
            self.add_fields(fields, inside, depth, has_defaults=kind == "message")
        if may_end and self.chance(0.35):
            for shape in self.ending(inside, depth):
                fields.append(s.Field(f"f{len(fields)}", shape))
        return self.declare(next(self.names), [*fields, *closing], kind=kind, **options)

    def declare(self, name, fields, **options):
        self.context.messages[name] = s.Message(name, tuple(fields), **options)
        return s.Named(name)

    def add_fields(self, fields, context, depth, has_defaults):
        def add(shape, **options):
            fields.append(s.Field(f"f{len(fields)}", shape, **options))
            return fields[-1].name

        def add_sibling(shape):
            if self.chance(0.25):
                return add(self.declare(next(self.names), [s.Field("inner", shape)])) + ".inner"
            return add(shape)

        roll = self.random.random()
        if roll < 0.07:
            counter = self.pick(s.Int(None, 0, 5), s.Int("u8"), s.Int("i8"), s.Int("varuint", 0, 9))
            add(self.counted(context, depth, s.Length("Count", add_sibling(counter))))
        elif roll < 0.14:
            shape, test = self.condition()
            add(s.Optional(self.never_none(context, depth + 1), s.When(add_sibling(shape), **test)))
        elif roll < 0.18 and depth < 3:
            format = self.format()
            # A change of bit order needs a byte boundary at both ends.
            aligned = format.msb != context.format.msb
            closing = [s.Field("last", s.Int("u8"), align=True)] if aligned else []
            add(self.message(context, depth + 1, format=format, closing=closing), align=aligned)
        elif roll < 0.25 and has_defaults:
            shape, default = self.pick(
                (s.Int(None, -3, 100), 7),
                (s.Bool(), True),
                (s.Text(), "none"),
                (s.List(s.Int("u8")), [1, 2]),
                (s.Optional(self.scalar()), None),
            )
            add(shape, since=self.pick(1, 2, 3), default=default)
        else:
            order = self.pick("little", "big") if self.chance(0.1) else None
            add(self.shape(context, depth), align=self.chance(0.07), byte_order=order)

    def condition(self):
        flag, enum = self.flag(), self.enum()
        return self.pick(
            (s.Bool(), {"equals": self.chance(0.7)}),
            (s.Int("u8"), {"mask": self.pick(1, 0x80, 0x30)}),
            (s.Int(None, -1, 1), {"equals": self.pick(-1, 0)}),
            (s.Optional(s.Int(s.Bits(2))), {"mask": 1}),
            (flag, {"mask": flag.values[0]}),
            (enum, {"equals": enum.values[0]}),
        )

    def ending(self, context, depth):
        if self.chance(0.6):
            return [self.counted(context, depth, self.limits(s.Length("Rest")))]
        inners = [self.item(context, depth, 8, self.never_none) for _ in range(self.pick(1, 2))]
        return [s.Optional(inner, "Rest") for inner in inners]

    def union(self, context, depth):
        ids = self.random.sample([-2, 0, 1, 2, 3, 5, 9, 300], self.pick(2, 3))
        sinces = [None, None, self.pick(None, 2, 3)]
        names = [
            self.message(context, depth + 1, id=(id,), since=since).name
            for id, since in zip(ids, sinces, strict=False)
        ]
        return s.Union(tuple(names), self.storage(min(ids), max(ids)))

    def recursive(self, context, depth):
        name = next(self.names)
        itself, label = s.Named(name), s.Field("label", self.item(context, 3, 1))
        leaf = self.chance(0.3) and self.message(context, 3, id=(1,)).name
        links = [s.Optional(itself), s.List(itself), s.Dict(s.Int("u8"), itself)]
        links.append(s.Optional(s.Sized(itself, s.Int("varuint"))))
        link = s.Union((leaf, name)) if leaf else self.pick(*links)
        self.postponed = True
        fields = self.random.sample([label, s.Field("link", link)], 2)
        return self.declare(name, fields, id=(0,) if leaf else None)

    # Field types.

    def shape(self, context, depth):
        if self.chance(0.1):
            return s.Optional(self.never_none(context, depth))
        return self.never_none(context, depth)

    def never_none(self, context, depth):
        if self.chance([0.45, 0.55, 0.7, 1][min(depth, 3)]):
            return self.scalar() if self.chance(0.8) else self.string(context, self.length())

        def several():
            items = range(self.random.randint(0, 3))
            return s.Tuple(tuple(self.shape(context, depth + 1) for _ in items))

        def sized():
            message = self.chance(0.6) and self.message(context, depth + 1, may_end=True)
            inner = message or (several() if self.chance(0.5) else self.union(context, depth))
            prefix = self.pick("varuint", "u16", "i32", "chain", "metasize", s.Bits(13))
            return s.Sized(inner, s.Int(prefix))

        return self.pick(
            *[lambda: self.counted(context, depth, self.length())] * 5,
            several,
            sized,
            lambda: self.message(context, depth + 1),
            lambda: self.union(context, depth),
            lambda: self.recursive(context, depth),
            lambda: s.Via(self.shape(context, depth + 1)),
        )()

    def item(self, context, depth, bits, make=None):
        """A shape of at least `bits`, in any format or version that its class is made in."""
        for _ in range(3):
            shape = (make or self.shape)(context, depth + 1)
            places = [
                replace(context, format=each, version=0) for each in (context.format, s.Format())
            ]
            if all(rules.least(shape, place) >= bits for place in places):
                return shape
        return s.Int("u16")

    def counted(self, context, depth, length):
        if self.chance(0.4):
            return self.string(context, length)
        bits = 8 if length.marker == "Rest" else 1
        if self.chance(0.7):
            return s.List(self.item(context, depth, bits), length, self.pick(list, list, tuple))
        has_least = length.least or length.marker in ("Fixed", "Count")
        return s.Dict(
            s.Int("i32") if has_least else self.key(), self.item(context, depth, bits), length
        )

    def key(self):
        if self.chance(0.1):
            fields = [s.Field("a", self.scalar()), s.Field("b", s.Bool())]
            return self.declare(next(self.names), fields, kind="frozen")
        pair = s.Tuple((self.integer(), s.Bool()))
        return self.pick(self.scalar(), self.integer(), s.Text(), s.Bytes(), pair)

    def string(self, context, length):
        roll = self.random.random()
        if roll < 0.2:
            return s.Alphabet(
                ALPHABETS[-1] if length.marker == "Rest" else self.pick(*ALPHABETS), length
            )
        if length.marker is None and self.chance(0.25):
            length = replace(length, marker="Until", argument=self.pick(0, 0, 10, 255))
        if roll < 0.45:
            return s.Bytes(length)
        encoding = self.pick(*ENCODINGS) if self.chance(0.4) else None
        if length.marker in ("Fixed", "Count"):
            encoding = encoding or context.format.encoding
            return s.Text(length, encoding, text.unit_bytes(encoding) > 1)
        return s.Text(length, encoding, bool(encoding) and self.chance(0.5))

    def length(self):
        if self.chance(0.15):
            return s.Length("Fixed", self.pick(0, 1, 2, 3, 4))
        return self.limits(
            s.Length("Prefix", self.count_type()) if self.chance(0.25) else s.Length()
        )

    def limits(self, length):
        most = self.pick(None, None, 2, 3, 4, 7, 16, 255, 256, 20000)
        return replace(length, least=self.pick(0, 0, 0, 0, 1, 2), most=most)

    def count_type(self):
        storage = self.pick(*FIXED_WIDTHS, *rules.NAMED_CODES, s.Bits(7), s.Bits(24), None)
        return s.Int(storage) if storage else s.Int(None, 0, 200)

    def scalar(self):
        makers = [self.integer] * 5 + [self.stepped] * 2 + [self.plain_float] * 2
        makers += [self.enum, self.enum_variation, self.literal, self.flag, self.angle]
        makers += [lambda: s.Bool(self.storage(0, 1))] * 2
        makers += [lambda: s.Rotation(self.pick(3, 8, 10, 16, 32, self.random.randint(3, 32)))]
        return self.pick(*makers)()

    def any_storage(self):
        bits = s.Bits(self.random.randint(1, 64), self.chance(0.5))
        return self.pick(*FIXED_WIDTHS, *rules.NAMED_CODES, *[bits] * 5, s.Bits(0), s.Bits(24))

    def storage(self, lo, hi, probability=0.3):
        """Sometimes a storage marker that holds `lo..hi`, and else None."""
        while self.chance(probability):
            # No format holds less in the same storage than this one.
            code = rules.stored(storage := self.any_storage(), s.PRESETS["LIDGREN"])
            if code.lo <= lo and hi <= code.hi:
                return storage
        return None

    def integer(self):
        if self.chance(0.35):
            return s.Int(self.any_storage())
        if self.chance(0.15):
            return s.Int(
                self.pick(None, "i16", "varuint"), *self.pick((None, None), (1, None), (None, 99))
            )
        span = self.random.getrandbits(self.pick(0, 1, 3, 7, 8, 12, 16, 24, 32, 57, 63, 64))
        lowest, highest = -(2**63), 2**64 - 1 - span
        lo = min(self.pick(0, 0, 1, -5, -(span // 2), 1000, 2**40, lowest, highest), highest)
        lo = lowest if lo < 0 and lo + span >= 2**63 else lo
        return s.Int(self.storage(lo, lo + span), lo, lo + span, self.chance(0.15))

    def plain_float(self):
        bounds = self.pick(None, None, None, (0, 1), (-0.1, 0.1), (-1000.7, 3))
        return s.Float(self.pick(16, 32, 32, 64, 80), bounds, bool(bounds) and self.chance(0.3))

    def stepped(self):
        step = self.pick(*STEPS)
        lo = self.pick(0, -1, -10, -512, 0.05, 100, -99999.5)
        hi = lo + step + self.pick(1, 20, 1024, 1e6)
        if lo <= 0 <= hi and self.chance(0.1):
            return s.Stepped(lo, hi, step, storage=self.pick("i8", "u16"))
        storage = self.storage(*rules.step_span(lo, hi, step))
        return s.Stepped(lo, hi, step, self.chance(0.2), storage)

    def angle(self):
        step, turn = self.pick(*ANGLES)
        return s.Angle(step, turn, self.storage(0, round(turn / step) - 1))

    def integers(self):
        extremes = self.pick([-(2**63), 0, 1, 2**63 - 1], [0, 2**31, 2**53 + 1, 2**64 - 1])
        pool = self.pick(range(6), range(6), range(-4, 5), range(100, 9000), extremes)
        return tuple(self.random.sample(pool, self.random.randint(1, 4)))

    def enum(self):
        names = tuple(self.random.sample("abcdefg", self.random.randint(1, 5)))
        shape = s.Enum(next(self.names), self.integers() if self.chance(0.7) else names)
        self.enums.append(shape)
        return self.with_storage(shape)

    def enum_variation(self):
        shape = self.enum()
        if shape.storage and type(shape.values[0]) is int:
            return replace(shape, open=True)
        indices = range(len(shape.values))
        return replace(shape, listed=tuple(self.random.sample(indices, self.pick(*indices) + 1)))

    def literal(self):
        mixed = tuple(self.random.sample(LITERALS, self.random.randint(2, 5)))
        return self.with_storage(s.Literal(self.pick(mixed, self.integers())))

    def with_storage(self, shape):
        numbers = rules.numbered(shape)
        return replace(shape, storage=self.storage(min(numbers), max(numbers), 0.5))

    def flag(self):
        places = self.random.sample(range(self.pick(5, 8, 16, 64)), self.random.randint(1, 5))
        shape = s.Flag(next(self.names), tuple(1 << place for place in places))
        self.enums.append(shape)
        return replace(shape, storage=self.storage(0, 2 ** (max(places) + 1) - 1))


if __name__ == "__main__":
    print(random_case(int(sys.argv[1])).source)
