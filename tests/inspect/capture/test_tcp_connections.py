import random

import pytest

import tightwire as tw
from tests.inspect.capture import writers as w
from tests.inspect.capture.writers import CLIENT, SERVER, SYN, contents, ipv4, problems, tcp, udp
from tests.inspect.profile.game import EVENTS, PACKETS, STREAM, Move, Say, protocol
from tightwire._inspect.profile import traffic
from tightwire.inspect import profile

EXPECTED = contents(profile(PACKETS, protocol))
BACK = {"source": SERVER, "destination": CLIENT}


def read(segments, target=protocol, **options):
    return w.read(w.pcap(map(ipv4, segments)), target, to_port=SERVER, **options)


def opened(data, size, first=1, **ports):
    pieces = [tcp(data[at : at + size], first + at, **ports) for at in range(0, len(data), size)]
    return [tcp(b"", first - 1, SYN, **ports), *pieces]


@pytest.mark.parametrize("first", [1, 2**31 - 100, 2**32 - 100])
@pytest.mark.parametrize("seed", range(5))
def test_repeated_overlapping_and_shuffled_segments_count_once(seed, first):
    rng = random.Random(seed)
    syn, *segments = opened(STREAM, rng.choice([1, 7, 64]), first)
    for start in rng.sample(range(len(STREAM)), 30):
        segments.append(tcp(STREAM[start : start + rng.randrange(1, 90)], first + start))
    segments += [syn, tcp(b"", first + len(STREAM), w.FIN)]
    rng.shuffle(segments)
    result = read([syn, *segments])
    assert contents(result) == EXPECTED and not result.problems and not result.joined_late


def test_connections_are_kept_apart():
    both = zip(opened(STREAM, 9), opened(STREAM, 9, 500, source=50001), strict=True)
    result = read([segment for pair in both for segment in pair])
    assert contents(result) == contents(profile(PACKETS * 2, protocol))


def test_new_connection_on_the_same_ports_starts_afresh():
    result = read(opened(STREAM + PACKETS[1][:3], 99, 5000) + opened(STREAM, 99, 70))
    assert result.bytes == 2 * len(STREAM) and problems(result) == {"unfinished": (1, 3)}


def test_keep_alive_and_reset_add_nothing():
    end = 1 + len(STREAM)
    result = read([*opened(STREAM, 99), tcp(b"?", end - 1), tcp(b"go away", end, w.RST)])
    assert contents(result) == EXPECTED and not result.problems


def test_stream_whose_start_was_missed_is_read_from_its_earliest_segment():
    _, first, second, *rest = opened(STREAM, 20)
    result = read([second, first, *rest])
    assert contents(result) == EXPECTED and result.joined_late == 1
    assert "misses the start of 1 TCP stream" in str(result)


@pytest.mark.parametrize(("byte", "flags"), [(b"\0", 0x18), (b"\2", 0x10)])
def test_capture_that_starts_on_keep_alives_loses_nothing(byte, flags):
    result = read([tcp(byte, 0, flags)] * 2 + opened(STREAM, 20)[1:])
    assert contents(result) == EXPECTED and not result.problems
    assert result.skipped == (("TCP keep-alives", 2),)


def test_first_byte_that_was_sent_by_itself_is_no_keep_alive():
    assert contents(read([tcp(STREAM[:1], 1, 0x18), tcp(STREAM[1:], 2)])) == EXPECTED


def test_nothing_after_a_gap_is_decoded():
    syn, *segments = opened(PACKETS[1] * 6, size := len(PACKETS[1]))
    result = read([syn, *segments[:2], *segments[3:], segments[4]])
    assert result.bytes == 2 * size and problems(result) == {"gap": (1, 3 * size)}
    assert result.problems[0].first == f"frame 4: {size} bytes before it were not captured"


def test_lost_last_segment_shows_at_the_close():
    size = len(PACKETS[1])
    result = read([*opened(PACKETS[1], size), tcp(b"", 1 + 2 * size, w.FIN)])
    assert problems(result) == {"gap": (1, 0)}


def test_bad_event_ends_its_own_stream_only():
    bad = PACKETS[1] + b"\x09" + STREAM
    result = read(opened(bad, 30) + opened(STREAM, 30, source=50001))
    assert result.bytes == len(PACKETS[1] + STREAM)
    assert problems(result) == {"undecodable": (1, 1 + len(STREAM))}
    assert "frame 2" in result.problems[0].first and "id 9" in result.problems[0].first


def test_large_event_in_small_segments_is_whole():
    data = protocol.encode(Say("x" * 500_000), Say(""))
    assert contents(read(opened(data, 1400))) == contents(profile([data], protocol))


