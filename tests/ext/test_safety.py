"""Hostile bytes, hostile callbacks, threads and leaks."""

import ctypes
import gc
import mmap
import subprocess
import sys
import textwrap
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

import tightwire as tw
from tests.helpers.arena import Link, Login, Player, World, chain_of, round_trip, to_server

WORLD = World(
    [Player(3.56, 90, 100), Player(-1, 0, 5, target=9)], {"é": (1, True), "b": (2, False)}
)


@contextmanager
def traced():
    tracemalloc.start()
    try:
        yield tracemalloc.get_traced_memory
    finally:
        tracemalloc.stop()


def calling(function):
    """A byte that runs `function` while it is being encoded."""

    def to_wire(value):
        function()
        return value

    return Annotated[int, tw.Via(tw.u8, to_wire, int)]


def test_every_proper_prefix_is_truncated():
    data = tw.encode(WORLD)
    for size in range(len(data)):
        with pytest.raises(tw.TruncatedError):
            tw.decode(data[:size], World)


def test_a_byte_left_over_is_refused_and_is_no_truncation():
    with pytest.raises(tw.DecodeError, match="1 byte is left over") as caught:
        tw.decode(tw.encode(WORLD) + b"\0", World)
    assert not isinstance(caught.value, tw.TruncatedError)


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_nothing_past_a_buffer_is_touched():
    data, page = tw.encode(WORLD), mmap.PAGESIZE
    pages = mmap.mmap(-1, 2 * page)
    guard = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(pages, page)))
    assert ctypes.CDLL(None).mprotect(guard, ctypes.c_size_t(page), 0) == 0
    for size in range(len(data)):
        pages[page - size : page] = data[:size]
        with pytest.raises(tw.TruncatedError):
            tw.decode(memoryview(pages)[page - size : page], World)
    pages[page - len(data) : page] = data
    assert tw.decode(memoryview(pages)[page - len(data) : page], World) == WORLD


@pytest.mark.parametrize(
    "annotation", [bytes, str, list[bool], list[list[list[tw.u8]]], dict[tw.u32, str], World]
)
@pytest.mark.parametrize("outer", [b"", b"\x01", b"\x01\x01"])
def test_a_huge_claim_allocates_little(annotation, outer):
    for _ in outer:
        annotation = list[annotation]
    with traced() as memory:
        with pytest.raises(tw.TruncatedError, match="4294967296"):
            tw.decode(outer + tw.encode(2**32, tw.varuint), annotation)
        assert memory()[1] < 1_000_000


def test_claims_that_each_fit_do_not_multiply_when_nested():
    class Tree(tw.Message):
        children: list["Tree"]

    data = tw.encode(100_000, tw.varuint) * 40 + bytes(100_000)
    with traced() as memory:
        with pytest.raises(tw.DecodeError, match="64 levels"):
            tw.decode(data, Tree)
        assert memory()[1] < 8 * len(data)


def test_nesting_stops_at_64_levels_both_ways():
    assert round_trip(chain_of(64)) == chain_of(64)
    with pytest.raises(tw.EncodeError, match="64 levels"):
        tw.encode(chain_of(65))
    with pytest.raises(tw.DecodeError, match="64 levels"):
        tw.decode(b"\xff" * 8 + b"\0", Link)


def test_a_list_that_holds_itself_is_refused():
    class Tree(tw.Message):
        children: list["Tree"]

    tree = Tree([])
    tree.children.append(tree)
    with pytest.raises(tw.EncodeError, match="64 levels"):
        tw.encode(tree)


