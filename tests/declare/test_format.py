"""Each setting of `Format`, and classes that bring their own."""

import dataclasses
import encodings
import itertools
import pkgutil
import random
import struct
from functools import partial
from typing import Annotated

import pytest

import tightwire as tw
from tests.helpers.wire import NETWORK, Nibble, carries, refuses, rejects

ORDERS = list(itertools.product(["lsb", "msb"], ["little", "big"]))
each_order = pytest.mark.parametrize(("bit_order", "byte_order"), ORDERS)
LAX = tw.Format(strict=False)


def expected_bytes(fields, bit_order, byte_order):
    """The rule of both orders, on a string of digits."""
    step = 1 if bit_order == "msb" else -1
    digits = ""
    for value, bits in fields:
        if bits % 8:
            digits += f"{value:0{bits}b}"[::step]
        else:
            digits += "".join(f"{b:08b}"[::step] for b in value.to_bytes(bits // 8, byte_order))
    digits += "0" * (-len(digits) % 8)
    return bytes(int(digits[i : i + 8][::step], 2) for i in range(0, len(digits), 8))


@each_order
def test_every_width_at_every_offset(bit_order, byte_order):
    format, rng = tw.Format(bit_order=bit_order, byte_order=byte_order), random.Random(0)
    for offset in range(1, 9):
        fields = [(1, offset), *((rng.getrandbits(n) | 1, n) for n in range(1, 65))]
        data = expected_bytes(fields, bit_order, byte_order)
        written, arrived = tw.Packet(format=format), tw.Packet(data, format=format)
        for value, bits in fields:
            written.write_uint(value, bits)
            assert arrived.read_uint(bits) == value
        assert bytes(written) == data
        values, widths = zip(*fields, strict=True)
        carries(values, tuple[*(Annotated[int, tw.Bits(n)] for n in widths)], data.hex(), format)


@each_order
def test_whole_byte_types_agree_with_struct(bit_order, byte_order):
    format = tw.Format(bit_order=bit_order, byte_order=byte_order)
    types = tuple[tw.i8, tw.i16, tw.u16, tw.i32, tw.u32, tw.i64, tw.u64, tw.f16, tw.f32, tw.f64]
    values = (-2, -300, 65000, -70000, 2**32 - 2, -(2**62) - 5, 2**64 - 2, 1.5, -2.25, 0.1)
    data = struct.pack(("<" if byte_order == "little" else ">") + "bhHiIqQefd", *values)
    carries(values, types, data.hex(), format)
    extended = bytes.fromhex("3fffc000000000000000")
    carries(1.5, tw.f80, extended[:: 1 if byte_order == "big" else -1].hex(), format)


@each_order
def test_bytes_text_and_varints_keep_their_order(bit_order, byte_order):
    format = tw.Format(bit_order=bit_order, byte_order=byte_order)
    types = tuple[Nibble, bytes, str, tw.varuint, tw.chain]
    fields = [(9, 4), *((byte, 8) for byte in b"\x02ab\x02\xc3\xa9\xac\x02\xff\x2d")]
    data = expected_bytes(fields, bit_order, byte_order)
    carries((9, b"ab", "é", 300, 300), types, data.hex(), format)


def test_bool_bits_sets_bools_and_the_flags_of_optionals():
    types, wide = tuple[bool, tw.u8 | None, tw.u8 | None], tw.Format(bool_bits=8)
    carries((True, None, 1), types, "0d00")
    carries((True, None, 1), types, "01 00 0101", wide)
    rejects("02", bool, "2 is not a bool", wide)
    rejects("0201", tw.u8 | None, "2 is not a bool", wide)


def test_length_sets_every_prefix_and_max_len_then_only_checks():
    format, short = tw.Format(length=tw.u16), Annotated[str, tw.MaxLen(2)]
    types = tuple[short, bytes, list[tw.u8], dict[tw.u8, tw.u8]]
    carries(("a", b"b", [1], {2: 3}), types, "010061 010062 010001 01000203", format)
    refuses("abc", short, "MaxLen of 2", format)
    rejects("0300616263", short, "MaxLen of 2", format)
    carries([True], list[bool], "11", tw.Format(length=Nibble))


def test_encoding_sets_all_text():
    carries(["é"], list[str], "01 01e9", tw.Format(encoding="Latin-1"))
    assert tw.Format(encoding="UTF8") == tw.formats.NATIVE


def test_every_accepted_encoding_gives_text_back_or_a_clear_error():
    rng, tried = random.Random(0), 0
    for codec in pkgutil.iter_modules(encodings.__path__):
        try:
            format = tw.Format(encoding=codec.name)
        except tw.SchemaError:
            continue
        tried += 1
        for text in "ab", "a¥", "é", "漢", "\u3164", "😀", "\ud800":
            try:
                data = tw.encode(text, Annotated[str, tw.Until(0)], format=format)
            except tw.EncodeError:
                continue
            assert tw.decode(data, Annotated[str, tw.Until(0)], format=format) == text
        for data in b"\x1b.J\x1bNx", b"+2AA-", *(rng.randbytes(4) for _ in range(20)):
            try:
                text = tw.decode(data, Annotated[str, tw.Rest()], format=format)
            except tw.DecodeError:
                continue
            assert not any("\ud800" <= character <= "\udfff" for character in text)
    assert tried > 80


@pytest.mark.parametrize(
    ("data", "annotation", "value", "cause"),
    [
        ("f1", Nibble, 1, "padding"),
        ("8100", tw.varuint, 1, "longer than"),
        ("0c", tw.metasize, 1, "longer than"),
        ("f105", tuple[Nibble, Annotated[tw.u8, tw.Align()]], (1, 5), "padding"),
        ("020506", Annotated[tuple[tw.u8], tw.Prefix(tw.u8)], (5,), "left over"),
        ("610062", Annotated[str, tw.Fixed(3)], "a", "not all NUL"),
    ],
)
def test_only_strict_formats_refuse_sloppy_bytes(data, annotation, value, cause):
    rejects(data, annotation, cause)
    assert tw.decode(bytes.fromhex(data), annotation, format=LAX) == value


def test_bytes_after_the_value_are_refused_even_when_not_strict():
    rejects("0100", tw.u8, "1 byte is left over", LAX)


@pytest.mark.parametrize(
    "setting",
    [
        {"bit_order": "big"},
        {"byte_order": "msb"},
        {"bool_bits": 2},
        {"length": tw.f32},
        {"length": 2},
        {"encoding": "nope"},
        {"encoding": "hex"},
        {"encoding": "utf-16"},
        {"encoding": "utf-7"},
    ],
)
def test_senseless_setting_is_a_schema_error(setting):
    for make in tw.Format, tw.formats.JAVA.replace:
        with pytest.raises(tw.SchemaError):
            make(**setting)


@pytest.mark.parametrize(
    "use",
    [
        lambda format: tw.Packet(format=format),
        lambda format: tw.encode(1, tw.u8, format=format),
        lambda format: tw.decode(b"\1", tw.u8, format=format),
        lambda format: tw.Protocol(format=format),
    ],
)
def test_a_name_is_not_a_format(use):
    with pytest.raises(tw.SchemaError, match=r"must be a tw\.Format"):
        use("JAVA")


def test_format_is_an_immutable_value():
    assert {tw.Format(): 1}[tw.formats.NATIVE] == 1
    assert tw.Format() != LAX
    with pytest.raises(AttributeError):
        tw.formats.NATIVE.strict = False


class Plain(tw.Message):
    number: tw.u16


class Big(tw.Message, id=1, format=NETWORK):
    inner: Plain


class Half(tw.Message, id=2, format=NETWORK):
    number: Nibble


def test_one_class_serves_many_formats():
    for _ in range(2):
        carries(Plain(1), Plain, "0100")
        carries(Plain(1), Plain, "0001", NETWORK)


def test_class_keeps_its_format_wherever_it_is_used():
    big = Big(Plain(1))
    carries(big, Big, "0001", tw.formats.DOTNET)
    carries((Plain(1), big, Plain(1)), tuple[Plain, Big, Plain], "0100 0001 0100")
    carries([big], Annotated[list[Big], tw.Prefix(tw.u16), tw.ByteOrder("little")], "0100 0001")
    packet = tw.Packet()
    packet.write(big)
    packet.write_u16(1)
    assert bytes(packet).hex() == "00010100"
    assert (packet.read(Big), packet.read_u16()) == (big, 1)


def test_subclass_inherits_the_format():
    class Bigger(Big):
        more: tw.u16

    carries(Bigger(Plain(1), 2), Bigger, "00010002")


def test_event_has_its_own_format_behind_the_protocols_id():
    protocol, events = tw.Protocol(Big, Half, ids=tw.u16), [Half(3), Big(Plain(1))]
    assert protocol.encode(*events).hex() == "020030" + "01000001"
    assert protocol.decode(protocol.encode(*events)) == events


def test_byte_order_may_change_inside_a_byte():
    class Swapped(tw.Message, format=tw.Format(byte_order="big")):
        number: tw.u16

    carries((0xF, Swapped(0x1234)), tuple[Nibble, Swapped], "2f4103")


@pytest.mark.parametrize(
    ("value", "annotation"),
    [((1, Big(Plain(1))), tuple[Nibble, Big]), ((Half(1), 1), tuple[Half, Nibble])],
)
def test_bit_order_may_not_change_inside_a_byte(value, annotation):
    refuses(value, annotation, "bit order cannot change 4 bits into a byte")
    rejects("000000", annotation, "bit order cannot change 4 bits into a byte")


def test_failed_change_of_bit_order_leaves_the_packet_unchanged():
    packet = tw.Packet()
    with pytest.raises(tw.EncodeError, match="bit order"):
        packet.write(Half(1))
    packet.write_uint(1, 4)
    assert bytes(packet) == b"\1"


def test_no_format_is_the_native_one_everywhere():
    class Ping(tw.Message, id=1):
        number: tw.u16

    assert tw.Packet(format=None).format == tw.formats.NATIVE
    assert tw.encode(Ping(2), format=None) == b"\2\0"
    assert tw.Protocol(Ping, format=None).for_version(1).encode(Ping(2)) == b"\1\2\0"


@pytest.mark.parametrize("preset", [tw.formats.LIDGREN, tw.formats.BITBUFFER, tw.formats.GODOT])
def test_every_way_to_copy_a_preset_keeps_its_quirk(preset):
    plain = tw.Format(*dataclasses.astuple(preset)[:3], preset.length, preset.encoding, False)
    assert dataclasses.replace(preset) == preset.replace() == preset != plain
    assert repr(preset) != repr(plain)


def test_marker_cannot_be_changed_but_can_be_subclassed():
    class UpTo(tw.Range):
        def __init__(self, most):
            super().__init__(0, most)

    marker = UpTo(3)
    for change in partial(setattr, marker, "hi", 4), partial(delattr, marker, "hi"):
        with pytest.raises(AttributeError, match="frozen"):
            change()
    assert tw.encode(3, Annotated[int, marker]) == b"\x03"
