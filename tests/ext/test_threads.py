"""Threads share classes and plans freely. What is meant for one may raise, but never crashes.

These matter most on free-threaded Python, under ThreadSanitizer: see docs/platforms.md.
"""

import contextlib
import enum
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

import pytest

import tightwire as tw

THREADS = 4
ROUNDS = 300


@pytest.fixture(autouse=True)
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def together(*jobs, rounds=ROUNDS):
    """Runs each job in a thread of its own, with the number of the round."""
    start = threading.Barrier(len(jobs))

    def repeat(job):
        start.wait()
        for number in range(rounds):
            job(number)

    with ThreadPoolExecutor(len(jobs)) as threads:
        for done in [threads.submit(repeat, job) for job in jobs]:
            done.result()


def game():
    """New classes, so that the threads also race to compile them."""
    Buttons = enum.Flag("Buttons", [f"B{bit}" for bit in range(10)])

    class Point(tw.Message):
        x: Annotated[float, tw.Range(0, 100, step=0.5)]
        lit: bool

    class Unit(tw.Message, id=1):
        name: str
        buttons: Buttons
        path: list[Point]
        scores: dict[str, int]
        extra: Annotated[Any, tw.Since(2)] = None
        alias: Annotated[str, tw.Via(bytes, str.encode, bytes.decode)] = ""

    def unit(number):
        path = [Point(number % 100, True) for _ in range(number % 20)]
        return Unit(f"é{number}", Buttons(number % 1024), path, {"hits": number << 20})

    return Unit, unit


def test_threads_share_classes_plans_and_protocols():
    kind, unit = game()
    protocol = tw.Protocol(kind)

    def work(number):
        value, version = unit(number), number % 70
        assert tw.decode(tw.encode(value), kind) == value
        assert tw.decode(tw.encode(value, version=version), kind, version=version) == value
        assert protocol.decode(protocol.encode(value, value)) == [value, value]
        assert tw.decode(tw.encode([value], list[kind]), list[kind]) == [value]
        packet = tw.Packet(format=(tw.formats.JAVA, tw.formats.NATIVE)[number % 2])
        packet.write_uint(1, 1 + number % 64)
        assert packet.read_uint(1 + number % 64) == 1

    together(*[work] * THREADS)


def test_value_may_change_while_it_is_encoded():
    kind, unit = game()
    shared = unit(19)
    shared.extra = [{"key": [1.5]}]

    def change(number):
        shared.name = f"name {number}"
        shared.path[:] = unit(number).path
        shared.scores[f"key {number % 9}"] = number << 30
        shared.scores.pop(f"key {(number + 5) % 9}", None)
        shared.extra = [{f"key {number}": [number / 3] * (number % 7)}]
        for point in shared.path[:]:
            point.__init__(number % 99 + 0.5, False)

    def encode(number):
        with contextlib.suppress(tw.EncodeError):
            assert type(tw.decode(tw.encode(shared), kind)) is kind
        with contextlib.suppress(tw.EncodeError):
            tw.package.dumps([shared.scores, shared.extra])

    together(change, change, encode, encode)


def test_one_packet_survives_many_threads():
    kind, unit = game()
    packet = tw.Packet()

    def write(number):
        with contextlib.suppress(tw.Error):
            packet.write(unit(number))
            packet.write_u32(number)
            packet.write_raw(bytes(number))

    def read(number):
        for call in packet.read_u8, lambda: packet.read(kind), packet.__bytes__, packet.rewind:
            with contextlib.suppress(tw.Error):
                call()

    def reset(number):
        with contextlib.suppress(tw.Error):
            packet.__init__(b"abc") if number % 2 else packet.truncate(packet.bit_length // 2)

    together(write, write, read, reset)


def test_one_parser_gives_each_event_to_one_thread():
    kind, unit = game()
    protocol, received = tw.Protocol(kind), []
    parser = protocol.parser()

    def feed(number):
        data = protocol.encode(unit(number))
        while True:
            with contextlib.suppress(tw.Error):  # Another thread is inside a read.
                return parser.feed(data)

    def drain(number):
        with contextlib.suppress(tw.Error):
            for event in parser:
                received.append(event.name)

    together(feed, drain, drain)
    drain(None)
    assert sorted(received) == sorted(f"é{number}" for number in range(ROUNDS))


def test_senders_share_a_world_that_another_thread_captures():
    kind, unit = game()
    world = tw.SnapshotWorld(kind)

    def client():
        sender, receiver = tw.SnapshotSender(kind), tw.SnapshotReceiver(kind)

        def tick(number):
            seen = receiver.decode(sender.encode(world))
            assert len({each.name for each in seen.values()}) <= 1
            sender.ack(receiver.ack)

        return tick

    together(
        lambda number: world.capture(dict.fromkeys(range(9), unit(number))), client(), client()
    )


def test_one_sender_and_receiver_survive_many_threads():
    kind, unit = game()
    sender, receiver = tw.SnapshotSender(kind), tw.SnapshotReceiver(kind)

    def tick(number):
        packet = sender.encode({id: unit(number + id) for id in range(5)}, max_bytes=200)
        with contextlib.suppress(tw.DecodeError, RuntimeError):
            receiver.decode(packet)
        sender.ack(receiver.ack)

    together(*[tick] * THREADS)
