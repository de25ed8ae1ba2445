"""When, magic numbers, Checksum, Align, ByteOrder, Encoding, Alphabet and Custom."""

import dataclasses
import enum
import zlib
from typing import Annotated, Literal

import pytest

import tightwire as tw
from tests.helpers.wire import (
    NETWORK,
    Nibble,
    cannot_declare,
    carries,
    cuts_are_truncated,
    message,
    refuses,
    rejects,
)

Crc = Annotated[tw.u32, tw.Checksum(zlib.crc32)]
Parts = enum.Flag("Parts", "PORT NAME")
Kind = enum.Enum("Kind", "PING DATA")


@pytest.mark.parametrize(
    ("kind", "condition", "yes", "no"),
    [
        (tw.u8, {"mask": 0x81}, 1, 0x7E),
        (tw.i8, {"mask": 0x80}, -1, 1),
        (Annotated[Parts, tw.u8], {"mask": Parts.NAME}, Parts.NAME | Parts.PORT, Parts.PORT),
        (tw.u8, {"equals": 0}, 0, 1),
        (Annotated[bool, tw.u8], {"equals": False}, False, True),
        (Annotated[Kind, tw.u8], {"equals": Kind.DATA}, Kind.DATA, Kind.PING),
        (Annotated[Kind | int, tw.u8], {"equals": 9}, 9, Kind.PING),
        (Annotated[str, tw.Fixed(4)], {"equals": "STLG"}, "STLG", "SEND"),
    ],
)
def test_when_follows_an_earlier_field(kind, condition, yes, no):
    cls = message(kind=kind, extra=Annotated[tw.u8 | None, tw.When("kind", **condition)])
    carries(cls(yes, 7), cls, tw.encode(yes, kind).hex() + "07")
    carries(cls(no, None), cls, tw.encode(no, kind).hex())
    refuses(cls(yes, None), cls, "M.extra: it is None, but needs a value when kind is")
    refuses(cls(no, 7), cls, "M.extra: it is 7, but must be None when kind is")


def test_when_does_not_hold_if_its_field_is_absent():
    header = message(flags=tw.u8)
    cls = message(
        header=Annotated[header | None, tw.Rest()],
        name=Annotated[str | None, tw.When("header.flags", mask=1), tw.Until(0)],
    )
    carries(cls(None, None), cls, "")
    carries(cls(header(1), "a"), cls, "016100")


def test_when_and_count_work_in_a_dataclass():
    @dataclasses.dataclass
    class Plain:
        n: tw.u8
        data: Annotated[bytes | None, tw.When("n", mask=0xFF), tw.Count("n")]

    carries([Plain(2, b"ab"), Plain(0, None)], list[Plain], "02 026162 00")


class Greeting(tw.Message):
    magic: Annotated[Literal[0xCAFE], tw.u16] = tw.field(init=False)
    number: Nibble
    spare: Annotated[Literal[0], tw.Bits(4)] = tw.field(init=False)


def test_magic_number_is_written_checked_and_not_asked_for():
    carries(Greeting(5), Greeting, "feca05")
    rejects("ffca05", Greeting, "Greeting.magic: 51967 does not stand for")
    rejects("feca15", Greeting, "Greeting.spare: 1 does not stand for")
    refuses(1, Annotated[Literal[0], tw.u8], "1 is not one of")


def test_magic_and_checksum_need_no_default_beside_other_markers_and_forward_references():
    class Early(tw.Message):
        later: "Later"
        magic: Annotated[Literal[-2], tw.i8, tw.Align()] = tw.field(init=False)
        total: Annotated[tw.u16, tw.Checksum(sum), tw.Align()] = tw.field(init=False)

    class Later(tw.Message):
        number: Nibble

    assert tw.encode(Early(Later(3))).hex() == "03fe0101"


class Checked(tw.Message):
    text: str
    crc: Crc = tw.field(init=False)


