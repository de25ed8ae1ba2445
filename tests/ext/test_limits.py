"""Input past each limit is refused within 1 GiB, and the error names the limit."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import pytest
from annotated_types import MaxLen

import tightwire as tw
from tests.helpers.arena import Link, Login, Player, chain_of, to_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")

HUGE = tw.encode(2**32, tw.varuint)


def in_stream(protocol, *chunks):
    parser = protocol.parser()
    for chunk in chunks:
        parser.feed(chunk)
        list(parser)


def in_snapshot(entity, world):
    sender = tw.SnapshotSender(entity, max_entities=10**6, max_blob_bytes=10**10)
    return tw.SnapshotReceiver(entity).decode, sender.encode(world)


def cases():
    """Yields a name, the words that the refusal must hold, a function and its arguments."""
    from tests.envelopes.test_compression import GIGABYTE, declaring, frame

    class Line(tw.Message, id=1):
        text: Annotated[str, tw.Until(0)]

    nested = []
    for _ in range(100_000):
        nested = [nested]
    yield "nesting, decoding", "limit of 64 levels", tw.decode, b"\xff" * 12_500, Link
    yield "nesting, encoding", "limit of 64 levels", tw.encode, chain_of(100_000)
    yield "nesting, dumps", "limit of 64 levels", tw.package.dumps, nested
    deep = tw.Packet()
    for _ in range(100_000):
        deep.write_uint(13, 4)
        deep.write(1, tw.metasize)
    yield "nesting, loads", "limit of 64 levels", tw.package.loads, bytes(deep)
    for kind in bytes, str, list[bool], list[list[Player]], dict[int, int], list[Any]:
        yield f"length of {kind}", "4294967296 needs at least", tw.decode, HUGE, kind
    limited = Annotated[list[tw.u8], MaxLen(10), tw.Prefix(tw.varuint)]
    yield "MaxLen", "outside 0..10", tw.decode, tw.encode(bytes(10**7), bytes), limited
    yield "varint", "64 bits", tw.decode, b"\x80" * 10**7, int
    yield "metasize", "64 bits", tw.package.split, bytes(10**7)
    yield "chain", "65535", to_server.decode, b"\xff" * 10**7
    keys = tw.encode([(key, True) for key in product([-1, -2], repeat=15)], list[tuple[Key, bool]])
    yield "colliding keys", "collide", tw.decode, keys, dict[Key, bool]
    yield "packet", "max_bytes=1200", tw.Packet(max_bytes=1200).write_raw, bytes(10**8)
    yield "pack", "max_bytes=1200", to_server.pack, [Login("a" * 10**8, "")]
    yield "stream, claimed", "max_bytes=1048576", in_stream, to_server, b"\1" + HUGE
    endless = [b"\1"] + [b"a" * 1000] * 2_000_000
    yield "stream, endless", "max_bytes=1048576", in_stream, tw.Protocol(Line), *endless
    yield "decompress", "max_bytes of 67108864", tw.decompress, frame(declaring(2**30), *GIGABYTE)
    yield "hello", "1..96", tw.Hello(to_server).agree, b"TW\1\1\0\0\0\xff" + bytes(12 * 255)
    yield "entities", "max_entities, 16384", *in_snapshot(tw.u8, dict.fromkeys(range(10**6), 0))
    blobs = dict.fromkeys(range(500), bytes(20_000))
    yield "blobs", "max_blob_bytes, 262144", *in_snapshot(bytes, blobs)
    yield "columns", "4096 columns", tw.SnapshotSender, tuple[(tw.u8,) * 5000]


Key = tuple[tw.i8, ...]


def report():
    import resource

    # Some allocators have reserved that much by now, and touched little of it.
    reserved = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (reserved + 2**30, reserved + 2**30))
    for name, words, call, *arguments in cases():
        message = "it was accepted"
        try:
            call(*arguments)
        except tw.Error as error:
            message = str(error)
        print(json.dumps([name, words, message]))


def test_each_limit_refuses_under_a_memory_cap_and_is_named():
    command = [sys.executable, "-m", "tests.ext.test_limits"]
    lines = subprocess.check_output(command, cwd=Path(__file__).parents[2]).splitlines()
    assert len(lines) > 20
    for name, words, message in map(json.loads, lines):
        assert words in message, name


if __name__ == "__main__":
    report()
