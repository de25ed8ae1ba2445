import math
from random import Random
from typing import Annotated

import pytest

import tightwire as tw
from tests.helpers.arena import Player, World

MSB = tw.Format(bit_order="msb", byte_order="big")
each_order = pytest.mark.parametrize("format", [tw.formats.NATIVE, MSB], ids=["lsb", "msb"])


def state(packet):
    return bytes(packet), packet.bit_length, packet.read_pos, packet.write_pos


def test_values_come_back_first_in_first_out():
    p = tw.Packet()
    p.write_i16(25)
    p.write_f32(3.5)
    p.write_uint(10, 4)
    assert bytes(p).hex() == "1900000060400a"
    assert (len(p), p.bit_length, p.bits_left) == (7, 52, 52)
    assert (p.read_i16(), p.peek(tw.f32), p.read_f32(), p.read_uint(4)) == (25, 3.5, 3.5, 10)
    assert p.bits_left == 0


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("bool", True, "01"),
        ("u8", 255, "ff"),
        ("u16", 0xFE01, "01fe"),
        ("u32", 2**32 - 2, "feffffff"),
        ("u64", 2**64 - 2, "feffffffffffffff"),
        ("i8", -128, "80"),
        ("i16", -2, "feff"),
        ("i32", -(2**31), "00000080"),
        ("i64", -(2**63), "0000000000000080"),
        ("f16", 1.5, "003e"),
        ("f32", -math.inf, "000080ff"),
        ("f64", 0.1, "9a9999999999b93f"),
        ("varuint", 300, "ac02"),
        ("varint", -65, "8101"),
        ("str", "é", "02c3a9"),
        ("bytes", b"\0\xff", "0200ff"),
    ],
)
@pytest.mark.parametrize("offset", [0, 3])
def test_each_plain_type_has_its_bytes_at_any_offset(name, value, expected, offset):
    p = tw.Packet()
    p.write_uint(0, offset)
    # Twice, because the first call compiles what later ones use.
    for _ in range(2):
        p.truncate(offset)
        getattr(p, f"write_{name}")(value)
        shifted = int.from_bytes(bytes.fromhex(expected), "little") << offset
        assert int.from_bytes(bytes(p), "little") == shifted
        assert len(p) == len(expected) // 2 + (offset > 0 and name != "bool")
        p.read_pos = offset
        assert repr(getattr(p, f"read_{name}")()) == repr(value)
        assert p.bits_left == 0


@each_order
def test_64_ones_survive_every_offset(format):
    for offset in range(64):
        p = tw.Packet(format=format)
        p.write_uint(0, offset)
        p.write_uint(2**64 - 1, 64)
        p.write_bool(False)
        assert int.from_bytes(bytes(p)).bit_count() == 64
        assert (p.read_uint(offset), p.read_uint(64), p.read_bool()) == (0, 2**64 - 1, False)


@pytest.mark.parametrize("bits", range(1, 65))
def test_a_width_holds_its_ends_and_nothing_past_them(bits):
    p, half = tw.Packet(), 2 ** (bits - 1)
    for value in (-half, -1, half - 1):
        p.write_int(value, bits)
        assert p.read_int(bits) == value
    for write, value in [
        (p.write_int, half),
        (p.write_int, -half - 1),
        (p.write_uint, 2 * half),
        (p.write_uint, -1),
    ]:
        with pytest.raises(tw.EncodeError, match=f"^{value} is outside"):
            write(value, bits)
    assert p.bit_length == 3 * bits


def test_no_bits_hold_only_zero():
    p = tw.Packet()
    p.write_uint(0, 0)
    assert (p.bit_length, p.read_uint(0)) == (0, 0)
    with pytest.raises(tw.EncodeError):
        p.write_uint(1, 0)


@pytest.mark.parametrize("bits", [-1, 65, 2**70, 1.0, "8", None])
def test_an_impossible_width_is_named(bits):
    p = tw.Packet(bytes(16))
    for call in (p.read_uint, p.read_int, lambda bits: p.write_uint(0, bits)):
        with pytest.raises(tw.Error, match="bits must be an integer in"):
            call(bits)


def test_write_bool_returns_its_value():
    p = tw.Packet()
    assert (p.write_bool(True), p.write_bool(False)) == (True, False)


def test_raw_bytes_have_no_length():
    p = tw.Packet()
    p.write_bool(True)
    p.write_raw(b"ab")
    p.write_raw(bytearray(b"cd"))
    assert p.bit_length == 33
    assert (p.read_bool(), p.read_raw(0), p.read_raw(1), p.read_rest()) == (True, b"", b"a", b"bcd")
    assert p.read_rest() == b""


def test_read_rest_leaves_a_partial_byte():
    p = tw.Packet(b"\xff\x01")
    p.read_bool()
    assert (p.read_rest(), p.bits_left) == (b"\xff", 7)


def test_any_field_type_can_be_written_read_and_peeked():
    p, player = tw.Packet(), Player(3.56, 90, 100)
    p.write(player)
    p.write([1, 2], list[tw.u8])
    assert p.bit_length == 36 + 24
    assert (p.peek(Player), p.read_pos) == (player, 0)
    assert (p.read(Player), p.read(list[tw.u8])) == (player, [1, 2])
    with pytest.raises(tw.SchemaError, match="field type must be given"):
        p.write(5)


def test_a_packet_copies_its_data_reads_from_the_start_and_writes_at_the_end():
    source = bytearray(b"\x01\x02")
    p = tw.Packet(source)
    source[0] = 9
    before = bytes(p)
    p.write_u8(3)
    assert (p.read_u8(), before, bytes(p)) == (1, b"\x01\x02", b"\x01\x02\x03")


