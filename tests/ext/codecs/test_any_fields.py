import gc
from typing import Annotated, Any

import pytest

import tightwire as tw

PRESETS = [name for name, value in vars(tw.formats).items() if isinstance(value, tw.Format)]
EXTRA = {"name": "ada", "tags": ["name", ("ada", -70000)], (1, "é"): {"name": 0.1, "b": b"\0"}}


class Note(tw.Message, id=1):
    flag: bool
    extra: Any
    more: list[Any]
    options: dict[str, Any]
    maybe: Any | None = None


NOTE = Note(True, EXTRA, ["ada", EXTRA, 2**80], {"ada": [EXTRA, EXTRA]}, 1.5)


@pytest.mark.parametrize("preset", PRESETS)
def test_any_works_in_every_format(preset):
    format = getattr(tw.formats, preset)
    assert tw.decode(tw.encode(NOTE, format=format), Note, format=format) == NOTE


def test_byte_order_and_encoding_do_not_change_the_bytes():
    format = tw.Format(byte_order="big", bool_bits=8, length=tw.u32, encoding="utf-16-le")
    assert tw.encode(EXTRA, Any, format=format) == tw.package.dumps(EXTRA)


def test_each_field_numbers_its_own_strings():
    assert tw.encode(("ab", "ab"), tuple[Any, Any]).hex() == "4ac3c494868901"


def test_errors_name_the_field_and_the_place_inside_it():
    with pytest.raises(tw.EncodeError) as caught:
        tw.encode(Note(True, None, [0, {"a": (1, {2})}], {}))
    assert caught.value.path == "Note.more[1]['a'][1]"
    with pytest.raises(tw.TruncatedError) as caught:
        tw.decode(tw.encode(Note(True, {"a": [0, "x" * 40]}, [], {}))[:20], Note)
    assert caught.value.path == "Note.extra['a'][1]"


def test_levels_around_the_field_count_towards_the_limit():
    value = []
    for _ in range(63):
        value = [value]
    assert tw.decode(tw.encode((value[0],), tuple[Any]), tuple[Any]) == (value[0],)
    with pytest.raises(tw.EncodeError, match="64 levels"):
        tw.encode((value,), tuple[Any])
    with pytest.raises(tw.DecodeError, match="64 levels"):
        tw.decode(tw.package.dumps(value), tuple[Any])


def test_failed_write_leaves_packet_unchanged():
    packet = tw.Packet()
    packet.write_uint(5, 3)
    with pytest.raises(tw.EncodeError):
        packet.write(["fine", 1, object()], Any)
    assert (bytes(packet), packet.bit_length) == (b"\x05", 3)


def test_bits_past_the_end_of_a_packet_are_not_read():
    for value in None, 9, 1000, 70000, 0.1, "text", ["a", "a"]:
        packet = tw.Packet()
        packet.write(value, Any)
        packet.truncate(packet.bit_length - 1)
        with pytest.raises(tw.TruncatedError):
            packet.read(Any)


@pytest.mark.parametrize(
    ("annotation", "reason"),
    [
        (dict[Any, int], "keys cannot be Any"),
        (dict[tuple[int, Any], int], "keys cannot be Any"),
        (Annotated[Any, tw.MaxLen(3)], "does not fit"),
        (Annotated[list[Any], tw.Rest()], "cannot be told from padding"),
    ],
)
def test_bad_declarations_are_refused(annotation, reason):
    with pytest.raises(tw.SchemaError, match=reason):
        tw.encode(None, annotation)


def test_a_cycle_through_an_any_field_is_collected():
    class Box(tw.Message):
        content: Any

    freed = []

    class Witness:
        def __del__(self):
            freed.append(True)

    box = Box([Witness()])
    box.content.append(box)
    del box
    gc.collect()
    assert freed


@pytest.mark.parametrize("format", [tw.formats.NATIVE, tw.formats.BITBUFFER])
@pytest.mark.parametrize("chunk", [1, 2, 3, 7, 50])
def test_a_stream_gives_the_same_events_however_it_is_cut(chunk, format):
    protocol = tw.Protocol(Note, format=format)
    data = protocol.encode(NOTE, NOTE)
    parser = protocol.parser()
    events = []
    for start in range(0, len(data), chunk):
        parser.feed(data[start : start + chunk])
        events += parser
    assert repr(events) == repr([NOTE, NOTE])


@pytest.mark.parametrize("make", [list, lambda items: dict(zip(items, items, strict=True))])
def test_a_stream_does_not_read_finished_items_again(make):
    protocol = tw.Protocol(Note)
    note = Note(True, make([f"marked {n}" for n in range(300)]), [], {})
    data = protocol.encode(note)
    parser = protocol.parser()
    parser.feed(data[:-200])
    assert list(parser) == []

    def first_string():
        """The object that a half-built list or dict holds; reading again would make another."""
        for holder in gc.get_objects():
            if type(holder) is list and (items := gc.get_referents(holder)):
                for item in items:
                    if type(item) is str and item == "marked 0" and item is not sent:
                        return item
        raise AssertionError

    sent = next(iter(note.extra))
    early = first_string()
    events = []
    for byte in data[-200:]:
        parser.feed(bytes([byte]))
        events += parser
    assert events == [note]
    assert next(iter(events[0].extra)) is early
