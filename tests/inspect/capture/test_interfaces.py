"""Captures in which a packet shows on each interface that it crosses."""

import struct

import pytest

from tests.inspect.capture import writers as w
from tests.inspect.capture.writers import (
    CLIENT,
    SERVER,
    contents,
    ipv4,
    ipv6,
    problems,
    read,
    tcp,
    udp,
)
from tests.inspect.profile.game import EVENTS, PACKETS, STREAM, protocol
from tightwire import Hello
from tightwire.inspect import profile

EXPECTED = contents(profile(PACKETS, protocol))
COPIES = "copies from another interface"
IN, OUT = 0, 4
CONTAINER = bytes([172, 17, 0, 2])


def capture(form, sightings):
    """Each sighting is a time in microseconds, an interface, a direction and an IP packet."""
    blocks = [w.section(), *[w.interface({"cooked": 113, "cooked 2": 276}.get(form, 101))] * 3]
    for time, index, direction, packet in sightings:
        head = {
            "cooked": struct.pack(">3H8xH", direction, 1, 6, 0x800),
            "cooked 2": struct.pack(">H2xIHBB8x", 0x800, index, 1, direction, 6),
        }.get(form, b"")
        blocks.append(w.packet_block(head + packet, time, on=0 if head else index))
    return b"".join(blocks)


def into_container(segments, *, numbered=True):
    """From the network card, through NAT, to a bridge and then its port."""
    for at, segment in enumerate(segments, 1):
        id, time = at * numbered, 10_000 * at
        yield time, 0, IN, ipv4(segment, id=id)
        for index in 1, 2:
            yield time + 9 * index, index, OUT, ipv4(segment, id=id, hops=63, to=CONTAINER)


@pytest.mark.parametrize("form", ["cooked", "cooked 2", "interfaces"])
@pytest.mark.parametrize("transport", ["udp", "tcp"])
def test_packet_that_crosses_nat_and_a_bridge_counts_once(form, transport):
    stream = [tcp(STREAM[at : at + 50], 1 + at) for at in range(0, len(STREAM), 50)]
    segments = list(map(udp, PACKETS)) if transport == "udp" else [tcp(b"", 0, w.SYN), *stream]
    result = read(capture(form, into_container(segments)))
    assert contents(result) == EXPECTED and not result.problems and not result.joined_late
    assert dict(result.skipped)[COPIES] == 2 * len(segments)


@pytest.mark.parametrize("form", ["cooked 2", "interfaces"])
def test_same_bytes_that_were_sent_again_count_again(form):
    result = read(capture(form, into_container([udp(PACKETS[1])] * 5, numbered=False)))
    assert (result.packets, result.skipped) == (5, ((COPIES, 10),))


def test_interfaces_may_be_written_in_batches():
    packets = [ipv6(udp(each)) for each in PACKETS]
    sightings = [(at, index, IN, each) for index in (1, 0) for at, each in enumerate(packets)]
    assert contents(read(capture("interfaces", sightings))) == EXPECTED


def test_same_bytes_for_two_players_on_two_interfaces_are_two_packets():
    sent = [ipv4(udp(PACKETS[1]), id=0, to=bytes([10, 0, 0, player])) for player in (1, 2)]
    result = read(capture("cooked 2", [(at, at, OUT, each) for at, each in enumerate(sent)]))
    assert (result.packets, result.skipped) == (2, ())


def test_same_bytes_much_later_on_another_interface_are_no_copy():
    packet = ipv6(udp(PACKETS[1]))
    assert read(capture("cooked 2", [(0, 0, IN, packet), (5 * 10**6, 1, IN, packet)])).packets == 2


def test_capture_that_cannot_tell_a_copy_from_a_repeat_says_so():
    packet = ipv6(udp(PACKETS[1]))
    result = read(capture("cooked", [(time, 0, OUT, packet) for time in (0, 9, 16_000)]))
    assert result.bytes == 2 * len(PACKETS[1])
    assert problems(result) == {"ambiguous": (1, len(PACKETS[1]))}
    assert "LINUX_SLL2" in result.problems[0].first


def test_hello_that_comes_back_from_behind_nat_sets_the_version():
    reply = bytearray(ipv4(udp(bytes(Hello(protocol, newest=1)), SERVER, CLIENT)))
    reply[12:16] = CONTAINER
    segments = [udp(bytes(Hello(protocol))), udp(protocol.for_version(1).encode(*EVENTS))]
    sightings = list(into_container(segments))
    sightings.insert(3, (15_000, 2, IN, bytes(reply)))
    assert not read(capture("cooked 2", sightings)).problems