def test_a_length_can_be_patched_in():
    p = tw.Packet()
    p.write_uint(0, 12)
    p.write_str("hello")
    p.write_pos = 0
    p.write_uint(p.bit_length, 12)
    assert (p.write_pos, p.bit_length) == (12, 60)
    assert (p.read_uint(12), p.read_str()) == (60, "hello")


@each_order
def test_writes_seeks_and_cuts_match_a_string_of_bits(format):
    random, p, model = Random(1), tw.Packet(format=format), ""
    order = 1 if format is MSB else -1
    for _ in range(2000):
        at = p.write_pos = random.choice([len(model), random.randint(0, len(model))])
        width = random.randint(1, 64)
        value, data = random.getrandbits(width), random.randbytes(width % 20)
        match random.choice(["uint", "uint", "raw", "tuple", "align", "cut"]):
            case "uint":
                p.write_uint(value, width)
                bits = f"{value:0{width}b}"[::order]
            case "raw":
                p.write_raw(data)
                bits = "".join(f"{byte:08b}"[::order] for byte in data)
            case "tuple":
                p.write((True, value), tuple[bool, Annotated[int, tw.Bits(width)]])
                bits = "1" + f"{value:0{width}b}"[::order]
            case "align":
                p.align_write()
                bits = "0" * (-at % 8)
            case _:
                p.truncate(at)
                model, bits = model[:at], ""
        model = model[:at] + bits + model[at + len(bits) :]
        assert (p.write_pos, p.bit_length) == (at + len(bits), len(model))
        written = "".join(f"{byte:08b}"[::order] for byte in bytes(p))
        assert written == model + "0" * (-len(model) % 8)


@pytest.mark.parametrize("position", [-1, 17, 2**70])
def test_a_position_stays_within_the_packet(position):
    p = tw.Packet(b"ab")
    for name in ("read_pos", "write_pos"):
        with pytest.raises(tw.Error, match=rf"{name} must be in 0\.\.16"):
            setattr(p, name, position)
    with pytest.raises(tw.Error):
        p.truncate(position)
    assert state(p) == (b"ab", 16, 0, 16)


def test_rewind_truncate_and_clear_move_the_positions():
    p = tw.Packet(b"\xff\xff")
    p.read_u16()
    p.truncate(11)
    assert state(p) == (b"\xff\x07", 11, 11, 11)
    p.rewind()
    assert state(p) == (b"\xff\x07", 11, 0, 11)
    p.clear()
    p.write_bool(False)
    assert state(p) == (b"\0", 1, 0, 1)


def test_aligning_is_explicit_and_checks_the_padding():
    p = tw.Packet()
    p.write_bool(True)
    p.align_write()
    p.align_write()
    p.write_u8(7)
    assert bytes(p) == b"\x01\x07"
    p.read_bool()
    p.align_read()
    p.align_read()
    assert p.read_u8() == 7
    p = tw.Packet(b"\x03")
    p.read_bool()
    with pytest.raises(tw.DecodeError, match="padding"):
        p.align_read()
    assert p.read_pos == 1


@pytest.mark.parametrize(
    "write",
    [
        lambda p: p.write(Player(1, 2, 101)),
        lambda p: p.write(World([Player(1, 2, 3)] * 999 + [None])),
        lambda p: p.write_str("a\ud800"),
        lambda p: p.write_u8(256),
        lambda p: p.write_bool(1),
        lambda p: p.write_f32(1e39),
        lambda p: p.write_raw("text"),
        lambda p: p.write_raw(bytes(10_000)),
    ],
)
@pytest.mark.parametrize("position", [3, 24])
def test_failed_write_leaves_packet_unchanged(write, position):
    p = tw.Packet(b"\xaa\xbb\xcc", max_bytes=9000)
    p.write_pos = position
    with pytest.raises(tw.EncodeError):
        write(p)
    assert state(p) == (b"\xaa\xbb\xcc", 24, 0, position)


@pytest.mark.parametrize(
    "read",
    [
        tw.Packet.read_u32,
        tw.Packet.read_str,
        tw.Packet.read_varuint,
        lambda p: p.read_raw(3),
        lambda p: p.read_raw(2**62),
        lambda p: p.read_uint(24),
        lambda p: p.read(Player),
        lambda p: p.peek(list[tw.u8]),
    ],
)
def test_failed_read_leaves_packet_unchanged(read):
    p = tw.Packet(b"\xfd\x01\xff")
    p.truncate(17)
    p.read_pos = 1
    before = state(p)
    with pytest.raises(tw.TruncatedError):
        read(p)
    assert state(p) == before


def test_max_bytes_allows_every_bit_up_to_it():
    p = tw.Packet(b"a", max_bytes=2)
    for _ in range(8):
        p.write_bool(True)
    with pytest.raises(tw.EncodeError, match="would take 3 bytes, above max_bytes=2"):
        p.write_bool(True)
    p.write_pos = 0
    p.write_u16(1)
    assert bytes(p) == b"\x01\x00"
    with pytest.raises(tw.EncodeError, match="max_bytes=1"):
        tw.Packet(b"ab", max_bytes=1)


def test_a_packet_grows_as_far_as_needed():
    p = tw.Packet()
    for number in range(20_000):
        p.write_uint(number, 15)
    assert [p.read_uint(15) for _ in range(20_000)] == list(range(20_000))


@pytest.mark.parametrize("data", ["text", 5, None, [1, 2]])
def test_data_must_be_a_buffer(data):
    with pytest.raises(TypeError, match="data must be bytes"):
        tw.Packet(data)
