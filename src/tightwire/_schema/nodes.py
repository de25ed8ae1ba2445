"""The schema tree: all that decides a type's bytes, with format and version already applied.

The resolver builds it and everything else reads it. A node used in several places is one shared
object and nodes compare by identity, so a walk can remember what it has seen.

Some limits only check, and must not change a fingerprint or a snapshot's columns. What they have
narrowed keeps its former self as `stored`.
"""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from tightwire._frozen import Frozen

# How an integer is stored.


class FixedWidth(Frozen):
    """`number - bias` in `bits` bits."""

    bits: int
    bias: int = 0
    # "top-bit" is Lidgren's: the number, or -number - 1 if negative, under a sign bit.
    sign: Literal["none", "twos-complement", "top-bit"] = "none"
    # The byte order disagrees with the bit order, and `bits` is several whole bytes.
    swapped: bool = False


class Leb128(Frozen):
    """Seven bits to a byte, low group first."""

    zigzag: bool
    strict: bool


class Chain(Frozen):
    """A byte of 255 for each whole 255, then the rest."""


class MetaSize(Frozen):
    """A zero for each bit of the number, a one, then the number."""

    strict: bool


Code: TypeAlias = FixedWidth | Leb128 | Chain | MetaSize

# Numbers.


class Int(Frozen):
    """An integer in `lo..hi`, which lies within the signed or the unsigned 64-bit integers."""

    code: Code
    lo: int
    hi: int
    clamp: bool = False
    stored: Int | None = None


class Bool(Frozen):
    """Written as 0 or 1. Any other `number` that is in range reads as true."""

    number: Int


class Float(Frozen):
    """An IEEE 754 or x87 float. A value must lie in `bounds` both before and after narrowing."""

    bits: Literal[16, 32, 64, 80]
    big_endian: bool
    # BitBuffer's order: 32-bit words from the lowest up, each in the byte order.
    low_word_first: bool = False
    bounds: tuple[float, float] | None = None
    clamp: bool = False
    stored: Float | None = None


class Stepped(Frozen):
    """A float in `lo..hi` as a whole number of steps of `numerator / denominator`."""

    number: Int
    numerator: int
    denominator: int
    lo: float
    hi: float
    clamp: bool = False
    stored: Stepped | None = None


class Angle(Frozen):
    """A whole number of steps of `numerator / denominator`, modulo `number.hi + 1`."""

    number: Int
    numerator: int
    denominator: int


class Rotation(Frozen):
    """A unit quaternion: the index of its largest part in two bits, then the other three.

    Once it is normalised, with the largest part made positive, a part `c` is the number
    `floor(c * (part.hi * sqrt(2)) + 0.5)`.
    """

    part: Int


class Choice(Frozen):
    """An enum or a literal: `values[i]` is written as `numbers[i]`, which ascend."""

    number: Int
    numbers: tuple[int, ...]
    values: tuple[Any, ...]
    cls: type[enum.Enum] | None = None
    # Any other `number` that is in range stands for itself.
    open: bool = False


class Flags(Frozen):
    """An `enum.Flag` whose members together set the bits of `mask`."""

    number: Int
    cls: type[enum.Flag]
    mask: int


# How the end of a string or collection is found.


class Prefixed(Frozen):
    """The length comes first."""

    number: Int


class Exactly(Frozen):
    """The length is always `count`."""

    count: int


class Terminated(Frozen):
    """A code unit with the value `byte` follows the contents."""

    byte: int


class ToEnd(Frozen):
    """The contents go on while a whole byte is left in the packet or the `Sized` around them."""


class Sibling(Frozen):
    """An earlier field of the same message, by `index`, then `attributes` to follow inside it."""

    index: int
    attributes: tuple[str, ...]
    name: str
    # The same way without names: at each level, how many fields on the wire come before.
    places: tuple[int, ...]


Extent: TypeAlias = Prefixed | Exactly | Terminated | ToEnd | Sibling


class Length(Frozen):
    """An extent, and the limits on `len(value)`."""

    extent: Extent
    least: int = 0
    most: int | None = None
    stored: Length | None = None


# Strings and collections.


class Text(Frozen):
    """A string whose extent counts groups of `counted_bytes` bytes.

    `Exactly` pads with NUL; unless `strict`, what follows the first NUL is padding too.
    """

    length: Length
    # The codec's canonical name, or "modified-utf-8".
    encoding: str
    unit_bytes: int
    counted_bytes: int
    strict: bool
    # A NUL or a leading U+FEFF is an error both ways, since Godot would lose it.
    plain: bool = False