def test_checksum_is_computed_whatever_the_field_holds():
    data = tw.encode(Checked("hi"))
    assert data == b"\2hi" + zlib.crc32(b"\2hi").to_bytes(4, "little")
    decoded = tw.decode(data, Checked)
    assert (decoded.text, decoded.crc) == ("hi", zlib.crc32(b"\2hi"))
    decoded.text = "ho"
    assert tw.encode(decoded) == tw.encode(Checked("ho"))


def test_checksum_catches_every_flipped_bit():
    number = int.from_bytes(tw.encode(Checked("hi")))
    for bit in range(56):
        with pytest.raises(tw.DecodeError):
            tw.decode((number ^ 1 << bit).to_bytes(7), Checked)


@pytest.mark.parametrize("format", [None, NETWORK])
@pytest.mark.parametrize("inner", [Checked, Annotated[Checked, tw.Prefix(tw.u16)]])
def test_checksum_covers_its_own_message_alone(format, inner):
    types, text = tuple[Nibble, inner], "x" * 3000
    data = tw.encode((9, Checked(text)), types, format=format)
    assert tw.decode(data, types, format=format)[1].crc == zlib.crc32(tw.encode(text, str))


def test_checksum_errors_name_their_cause():
    cls = message(head=Nibble, crc=Crc)
    refuses(cls(1, 0), cls, "M.crc: a checksum needs whole bytes before it, not 4 bits")
    rejects("0000000000", cls, "M.crc: a checksum needs whole bytes")
    narrow = message(head=tw.u16, total=Annotated[tw.u8, tw.Checksum(sum)])
    refuses(narrow(0xFFFF, 0), narrow, r"M.total: 510 is outside 0\.\.255")
    rejects("010204", narrow, "M.total: the checksum is 4, but the bytes before it give 3")
    broken = message(crc=Annotated[tw.u8, tw.Checksum(lambda data: data[0])])
    refuses(broken(0), broken, "M.crc: .*IndexError")
    rejects("00", broken, "M.crc: .*IndexError")


def test_align_pads_to_the_packets_next_byte():
    aligned = Annotated[tw.u8, tw.Align()]
    carries((True, 5, 6), tuple[bool, aligned, aligned], "010506")
    carries((True, 5), tuple[bool, aligned], "8005", NETWORK)
    packet = tw.Packet()
    packet.write_bool(True)
    packet.write(5, aligned)
    assert bytes(packet).hex() == "0105"
    assert (packet.read_bool(), packet.read(aligned)) == (True, 5)


def test_align_comes_before_an_optionals_flag():
    carries((True, None), tuple[bool, Annotated[tw.u8 | None, tw.Align()]], "0100")


def test_byte_order_covers_one_field_and_all_inside_it():
    big = tw.ByteOrder("big")
    carries((1, 1), tuple[Annotated[tw.u16, big], tw.u16], "0001 0100")
    carries(1.0, Annotated[tw.f32, big], "3f800000")
    carries([1], Annotated[list[tw.u16], tw.Prefix(tw.u16), big], "0001 0001")
    carries(1, Annotated[int, tw.Bits(24), tw.ByteOrder("little")], "010000", NETWORK)


def test_encoding_counts_bytes_or_units():
    carries("a😀", Annotated[str, tw.Encoding("utf-16-le")], "06 61003dd800de")
    carries("a😀", Annotated[str, tw.Encoding("utf-16-be", count="units")], "03 0061d83dde00")
    carries(("é", "é"), tuple[Annotated[str, tw.Encoding("cp1252")], str], "01e9 02c3a9")
    rejects("03610062", Annotated[str, tw.Encoding("utf-16-le")], "not valid utf-16-le")


