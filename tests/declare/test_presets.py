"""What the vectors leave out: errors, and values that an original would spoil."""

import pickle
from typing import Annotated

import pytest

import tightwire as tw
from tightwire.formats import BITBUFFER, DOTNET, GODOT, JAVA, LIDGREN, UNITY_PACKET, VB6, VBNET

FOREIGN = [name for name in tw.formats.__all__ if name != "NATIVE"]
each_preset = pytest.mark.parametrize(
    "format", [getattr(tw.formats, name) for name in FOREIGN], ids=FOREIGN
)
each_counted_type = pytest.mark.parametrize("counted", [str, bytes, list[tw.u8]])


def signed(bits):
    return Annotated[int, tw.Bits(bits, signed=True)]


@pytest.mark.parametrize(
    ("format", "size"),
    [
        *[(each, 1) for each in (BITBUFFER, VB6, UNITY_PACKET, DOTNET, LIDGREN)],
        (VBNET, 2),
        (JAVA, 2),
        (GODOT, 4),
    ],
)
def test_empty_string_is_a_zero_length(format, size):
    assert tw.encode("", str, format=format) == bytes(size)
    assert tw.decode(bytes(size), str, format=format) == ""


@pytest.mark.parametrize(
    ("format", "most"), [(BITBUFFER, 127), (VB6, 255), (VBNET, 32767), (JAVA, 65535)]
)
@pytest.mark.parametrize(("counted", "item"), [(str, "a"), (bytes, b"a"), (list[tw.u8], [1])])
def test_length_that_the_prefix_cannot_hold_is_refused(format, most, counted, item):
    packet = tw.Packet(format=format)
    packet.write(item * most, counted)
    with pytest.raises(tw.EncodeError, match=rf"length of {most + 1}.*holds 0\.\.{most}"):
        packet.write(item * (most + 1), counted)
    assert packet.read(counted) == item * most
    assert packet.bits_left == 0


@each_counted_type
@pytest.mark.parametrize(
    ("format", "count"),
    [
        (BITBUFFER, "80"),
        (BITBUFFER, "ff"),
        (VBNET, "0080"),
        (VBNET, "ffff"),
        (DOTNET, "8080808008"),
        (DOTNET, "ffffffff0f"),
        (LIDGREN, "ffffffff0f"),
        (GODOT, "00000080"),
        (GODOT, "ffffffff"),
    ],
)
def test_negative_count_is_an_error_that_more_bytes_cannot_cure(format, count, counted):
    with pytest.raises(tw.DecodeError, match=r"length of .* is outside 0\.\.") as caught:
        tw.Packet(bytes.fromhex(count) + bytes(300), format=format).read(counted)
    assert not isinstance(caught.value, tw.TruncatedError)


@each_counted_type
@pytest.mark.parametrize(("format", "count"), [(DOTNET, "ffffffff07"), (GODOT, "ffffff7f")])
def test_huge_count_is_checked_against_what_is_left(format, count, counted):
    with pytest.raises(tw.TruncatedError, match="a length of 2147483647 needs"):
        tw.decode(bytes.fromhex(count), counted, format=format)


@pytest.mark.parametrize("format", [VBNET, VB6, DOTNET, JAVA, GODOT])
def test_any_byte_but_zero_is_true(format):
    data = bytes(range(256))
    packet = tw.Packet(data, format=format)
    expected = [False] + [True] * 255
    assert repr([packet.read_bool() for _ in data]) == repr(expected)
    assert tw.decode(data, Annotated[list[bool], tw.Rest()], format=format) == expected
    assert tw.decode(b"\xff\x05", tw.u8 | None, format=format) == 5


@each_preset
@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("write_uint", (32, 5)),
        ("write_uint", (-1, 5)),
        ("write_int", (16, 5)),
        ("write_int", (-17, 5)),
        ("write_u8", (256,)),
        ("write_i16", (32768,)),
        ("write_u64", (-1,)),
        ("write_varuint", (-1,)),
        ("write_bool", (-1,)),
        ("write_f32", (1e39,)),
        ("write_str", ("\ud800",)),
    ],
)
def test_nothing_is_masked_to_fit(format, method, arguments):
    packet = tw.Packet(format=format)
    with pytest.raises(tw.EncodeError):
        getattr(packet, method)(*arguments)
    assert packet.bit_length == 0


@each_preset
def test_reading_past_the_end_invents_no_zeros(format):
    with pytest.raises(tw.TruncatedError):
        tw.Packet(b"\1\2\3", format=format).read_i32()


@each_preset
def test_preset_survives_replace_and_pickle(format):
    assert not format.strict
    assert format.replace(strict=True).replace(strict=False) == format
    assert pickle.loads(pickle.dumps(format)) == format


@pytest.mark.parametrize(("format", "text"), [(VBNET, "é"), (VB6, "漢"), (VB6, "\x81")])
def test_character_outside_the_code_page_is_not_made_a_question_mark(format, text):
    with pytest.raises(tw.EncodeError, match="cannot store"):
        tw.encode(text, str, format=format)