class AlphabetText(Frozen):
    """A string with each character as its `index` in `characters`. `Exactly` does not pad."""

    length: Length
    characters: str
    index: Int


class Bytes(Frozen):
    length: Length


class Sequence(Frozen):
    length: Length
    item: Node
    cls: type[list[Any]] | type[tuple[Any, ...]]
    # If set, Python sees a NumPy array of this dtype in place of `cls`. The bytes are the same.
    array_dtype: Any = None


class Mapping(Frozen):
    length: Length
    key: Node
    value: Node


class Dynamic(Frozen):
    """`Any`: a value behind type tags. If `strict`, no meta size may be longer than needed."""

    strict: bool


# Records and alternatives.


class Field(Frozen):
    name: str
    node: Node
    # Gives the default, anew each time if it is mutable.
    make_default: Callable[[], Any] | None = None
    since: int | None = None
    # False when `since` is after the version: nothing is written, and reading gives the default.
    on_wire: bool = True


class Record(Frozen):
    """Fields in order. A plain tuple has `cls` tuple, and fields named "0", "1" and so on."""

    cls: type
    kind: Literal["message", "dataclass", "namedtuple", "tuple"]
    fields: tuple[Field, ...]
    since: int | None = None


class Test(Frozen):
    """True when the sibling is not None and has a bit of `mask`, or with no mask is `equals`."""

    sibling: Sibling
    mask: int | None
    equals: Any


class Condition(Frozen):
    """True when every test is."""

    tests: tuple[Test, ...]


class Optional(Frozen):
    presence: Bool | Condition | ToEnd
    inner: Node


class Variant(Frozen):
    id: int
    cls: type
    node: Node


class Union(Frozen):
    """An id, then that variant. The variants ascend by id."""

    number: Int
    variants: tuple[Variant, ...]


class Ref(Frozen):
    """The way back to an enclosing node, in a recursive type."""

    cell: list[Node]

    @property
    def target(self) -> Node:
        return self.cell[0]


# Wrappers.


class Converted(Frozen):
    """A user's class carried as `inner`."""

    inner: Node
    to_wire: Callable[[Any], Any]
    from_wire: Callable[[Any], Any]


class Checked(Frozen):
    """`inner`, whose value must satisfy each function, both ways. Each comes with its words."""

    inner: Node
    rules: tuple[tuple[str, Callable[[Any], object]], ...]
    # The value that arrives may differ from the one given, so encoding must check both.
    rounds: bool


class Sized(Frozen):
    """A byte count, then `inner` as a packet of its own, padded to whole bytes."""

    number: Int
    inner: Node
    strict: bool


class Aligned(Frozen):
    """Zero bits up to a byte boundary of the packet or the enclosing `Sized`, then `inner`."""

    inner: Node
    strict: bool


class Reordered(Frozen):
    """`inner` in the other bit order. It must start and end on byte boundaries."""

    inner: Node
    msb_first: bool


class Checksum(Frozen):
    """`function` of the enclosing record's bytes so far."""

    number: Int
    function: Callable[[bytes], int]


class Custom(Frozen):
    """A user's functions over a `Packet` in `format`."""

    write: Callable[[Any, Any], object]
    read: Callable[[Any], Any]
    format: Any
    version: int | None


HasLength: TypeAlias = Text | AlphabetText | Bytes | Sequence | Mapping
Node: TypeAlias = (
    Int
    | Bool
    | Float
    | Stepped
    | Angle
    | Rotation
    | Choice
    | Flags
    | Text
    | AlphabetText
    | Bytes
    | Sequence
    | Mapping
    | Dynamic
    | Record
    | Optional
    | Union
    | Ref
    | Converted
    | Checked
    | Sized
    | Aligned
    | Reordered
    | Checksum
    | Custom
)

# Roots.


class Schema(Frozen):
    """A type as a whole packet: `node`, then zero bits to a byte boundary, checked if `strict`."""

    # What error paths start with: a class's name, or "".
    name: str
    node: Node
    msb_first: bool
    strict: bool


class Event(Frozen):
    path: tuple[int, ...]
    cls: type
    schema: Schema


class Events(Frozen):
    """A protocol. An event is its `size` if there is one, each id of its path, then its schema."""

    id: Int
    size: Int | None
    # Ascending by path.
    events: tuple[Event, ...]
    msb_first: bool
    strict: bool
    version: int | None