@pytest.mark.parametrize("format", [None, NETWORK])
def test_wide_text_ends_and_pads_with_whole_units(format):
    little, big = tw.Encoding("utf-16-le", count="units"), tw.Encoding("utf-16-be")
    carries("aĀ", Annotated[str, little, tw.Until(0)], "6100 0001 0000", format)
    carries("\u0a00", Annotated[str, big, tw.Until(10)], "0a00 000a", format)
    carries("aĀ", Annotated[str, little, tw.Fixed(3)], "6100 0001 0000", format)
    cuts_are_truncated(bytes.fromhex("610000010000"), Annotated[str, little, tw.Until(0)], format)


def test_legacy_encoding_may_not_swap_in_a_look_alike():
    refuses("¥", Annotated[str, tw.Encoding("shift_jis")], "cannot store")


def test_alphabet_packs_indices_and_counts_characters():
    digits = Annotated[str, tw.Alphabet("0123456789")]
    carries("123", digits, "03 1230", NETWORK)
    carries("123", Annotated[digits, tw.Fixed(3)], "2103")
    carries("漢😀", Annotated[str, tw.Alphabet("😀漢"), tw.MaxLen(3)], "06")
    refuses("12a", digits, "holds 'a', which its Alphabet lacks")
    refuses("12", Annotated[digits, tw.Fixed(3)], "Fixed at 3")
    rejects("010a", digits, "10 is outside the Alphabet's")


def custom(write=lambda packet, value: packet.write_u8(value), read=tw.Packet.read_u8):
    return Annotated[int, tw.Custom(write, read)]


def test_custom_works_in_the_surrounding_format_at_any_offset():
    twelve = custom(lambda p, value: p.write_uint(value, 12), lambda p: p.read_uint(12))
    carries((1, 0x234, 5), tuple[Nibble, twelve, Nibble], "123450", NETWORK)
    carries((1, 0x234, 5), tuple[Nibble, twelve, Nibble], "412305")
    cuts_are_truncated(bytes.fromhex("412305"), tuple[Nibble, twelve, Nibble])


def test_custom_may_align_and_patch_what_it_wrote():
    def write(packet, value):
        packet.align_write()
        start = packet.write_pos
        packet.write_u16(0)
        packet.write_pos = start
        packet.write_u8(value)

    aligned = custom(write, lambda packet: packet.align_read() or packet.read_u16())
    carries((1, 2, 3), tuple[Nibble, aligned, Nibble], "01020003")


def test_custom_sees_only_its_prefixed_message():
    left = Annotated[bytes, tw.Custom(tw.Packet.write_raw, tw.Packet.read_rest)]
    carries(((b"a",), 7), tuple[Annotated[tuple[left], tw.Prefix(tw.u8)], tw.u8], "0161 07")


def test_custom_failures_have_the_fields_path():
    cls = message(n=custom())
    refuses(cls(256), cls, r"M.n: 256 is outside 0\.\.255")
    cls = message(n=custom(lambda p, value: 1 / 0, lambda p: 1 / 0))
    refuses(cls(1), cls, "M.n: .*ZeroDivisionError")
    rejects("00", cls, "M.n: .*ZeroDivisionError")


def test_custom_must_move_so_that_lists_stay_bounded():
    idle = custom(lambda p, value: None, lambda p: 0)
    refuses([1], list[idle], "at least one bit")
    rejects("0100", list[idle], "at least one bit")


def test_custom_reader_cannot_change_the_bytes():
    rejects("00", custom(read=lambda packet: packet.clear()), "cannot be changed")


def test_custom_recursion_stops_at_the_limit():
    endless = custom(lambda p, value: p.write(value, endless), lambda p: p.read(endless))
    refuses(1, endless, "nesting goes past")
    rejects("00", endless, "nesting goes past")


