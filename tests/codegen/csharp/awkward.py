# ruff: noqa: RUF012
"""Declarations that are hard on a C# generator. Checks.cs uses them.

A comment ends with its line */ so this must not: \u2028 class Oops {
"""

import dataclasses
import enum
import math
import uuid
from typing import Annotated, Any, Literal, NamedTuple

import tightwire as tw

HOSTILE = '*/ "quoted" \\ </summary> & {0}\n#error next\u2028line\x85\ufeff\x00😀'


class Show(enum.Enum):
    """Has the name of a method of every codec."""

    NONE = 0
    DEFAULT = 1
    """Is a keyword in lower case."""
    ALIAS = DEFAULT


class Wide(enum.Flag):
    LOW = 1
    TOP = 1 << 63


class Keywords(tw.Message, id=1):
    event: bool
    params: tw.u8
    default: str
    constructor: bool
    keywords: bool
    equals: bool
    encode: bool
    value: bool
    system: bool
    show: tw.u8 = 3
    other: Show = Show.DEFAULT
    shown: Annotated[tw.u8 | None, tw.When("other", equals=Show.NONE)] = None


Keywords.__doc__ = HOSTILE


# Names that the runtime or .NET has too.


class List(tw.Message):
    items: list[tw.u8]


class Number(tw.Message):
    list: List


class Clone(tw.Message):
    clone: bool


class NumberCodec(tw.Message):
    number: Number


class Awkward(tw.Message):
    """Has the namespace's name, and a constructor that would clash with a record's own."""

    next: "Awkward | None"


@dataclasses.dataclass(frozen=True)
class Cell:
    x: tw.i8
    name: bytes = b"\x00\xff"


class Pair(NamedTuple):
    left: tw.u8
    right: tw.u8 = 2


class Cat(tw.Message, id=2):
    lives: tw.u8 = 9


class Dog(tw.Message, id=3, since=2): ...


Pet = Cat | Dog
Tree = list["Tree"]
Uuid = Annotated[
    uuid.UUID,
    tw.Via(Annotated[bytes, tw.Fixed(16)], lambda id: id.bytes, lambda b: uuid.UUID(bytes=b)),
]


class Defaults(tw.Message, id=4):
    text: str = HOSTILE
    literal: Literal['a\n*/"', "b"] = 'a\n*/"'
    mixed: Literal[None, True, 1, b"x", 18446744073709551616] = 18446744073709551616
    single: tw.f32 = 0.1
    half: tw.f16 = -0.0
    infinite: float = float("-inf")
    lowest: tw.i64 = -(2**63)
    highest: tw.u64 = 2**64 - 1
    wide: Wide = Wide.LOW | Wide.TOP
    growing: Annotated[Show | int, tw.u32] = 2**32 - 1
    facing: Annotated[tuple[float, float, float, float], tw.Rotation(10)] = (0, 0, 0, 1)
    cells: dict[Cell, list[Pair]] = {Cell(-1): [Pair(1)]}
    sparse: dict[str | None, tuple[tw.u8]] = {None: (1,)}
    jagged: tuple[tuple[str, ...] | None, ...] = (None, ("a",))
    many: tuple[bool, bool, bool, bool, bool, bool, bool, bool, tw.u8] = (*[True] * 8, 5)
    nothing: tuple[()] = ()
    pet: Pet = tw.field(default_factory=Cat)
    tree: Tree = [[], [[]]]
    id: Uuid = uuid.UUID(int=7)
    anything: Any = {None: [1, 2**70, -1.5], (1, b"a"): "é"}
    twice: Annotated[str, tw.Via(str | None, str, str)] | None = "a"
    late: Annotated[list[tw.u8], tw.Since(2)] = [1, 2]


class Narrow(tw.Message, id=5):
    u32: tw.u32
    u64: tw.u64
    halves: Annotated[float, tw.Range(-10, 10, step=1)]
    name: Annotated[str, tw.MaxLen(2)]
    pet: Annotated[Cat, tw.Prefix(tw.u8)] | None


class Floats(tw.Message):
    double: float = math.nan
    single: tw.f32 = math.nan
    half: tw.f16 = -math.nan
    past_a_tie: tw.f16 = 1 + 2**-11 + 2**-40
    nearly_too_large: tw.f16 = 65520 - 2**-20
    anything: Any = math.nan


class Frugal(tw.Message):
    """What is easily encoded with garbage."""

    votes: dict[Literal["yes", "no"], tw.u8] = {"yes": 1}
    tiles: dict[tuple[tw.i16, tuple[str, Show]], bool] = {
        (1, ("a", Show.NONE)): True,
        (1, ("b", Show.NONE)): False,
    }
    maybe: Literal[1, 2, None] = 2
    mixed: Literal[1099511627776, 1099511627777, "a"] = 2**40 + 1
    tag: bytes = b"x"
    tagged: Annotated[bool | None, tw.When("tag", equals=b"x")] = True
    chosen: Annotated[bool | None, tw.When("mixed", equals=2**40 + 1)] = True
    little: Annotated[str, tw.Encoding("utf-32-le")] = "\ufeff😀"
    big: Annotated[str, tw.Encoding("utf-32-be")] = "\ufeff😀"


class Rounded(tw.Message):
    spots: dict[tuple[bool, Annotated[float, tw.Range(0, 9, step=1)]], bool]


class Long(tw.Message, id=6):
    odd: bool
    words: list[str]
    scores: dict[tw.u64, bool]
    ended: Annotated[str, tw.Until(0)]
    anything: Any


to_server = tw.Protocol(Keywords, Defaults, Narrow, Long, Cat)
old = tw.Protocol(Defaults, version=1)
sized = tw.Protocol(Narrow, Dog, size=tw.varuint)
hello = tw.Hello(to_server)
pets = tw.SnapshotReceiver(Pet)
