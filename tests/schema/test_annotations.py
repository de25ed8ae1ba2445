"""However a type is spelled, and whatever kind of class holds it, the bytes are the same."""

import dataclasses
import sys
import textwrap
import types
import typing
from typing import Annotated, Final, NamedTuple, NewType

import pytest

import tightwire as tw
from tests.helpers.arena import round_trip

Health = Annotated[int, tw.Range(0, 100)]

PRELUDE = """
import dataclasses, enum
from typing import Annotated, ClassVar, NamedTuple
import tightwire as tw
"""


@pytest.fixture(params=["", "from __future__ import annotations"], ids=["plain", "postponed"])
def run(request, monkeypatch):
    """Runs source as a module, with and without postponed annotations."""

    def run(source):
        module = types.ModuleType("declarations")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(request.param + PRELUDE + textwrap.dedent(source), vars(module))
        return module

    return run


def assert_bytes(value, expected):
    assert tw.encode(value).hex() == expected
    assert round_trip(value) == value


def test_an_alias_can_be_reused_and_narrowed(run):
    module = run("""
        Small = Annotated[int, tw.Range(0, 15)]
        class Pair(tw.Message):
            count: ClassVar[int] = 0
            a: Small
            b: Annotated[Small, tw.Range(0, 3)]
            c: list[Small]
    """)
    assert_bytes(module.Pair(15, 0, [15]), "4fc003")


def test_a_class_in_a_function_sees_that_calls_names(run):
    module = run("""
        Inner = None
        def make(bits):
            Number = Annotated[int, tw.Bits(bits)]
            class Outer(tw.Message):
                first: Number
                inner: "Inner"
            class Inner(tw.Message):
                second: Number
            return Outer(1, Inner(1))
    """)
    narrow, wide = module.make(4), module.make(8)
    assert_bytes(narrow, "11")
    assert_bytes(wide, "0101")


def test_a_class_sees_the_classes_inside_it(run):
    module = run("""
        class Door(tw.Message):
            class State(enum.Enum):
                SHUT, OPEN = 0, 1
            state: State = State.OPEN
    """)
    assert_bytes(module.Door(), "01")


def test_types_may_hold_each_other(run):
    module = run("""
        class Folder(tw.Message, id=0):
            entries: "list[Folder | File]"
        class File(tw.Message, id=1):
            link: "Folder | None"
    """)
    assert_bytes(module.Folder([module.File(module.Folder([]))]), "010300")


def test_an_alias_may_hold_itself(run):
    module = run("""
        Nest = list["Nest"]
        class Holder(tw.Message):
            nest: Nest
    """)
    assert_bytes(module.Holder([[], [[]]]), "02000100")


def test_a_subclass_reads_inherited_annotations_where_they_were_written(run):
    base = run("""
        Own = tw.u16
        class Base(tw.Message):
            a: Own
    """).Base

    class Derived(base):
        b: "Health"

    assert_bytes(Derived(1, 2), "010002")


def test_a_name_that_never_appears_is_reported_at_first_use(run):
    module = run("""
        class Lost(tw.Message):
            where: "Nowhere"
    """)
    with pytest.raises(tw.SchemaError, match=r"Lost\.where: cannot resolve .*Nowhere"):
        tw.encode(module.Lost(1))
    module.Nowhere = tw.u8
    assert_bytes(module.Lost(1), "01")


@pytest.mark.parametrize(
    "wire", ["Chain | None", "Annotated[Chain | None, tw.Align()]", "Other | None"]
)
def test_a_type_cannot_hold_itself_without_a_level_of_nesting(run, wire):
    # Nothing would count the depth, so a run of ones could overflow the stack.
    with pytest.raises(tw.SchemaError, match="holds itself"):
        run(f"""
            Chain = Annotated[object, tw.Via({wire!r}, id, id)]
            Other = Annotated[object, tw.Via(Chain, id, id)]
            class Holder(tw.Message):
                chain: Chain
        """)