@pytest.mark.parametrize(
    ("reason", "annotation"),
    [
        ("does not fit int", Annotated[tw.u8, tw.When("n", mask=1)]),
        ("must name an earlier field", Annotated[tw.u8 | None, tw.When("nope", mask=1)]),
        ("must name an integer or a Flag", Annotated[tw.u8 | None, tw.When("name", mask=1)]),
        ("may arrive with another value", Annotated[tw.u8 | None, tw.When("x", equals=0.1)]),
        ("the storage holds", Annotated[Literal[256], tw.u8]),
        ("only fits a message's field", list[Crc]),
        ("does not fit bytes", Annotated[bytes, tw.Checksum(sum)]),
        ("does not fit bytes", Annotated[bytes, tw.Encoding("ascii")]),
        ("not whole units", Annotated[str, tw.Encoding("utf-16-le"), tw.Fixed(3)]),
        ("without an Alphabet", Annotated[str, tw.Alphabet("ab"), tw.Until(0)]),
        ("told from padding", Annotated[str, tw.Alphabet("ab"), tw.Rest()]),
        ("must be called", Annotated[tw.u8, tw.Align]),
    ],
)
def test_marker_that_cannot_work_is_a_schema_error(reason, annotation):
    cannot_declare(reason, n=tw.u8, name=str, x=tw.f32, bad=annotation)


@pytest.mark.parametrize(
    "make",
    [
        lambda: tw.When("n"),
        lambda: tw.When("n", mask=0),
        lambda: tw.When("n", mask=1, equals=1),
        lambda: tw.When("n", equals=None),
        lambda: tw.Checksum(0),
        lambda: tw.ByteOrder("network"),
        lambda: tw.Encoding("utf-16"),
        lambda: tw.Encoding("ascii", count="chars"),
        lambda: tw.Alphabet("a"),
        lambda: tw.Alphabet("aba"),
        lambda: tw.Custom(print, None),
    ],
)
def test_bad_argument_is_a_schema_error(make):
    with pytest.raises(tw.SchemaError):
        make()


@pytest.mark.parametrize("size", [None, tw.varuint])
@pytest.mark.parametrize("format", [tw.formats.NATIVE, NETWORK])
def test_markers_work_on_a_stream_that_comes_a_byte_at_a_time(size, format):
    class Everything(tw.Message, id=1):
        n: Nibble
        wide: Annotated[str, tw.Encoding("utf-16-le"), tw.Until(0)]
        names: Annotated[list[Annotated[str, tw.Until(0)]], tw.Count("n")]
        boxed: Annotated[Checked | None, tw.When("n", mask=2), tw.Prefix(tw.u8)]
        code: Annotated[str, tw.Alphabet("abc"), tw.Fixed(5)]
        own: custom()
        crc: Annotated[Crc, tw.Align()] = 0

    protocol = tw.Protocol(Everything, size=size, format=format)
    data = protocol.encode(Everything(3, "aĀ", ["ab", "", "c"], Checked("hi"), "abcab", 9)) * 2
    parser, events = protocol.parser(), []
    for byte in data:
        parser.feed(bytes([byte]))
        events.extend(parser)
    assert events == protocol.decode(data)
    assert protocol.encode(*events) == data


@pytest.mark.parametrize("bit_order", ["lsb", "msb"])
@pytest.mark.parametrize("byte_order", ["little", "big"])
def test_fixed_literal_bytes_are_written_as_they_stand(bit_order, byte_order):
    format = tw.Format(bit_order=bit_order, byte_order=byte_order)
    magic = tuple[bool, Annotated[Literal[b"\xffPNG\r\n\x1a\xff", b"RIFFWAVE"], tw.Fixed(8)]]
    plain = tuple[bool, Annotated[bytes, tw.Fixed(8)]]
    for value in (True, b"\xffPNG\r\n\x1a\xff"), (False, b"RIFFWAVE"):
        data = tw.encode(value, plain, format=format)
        assert tw.encode(value, magic, format=format) == data
        assert tw.decode(data, magic, format=format) == value
    with pytest.raises(tw.DecodeError, match="RIFFWAVE"):
        tw.decode(tw.encode((True, b"RIFFWAVF"), plain, format=format), magic, format=format)
