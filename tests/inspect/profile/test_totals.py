import enum
import io
import math
import random
from typing import Annotated, Any, Literal

import pytest

import tightwire as tw
from tests.inspect.capture.writers import assert_adds_up, problems
from tests.inspect.profile.game import PACKETS, STREAM, Move, Say, protocol
from tightwire.inspect import ProfiledSender, profile


def fields(result):
    return {(field.path, field.kind): field for event in result.events for field in event.fields}


def test_each_field_has_its_bits_and_its_range():
    result = profile([protocol.encode(Move(-1.5, 10), Move(2, 17), Say("héé"))], protocol)
    assert [(each.name, each.count, each.bytes) for each in result.events] == [
        ("Move", 2, 18),
        ("Say", 1, 7),
    ]
    assert {key: (each.bits, each.used, each.tighter) for key, each in fields(result).items()} == {
        ("Move", "id"): (16, None, None),
        ("Move.x", "value"): (34, (-1.5, 2), "Range(-1.5, 2, step=0.01)"),
        ("Move.tick", "value"): (64, (10, 17), "Range(10, 17)"),
        ("Move.sprint", "value"): (2, (0, 0), None),
        ("Move.stamina", "value"): (16, (0, 0), "Range(0, 0)"),
        ("Move", "padding"): (12, None, None),
        ("Say", "id"): (8, None, None),
        ("Say.text", "length"): (8, (5, 5), "MaxLen(3)"),
        ("Say.text", "value"): (40, (3, 3), None),
    }
    assert fields(result)["Move.x", "value"].allowed == (-512, 512)


@pytest.mark.parametrize(
    ("declared", "bare", "values"),
    [
        (tw.u32, int, [5, 260, 17]),
        (tw.u64, int, [2**64 - 1, 2**64 - 8]),
        (int, int, [-3000, 3000, 2900]),
        (Annotated[float, tw.Range(-512, 512, step=0.01)], float, [-0.07, 1.15, 0.29]),
        (Annotated[float, tw.Range(0, 1000, step=1 / 3)], float, [1 / 3, 14 / 3]),
        (tw.f32, float, [-17.123, 0.1, 250.7]),
        (float, float, [0.00012, 0.0391]),
        (float, float, [0.29, 0.29]),
        (str, str, ["漢字", "abc", ""]),
        (bytes, bytes, [b"1234567", b""]),
        (list[bool], list[bool], [[True] * 4, []]),
        (dict[bool, bool], dict[bool, bool], [{True: False}]),
    ],
)
def test_tighter_marker_holds_the_values_and_saves_what_it_says(declared, bare, values):
    result = profile([tw.encode(value, declared) for value in values], declared)
    [field] = [each for each in fields(result).values() if each.tighter]
    tighter = Annotated[bare, eval(field.tighter, vars(tw).copy())]
    before, after = tw.Packet(), tw.Packet()
    for value in values:
        before.write(value, declared)
        after.write(before.read(declared), tighter)
    assert before.bit_length - after.bit_length == field.saved_bits > 0


@pytest.mark.parametrize(
    ("item", "value", "marker"),
    [
        (tw.u8, 0, "Range(0, 1)"),
        (tw.u64, 2**64 - 1, f"Range({2**64 - 2}, {2**64 - 1})"),
        (float, 2, "Range(2, 2.01, step=0.01)"),
        (bytes, b"", "MaxLen(1)"),
    ],
)
def test_item_that_never_changes_keeps_the_bit_that_a_collection_needs(item, value, marker):
    result = profile([tw.encode([value] * 3, list[item])], list[item])
    assert marker in [field.tighter for field in fields(result).values() if field.path == "[]"]


def test_enums_and_flags_show_their_values_if_those_are_numbers():
    team, keys = enum.Enum("Team", "RED GREEN BLUE"), enum.Flag("Keys", "UP DOWN FIRE")
    named = enum.Enum("Named", {"LONG": "long", "X": "x"})
    kind = tuple[team, keys, named, Literal["a", "bcd"]]
    values = [(team.RED, keys.UP, named.X, "a"), (team.GREEN, keys(3), named.LONG, "bcd")]
    found = fields(profile([tw.encode(value, kind) for value in values], kind))
    spans = [(found[f"[{at}]", "value"].used, found[f"[{at}]", "value"].allowed) for at in range(4)]
    assert spans == [((1, 2), (1, 3)), ((1, 3), (0, 7)), (None, None), (None, None)]


def test_bit_saved_beside_whole_bytes_saves_no_byte():
    [event] = profile([protocol.encode(Say("x" * size)) for size in range(20)], protocol).events
    assert sum(field.saved_bits for field in event.fields) == 20 and event.saved_bytes == 0


def test_only_whole_bytes_of_an_event_are_saved():
    kind = tuple[tw.u8, Annotated[int, tw.Range(0, 7)]]
    for most, saved in (100, 0), (31, 10):
        packets = [tw.encode(each, kind) for each in [(0, 0), (most, 7)] * 5]
        [event] = profile(packets, kind).events
        assert event.saved_bytes == saved and event.fields[0].tighter == f"Range(0, {most})"


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (tw.u8, [0, 255]),
        (float, [0, math.inf]),
        (float, [math.nan]),
        (float, [-1e300, 1e300]),
        (Annotated[float, tw.Angle(step=1)], [1, 2]),
        (Any, [1, "abc", [2.5]]),
    ],
)
def test_nothing_is_suggested_where_no_range_would_help(kind, values):
    result = profile([tw.encode(value, kind) for value in values], kind)
    assert not any(field.tighter for field in fields(result).values())