@pytest.mark.parametrize(
    ("format", "data"), [(VBNET, "0100e9"), (VB6, "0181"), (DOTNET, "01ff"), (LIDGREN, "02c080")]
)
def test_bad_text_is_not_made_a_replacement_character(format, data):
    with pytest.raises(tw.DecodeError, match="is not valid"):
        tw.decode(bytes.fromhex(data), str, format=format)


def test_vbnet_double_is_not_rounded_to_a_single():
    assert tw.decode(tw.encode(0.1, float, format=VBNET), float, format=VBNET) == 0.1


def test_dotnet_takes_a_padded_length_and_64_bit_varints():
    assert tw.decode(b"\x82\x80\x00hi", str, format=DOTNET) == "hi"
    assert tw.encode(2**64 - 1, tw.varuint, format=DOTNET).hex() == "ff" * 9 + "01"


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("a\0", "61c080"),
        ("é漢", "c3a9e6bca2"),
        ("é\0", "c3a9c080"),
        ("\ud7ff", "ed9fbf"),
        ("é😀", "c3a9eda0bdedb880"),
    ],
)
def test_java_text_is_modified_utf8(text, data):
    data = bytes([0, len(data) // 2]) + bytes.fromhex(data)
    assert tw.encode(text, str, format=JAVA) == data
    assert tw.decode(data, str, format=JAVA) == text


@pytest.mark.parametrize("data", ["f09f9880", "eda0bd", "edb880eda0bd", "c3", "c181", "80", "c0"])
def test_java_text_that_is_no_whole_character_is_refused(data):
    with pytest.raises(tw.DecodeError, match="not valid modified-utf-8"):
        tw.decode(bytes.fromhex(data), Annotated[str, tw.Rest()], format=JAVA)


@pytest.mark.parametrize("format", [GODOT, GODOT.replace(strict=True)])
@pytest.mark.parametrize(
    ("text", "cause"), [("a\0b", "holds a NUL"), ("é\0", "holds a NUL"), ("\ufeffa", "U.FEFF")]
)
def test_text_that_godot_would_cut_is_refused_both_ways(format, text, cause):
    with pytest.raises(tw.EncodeError, match=cause):
        tw.Packet(format=format).write_str(text)
    any_text = Annotated[str, tw.Encoding("utf-8")]
    data = tw.encode(text, any_text, format=format)
    assert tw.decode(data, any_text, format=format) == text
    with pytest.raises(tw.DecodeError, match=cause):
        tw.decode(data, str, format=format)


@pytest.mark.parametrize("annotation", [str, Annotated[str, tw.Fixed(9)]])
def test_godot_keeps_an_inner_feff_and_fixed_padding(annotation):
    data = tw.encode("a\ufeff", annotation, format=GODOT)
    assert tw.decode(data, annotation, format=GODOT) == "a\ufeff"


def test_big_endian_godot_swaps_lengths_too():
    format = GODOT.replace(byte_order="big")
    assert tw.encode(("a", 1.0), tuple[str, tw.f32], format=format).hex() == "00000001613f800000"


@pytest.mark.parametrize("bits", range(2, 65))
def test_lidgren_has_its_sign_on_top_below_32_bits_only(bits):
    top = 2 ** (bits - 1)
    for value in -top, -2, -1, 0, top - 1:
        code = top | (-value - 1) if value < 0 and bits < 32 else value % 2**bits
        data = code.to_bytes((bits + 7) // 8, "little")
        assert tw.encode(value, signed(bits), format=LIDGREN) == data
        assert tw.Packet(data, format=LIDGREN).read_int(bits) == value


def test_the_one_bit_number_that_lidgren_misreads_is_refused():
    assert tw.encode(0, signed(1), format=LIDGREN) == b"\0"
    with pytest.raises(tw.EncodeError, match="-1 is outside"):
        tw.Packet(format=LIDGREN).write_int(-1, 1)
    with pytest.raises(tw.DecodeError, match="-1 is outside"):
        tw.Packet(b"\1", format=LIDGREN).read_int(1)


def test_lidgren_variable_int_is_zigzag_and_ranged_int_is_biased():
    assert tw.encode(-65, tw.varint, format=LIDGREN).hex() == "8101"
    assert tw.encode(-3, Annotated[int, tw.Range(-10, 10)], format=LIDGREN).hex() == "07"


def test_replace_keeps_quirks():
    assert tw.encode(-3, signed(5), format=LIDGREN.replace(strict=True)).hex() == "12"
    assert tw.encode(1.0, float, format=BITBUFFER.replace(length=tw.u8)).hex() == "000000003ff00000"


def test_fingerprint_sees_godots_rule_for_text():
    def fingerprint(annotation):
        class Chat(tw.Message, format=GODOT):
            text: annotation

        return tw.fingerprint(Chat)

    assert fingerprint(str) != fingerprint(Annotated[str, tw.Encoding("utf-8")])