def test_100_000_levels_fail_cleanly_on_a_small_stack():
    # In a process of its own, because the wrong result is a crash.
    script = """
        import threading
        import tightwire as tw
        from tests.helpers.arena import Link, chain_of

        def run():
            for call in (lambda: tw.encode(chain_of(100_000)), lambda: tw.decode(ones, Link)):
                try:
                    call()
                except tw.Error as error:
                    print(type(error).__name__)

        ones = b"\\xff" * 12_500
        tw.encode(Link())
        threading.stack_size(128 * 1024)
        threading.Thread(target=run).start()
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert output.split() == ["EncodeError", "DecodeError"]


def fed(data):
    parser = to_server.parser()
    parser.feed(data)
    return parser


@pytest.mark.parametrize("view", [lambda source: source, memoryview], ids=["bytearray", "view"])
@pytest.mark.parametrize(
    ("data", "read", "show"),
    [
        (b"\3abc\3def", lambda data: tw.decode(data, tuple[bytes, str]), repr),
        (b"\3abc", lambda data: tw.decode(data, Annotated[np.ndarray, tw.ArrayOf(tw.u8)]), repr),
        (b"abc", tw.Packet, bytes),
        (to_server.encode(Login("ab", "cd")), fed, list),
        (b"\2\7a", tw.Protocol(Login, size=tw.u8).decode, repr),
        (tw.package.dumps([b"abc"]), tw.package.loads, repr),
        (tw.package.join([b"abc"]), tw.package.split, repr),
        (b"\0abc", tw.decompress, bytes),
    ],
    ids=["decode", "array", "packet", "parser", "unknown", "loads", "split", "decompress"],
)
def test_results_do_not_alias_the_source(data, read, show, view):
    source = bytearray(data)
    result = read(view(source))
    source[:] = bytes(len(source))
    assert show(result) == show(read(data))


def test_the_source_may_change_during_decoding():
    source = bytearray([3, 1, 2, 3])
    clearing = Annotated[int, tw.Via(tw.u8, int, lambda value: source.clear() or value)]
    assert tw.decode(source, list[clearing]) == [1, 2, 3]


@pytest.mark.parametrize("change", [list.clear, list.pop, lambda items: items.extend([0] * 999)])
def test_a_list_that_changes_size_during_encoding_is_refused(change):
    items = [1, 2, 3]
    with pytest.raises(tw.EncodeError, match="changed size"):
        tw.encode(items, list[calling(lambda: change(items))])


def test_a_dict_that_changes_during_encoding_is_written_as_it_was():
    items = {1: 2, 3: 4}
    assert tw.encode(items, dict[tw.u8, calling(items.clear)]) == bytes([2, 1, 2, 3, 4])


def test_a_message_may_lose_its_fields_during_encoding():
    def strip():
        del message.items, message.name

    class Fragile(tw.Message):
        items: Annotated[list[calling(strip)], tw.Fixed(1)]
        name: str

    message = Fragile([7], "x" * 99)
    with pytest.raises(tw.EncodeError, match=r"Fragile\.name: the field has no value"):
        tw.encode(message)


@pytest.mark.parametrize(
    "change",
    [
        tw.Packet.clear,
        tw.Packet.__init__,
        lambda p: p.write_u8(1),
        lambda p: p.write_raw(bytes(9999)),
        lambda p: setattr(p, "write_pos", 0),
    ],
)
def test_a_packet_cannot_change_inside_its_own_call(change):
    p = tw.Packet(b"ab")
    meddling = Annotated[int, tw.Via(tw.u8, lambda _: change(p), lambda _: change(p))]
    with pytest.raises(tw.EncodeError, match="cannot be changed"):
        p.write(1, meddling)
    with pytest.raises(tw.DecodeError, match="cannot be changed"):
        p.read(meddling)
    p.write_u8(99)
    assert p.read_rest() == b"abc"


def test_a_missing_field_is_an_error():
    player = Player(1, 2, 3)
    del player.yaw
    for value, path in [(player, "Player.yaw"), (Player.__new__(Player), "Player.x")]:
        with pytest.raises(tw.EncodeError, match=f"{path}: the field has no value"):
            tw.encode(value)


def test_an_interrupt_in_a_callback_is_not_swallowed():
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tw.encode([1], list[calling(interrupt)])


def test_many_threads_share_classes_from_their_first_use():
    class Slow(tw.Message):
        # Python code in the middle of a call lets the other threads in.
        numbers: list[Annotated[int, tw.Via(tw.u32, lambda n: n + 1, lambda n: n - 1)]]
        later: "Later"

    class Later(tw.Message):
        name: str

    def work(seed):
        values = [Slow([seed * 1000 + i] * 20, Later(str(i))) for i in range(100)]
        return [round_trip(value) for value in values] == values

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(work, range(8)))
    finally:
        sys.setswitchinterval(interval)


GOOD, BIG = tw.encode(WORLD), World([Player(1.5, 2, 3)] * 400 + [None])


@pytest.mark.parametrize(
    "call",
    [
        lambda: tw.decode(tw.encode(WORLD), World),
        lambda: tw.decode(GOOD[:-1], World),
        lambda: tw.decode(GOOD + b"\0", World),
        lambda: tw.encode(BIG),
        lambda: tw.Packet().write(BIG),
        lambda: to_server.decode(to_server.encode(Login("ada", "secret")) + b"\x09"),
        lambda: Player(1.5, health=10**9),
    ],
)
def test_memory_stays_flat(call):
    def repeat():
        for _ in range(2000):
            try:
                call()
            except (tw.Error, TypeError):
                continue
        gc.collect()
        return sys.getallocatedblocks()

    before = repeat()
    assert repeat() - before < 200


def test_messages_in_a_cycle_are_collected():
    class Witness:
        pass

    class Room(tw.Message):
        exits: list["Room"]
        tag: str

    room = Room([], Witness())
    room.exits.append(room)
    witness = weakref.ref(room.tag)
    del room
    gc.collect()
    assert witness() is None


@pytest.mark.parametrize("recursive", [False, True])
def test_a_dropped_class_is_collected(recursive):
    def make():
        class Passing(tw.Message, id=1):
            link: "Passing | None" if recursive else tw.u8 | None

        protocol = tw.Protocol(Passing)
        assert protocol.decode(protocol.encode(Passing(None))) == [round_trip(Passing(None))]
        tw.Packet(format=tw.formats.JAVA).write(Passing(None))
        return weakref.ref(Passing)

    cls = make()
    gc.collect()
    assert cls() is None