if sys.version_info >= (3, 12):

    def test_type_statements_may_be_lazy_generic_and_recursive(run):
        module = run("""
            type Pair[T] = tuple[T, T]
            type Tree = list[Tree]
            type Early = Nibble | None
            type Nibble = Annotated[int, tw.Bits(4)]
            class Holder(tw.Message):
                pair: Pair[Nibble]
                tree: Tree
                early: Annotated[Early, tw.Range(0, 9)]
        """)
        assert_bytes(module.Holder((1, 2), [[]], 3), "21010007")
        assert tw.encode([[], []], module.Tree) == b"\x02\0\0"

    def test_a_generic_alias_may_hold_itself(run):
        module = run("type Tree[T] = tuple[T, list[Tree[T]]]")
        assert tw.encode((1, [(2, [])]), module.Tree[tw.u8]) == b"\x01\x01\x02\x00"

    def test_an_alias_of_nothing_but_itself_is_refused(run):
        module = run("""
            type Same = Same
            type Maybe = Maybe | None
        """)
        for alias in (module.Same, module.Maybe):
            with pytest.raises(tw.SchemaError):
                tw.encode(None, alias)


if sys.version_info >= (3, 14):

    def test_lazy_annotations_need_no_quotes(run):
        module = run("""
            def make():
                class Node(tw.Message):
                    next: Node | None
                    leaves: Annotated[list[Leaf], tw.MaxLen(1)]
                    size: Annotated[int, tw.Range(0, MOST)]
                class Leaf(tw.Message):
                    back: Node | None
                return Node(Node(None, [], 0), [Leaf(None)], 3)
            MOST = 3
        """)
        assert_bytes(module.make(), "a101")


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        (typing.Optional[Health], 1, "03"),  # noqa: UP045
        (typing.List[Health], [1], "0101"),  # noqa: UP006
        (typing.Tuple[Health, ...], (1,), "0101"),  # noqa: UP006
        (NewType("Life", Health), 1, "01"),
        (Final[Health], 1, "01"),
    ],
)
def test_typings_other_spellings_mean_the_same(annotation, value, expected):
    assert tw.encode(value, annotation).hex() == expected


@pytest.mark.parametrize(
    "head",
    [
        "class Hit(tw.Message):",
        "class Hit(NamedTuple):",
        "@dataclasses.dataclass\nclass Hit:",
        "@dataclasses.dataclass(frozen=True, slots=True, kw_only=True)\nclass Hit:",
    ],
)
def test_dataclasses_and_named_tuples_have_a_messages_bytes(run, head):
    module = run(f"{head}\n    target: tw.u16\n    after: 'Hit | None' = None")
    hit = module.Hit(target=1, after=module.Hit(target=2))
    assert_bytes(hit, "0100050000")
    assert type(round_trip([hit], list[module.Hit])[0].after) is module.Hit
    with pytest.raises(tw.EncodeError, match=r"^Hit\.after\.target: -1 is outside"):
        tw.encode(module.Hit(target=1, after=module.Hit(target=-1)))


def test_a_dataclass_may_have_no_fields():
    assert_bytes(dataclasses.make_dataclass("Ping", [])(), "")


@pytest.mark.parametrize(
    "head", ["@dataclasses.dataclass\n    class Inner:", "class Inner(NamedTuple):"]
)
def test_a_plain_class_in_a_function_works_after_the_function_returns(run, head):
    module = run(
        "def make(bits):\n"
        "    Number = Annotated[int, tw.Bits(bits)]\n"
        f"    {head}\n"
        "        number: Number\n"
        "    class Outer(tw.Message):\n"
        "        inner: Inner\n"
        "    return Outer(Inner(1))"
    )
    narrow, wide = module.make(8), module.make(16)
    assert_bytes(narrow, "01")
    assert_bytes(wide, "0100")


def test_a_dataclass_is_built_through_its_constructor():
    @dataclasses.dataclass
    class Base:
        side: tw.u8

    @dataclasses.dataclass
    class Square(Base):
        scale: dataclasses.InitVar[int] = 1
        area: tw.u8 = dataclasses.field(init=False)

        def __post_init__(self, scale):
            self.area, self.label = self.side**2 * scale, f"side {self.side}"

    assert_bytes(Square(3, 2), "0312")
    assert round_trip(Square(3)).label == "side 3"


def test_dataclasses_and_named_tuples_can_be_events_and_union_members():
    @dataclasses.dataclass
    class Ping:
        id = 5
        stamp: tw.u8

    class Pong(NamedTuple):
        stamp: tw.u8
        id = 6

    protocol, events = tw.Protocol(Ping, Pong), [Ping(1), Pong(2)]
    assert protocol.encode(*events) == b"\x05\x01\x06\x02"
    assert protocol.decode(protocol.encode(*events)) == events
    assert round_trip(events, list[Ping | Pong]) == events