def test_stream_needs_a_protocol():
    assert "needs a protocol" in read(opened(STREAM, 99), Say).problems[0].first


def test_stream_that_holds_too_much_is_given_up_and_others_go_on(monkeypatch):
    monkeypatch.setattr(traffic, "MOST_HELD_BYTES", 20_000)
    syn, lost, *late = opened(STREAM * 40, 1000, source=50001)
    good = opened(STREAM, 10)
    result = read([*good[:3], syn, *late, lost, *good[3:]])
    assert contents(result) == EXPECTED
    assert problems(result) == {"gap": (1, 40 * len(STREAM) - 1000)}


def test_connection_that_is_quiet_longest_is_dropped(monkeypatch):
    monkeypatch.setattr(traffic, "MOST_CONNECTIONS", 2)
    segments = opened(PACKETS[1][:3], 9)
    for port in 50001, 50002:
        segments += opened(STREAM, 99, source=port)
    result = read(segments)
    assert result.bytes == 2 * len(STREAM) and "goes quiet" in result.problems[0].first


@pytest.mark.parametrize("size", [1, 5, 1000])
@pytest.mark.parametrize(("ours", "theirs"), [(3, 3), (3, 2), (1, 3)])
def test_stream_is_read_in_the_version_that_its_hellos_agree(ours, theirs, size):
    hello, reply = (bytes(tw.Hello(protocol, newest=each)) for each in (ours, theirs))
    version = min(ours, theirs)
    data = protocol.for_version(version).encode(*EVENTS)
    _, *events = opened(data, size, 1 + len(hello))
    result = read(opened(hello, size) + opened(reply + b"\xff" * 9, size, **BACK) + events)
    found = contents(result)
    assert found.pop("(hello)")[:2] == (1, len(hello)) and not result.problems
    assert found == contents(profile([data], protocol, version=version))
    w.assert_adds_up(result, len(hello + data))


def test_hellos_mark_the_start_of_streams_whose_opening_was_missed():
    hello, reply = bytes(tw.Hello(protocol)), bytes(tw.Hello(protocol, newest=1))
    _, *events = opened(protocol.for_version(1).encode(*EVENTS), 9, 1 + len(hello))
    result = read([tcp(hello, 1), tcp(reply, 1, **BACK), *events])
    assert not result.problems and not result.joined_late
    assert sum(event.count for event in result.events) == 1 + len(EVENTS)


def test_gap_in_the_other_direction_costs_this_one_nothing(monkeypatch):
    monkeypatch.setattr(traffic, "MOST_HELD_BYTES", 20_000)
    syn, _, *replies = opened(STREAM * 40, 1000, **BACK)
    ours = opened(STREAM, 10)
    result = read([*ours[:2], syn, *replies, *ours[2:]])
    assert contents(result) == EXPECTED and not result.problems


def test_each_client_has_its_own_version_over_udp():
    segments, move = [], Move(1, 2)
    for port, version in (50001, 1), (50002, 3), (50003, 99):
        hello = bytes(tw.Hello(protocol, newest=version))
        segments += [udp(hello, port), udp(hello, port)]
        segments.append(udp(bytes(tw.Hello(protocol, newest=2 + port % 2)), SERVER, port))
        segments.append(udp(protocol.for_version(min(version, 2 + port % 2)).encode(move), port))
    result = read(segments)
    counts = {field.path: field.count for event in result.events for field in event.fields}
    assert not result.problems and counts["(hello)"] == 6
    assert [counts[f"Move.{name}"] for name in ("tick", "sprint", "stamina")] == [3, 2, 1]


def test_given_version_outranks_the_hello():
    data = bytes(tw.Hello(protocol)) + protocol.for_version(1).encode(*EVENTS)
    assert read(opened(data, 99)).problems
    assert not read(opened(data, 99), version=1).problems


def test_event_that_starts_like_a_hello_is_an_event():
    class Tap(tw.Message, id=ord("T")):
        key: tw.u8

    assert read(opened(b"TW", 1), tw.Protocol(Tap)).events[0].name == "Tap"


def test_dropped_connection_keeps_its_version_or_the_capture_is_refused(monkeypatch):
    monkeypatch.setattr(traffic, "MOST_CONNECTIONS", 2)
    hello, old = bytes(tw.Hello(protocol, newest=1)), protocol.for_version(1).encode(Move(1, 2))
    others = [udp(PACKETS[1], source=port) for port in (50001, 50002)]
    datagrams = [udp(hello), *others, udp(old)]
    result = read(datagrams)
    assert not result.problems and result.bytes == len(hello + old + 2 * PACKETS[1])
    monkeypatch.setattr(traffic, "MOST_OUTDATED", 0)
    with pytest.raises(tw.Error, match="connections in old versions"):
        read(datagrams)