def test_nested_fields_and_unknown_events_add_up():
    Colour = enum.Enum("Colour", "RED GREEN BLUE")

    class Item(tw.Message):
        colour: Colour
        owner: tw.u16 | None

    class Chest(tw.Message, id=(3, 1)):
        items: dict[str, list[Item]]
        last: Move | Say
        extra: Any

    colour = Colour.RED
    sized = tw.Protocol(Chest, Say, size=tw.varuint)
    chest = Chest({"a": [Item(colour, None), Item(colour, 9)]}, Say("x"), {"k": [1, None]})
    data = sized.encode(chest, Say("y"))
    result = profile([data], tw.Protocol(Chest, size=tw.varuint))
    assert_adds_up(result, len(data))
    assert [event.name for event in result.events] == ["Chest", "Unknown"]
    assert fields(result)["Chest.items[][].owner", "presence"].count == 2


def test_packet_that_fails_is_counted_and_adds_nothing():
    half_good = protocol.encode(Move(500, 10**6)) + b"\x02\x05a"
    result = profile([*PACKETS, half_good, b"\x09"], protocol)
    assert fields(result) == fields(profile(PACKETS, protocol))
    assert result.packets == 42 and problems(result) == {"undecodable": (2, len(half_good) + 1)}
    assert result.problems[0].first.startswith("packet 41: Say.text")


@pytest.mark.parametrize("start", ["", "\ufeff", "\n\r\r\n", "# a match\r\n"])
def test_file_of_hex_gives_the_profile_of_its_packets(start):
    text = start + "\r\n\r\n".join(packet.hex(":").upper() for packet in PACKETS)
    file = io.BytesIO(text.encode())
    assert profile(file, protocol) == profile(PACKETS, protocol)
    assert not file.closed


def test_bad_hex_is_reported_with_its_line():
    with pytest.raises(tw.DecodeError, match="line 3"):
        profile(io.BytesIO(b"0200\n\n02zz\n"), protocol)


@pytest.mark.parametrize("source", ["match.pcap", b"\2\0", io.StringIO("0200"), [2]])
def test_source_of_another_type_is_refused(source):
    with pytest.raises(TypeError):
        profile(source, protocol)


def test_timeline_widens_and_keeps_every_byte():
    result = profile(PACKETS * 100, protocol)
    assert (result.seconds, result.interval, len(result.events[0].over_time)) == (None, 32, 125)
    assert sum(event.over_time[0] for event in result.events) == sum(map(len, PACKETS[:32]))
    assert_adds_up(result, 100 * len(STREAM))


def test_no_packets_give_an_empty_profile():
    result = profile([], protocol)
    assert str(result) == "0 bytes in 0 events, from 0 packets." and str(result) in result.to_html()


def test_sender_reports_its_bits_in_the_same_form_and_sends_the_same():
    plain, profiled = (
        tw.SnapshotSender(Move, seed=1),
        ProfiledSender(tw.SnapshotSender(Move, seed=1)),
    )
    receiver, rng, sent = tw.SnapshotReceiver(Move), random.Random(0), []
    assert profiled.profile().events == ()
    for tick in range(50):
        world = {id: Move(rng.uniform(-500, 500), tick) for id in range(20)}
        options = {"visible": range(15), "max_bytes": 30, "priority": {3: math.inf}}
        options |= {"tick": tick, "owned": {3}}
        sent.append(profiled.encode(world, **options))
        assert sent[-1] == plain.encode(world, **options)
        receiver.decode(sent[-1])
        plain.ack(receiver.ack)
        profiled.ack(receiver.ack)
    result = profiled.profile()
    [event] = result.events
    assert (result.packets, event.over_time) == (50, tuple(map(len, sent)))
    assert sum(field.bits for field in event.fields) == pytest.approx(8 * result.bytes)
    assert event.fields[0].path == "Move.x"
    assert "Move.x" in str(result) and "Move.x" in result.to_html()


@pytest.mark.parametrize(("ordered", "delta_header"), [(False, 3), (True, 1)])
def test_sender_counts_headers_by_the_sort_of_stream(ordered, delta_header):
    sender = ProfiledSender(tw.SnapshotSender(Move, ordered=ordered))
    receiver = tw.SnapshotReceiver(Move, ordered=ordered)
    for tick in range(5):
        receiver.apply(sender.encode({1: Move(tick, tick)}))
        sender.ack(receiver.ack)
    bits = {field.path: field.bits for field in sender.profile().events[0].fields}
    assert bits["(headers)"] == 8 * (9 + 4 * delta_header)


def test_sender_counts_a_keyframe_apart_and_a_failed_packet_not_at_all():
    sender = ProfiledSender(tw.SnapshotSender(Move, ordered=True))
    first = sender.encode({1: Move(1, 2)})
    with pytest.raises(tw.EncodeError):
        sender.encode({1: None})
    keyframe = sender.keyframe()
    assert tw.SnapshotReceiver(Move, ordered=True).decode(keyframe) == {1: Move(1, 2)}
    [event] = sender.profile().events
    bits = {field.path: field.bits for field in event.fields}
    assert event.over_time == (len(first), len(keyframe))
    assert bits.pop("(keyframes)") == 8 * len(keyframe)
    assert sum(bits.values()) == pytest.approx(8 * len(first))
