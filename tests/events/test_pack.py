import random

import pytest

import tightwire as tw


class Chat(tw.Message, id=1):
    text: str


protocol = tw.Protocol(Chat)


def test_packets_fit_are_full_and_keep_the_order():
    rng = random.Random(0)
    events = [Chat("x" * rng.randrange(98)) for _ in range(500)]
    mixed = [protocol.encode(event) if rng.random() < 0.5 else event for event in events]
    packets = protocol.pack(iter(mixed), max_bytes=100)
    decoded = [protocol.decode(packet) for packet in packets]
    assert [event for each in decoded for event in each] == events
    assert max(map(len, packets)) <= 100
    for packet, following in zip(packets, decoded[1:], strict=False):
        assert len(packet + protocol.encode(following[0])) > 100


def test_no_events_make_no_packets():
    assert protocol.pack([]) == protocol.pack([b""]) == []


def test_the_default_size_is_1200_bytes():
    assert list(map(len, protocol.pack([Chat("x" * 1197), Chat("")]))) == [1200, 2]


@pytest.mark.parametrize("prepare", [lambda event: event, protocol.encode])
def test_an_event_too_large_is_named_with_both_sizes(prepare):
    with pytest.raises(tw.EncodeError) as caught:
        protocol.pack([Chat("ok"), prepare(Chat("x" * 1198))])
    assert str(caught.value) == "Chat: the event takes 1201 bytes, above max_bytes=1200"


def test_events_encoded_together_are_parted_when_they_must_be():
    joined = protocol.encode(Chat("abc"), Chat("def"), Chat("ghi"))
    assert protocol.pack([joined], max_bytes=10) == [joined[:10], joined[10:]]


def test_large_bytes_that_are_no_events_are_refused():
    with pytest.raises(tw.EncodeError, match="cannot be split into events"):
        protocol.pack([b"\x09" * 50], max_bytes=10)
