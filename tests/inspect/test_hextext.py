import itertools

import pytest

import tightwire as tw
from tightwire.inspect import read_hex

# Its text column looks like hex itself, and its last line is a short one.
DATA = b"\x01\x06ab cd 12 34\xff\x00'\"\\be ef"
XXD = """\
00000000: 0106 6162 2063 6420 3132 2033 34ff 0027  ..ab cd 12 34..'
00000010: 225c 6265 2065 66                        "\\be ef
"""
FORMS = {
    "upper": DATA.hex().upper(),
    "spaces": f"  {DATA.hex(' ')}\t",
    "no-break spaces": DATA.hex(" ").replace(" ", "\xa0"),
    "groups": DATA.hex(" ", -4),
    "colons": DATA.hex(":"),
    "dashes": DATA.hex("-").upper(),
    "one 0x": "0x" + DATA.hex(),
    "0x and commas": ", ".join(f"0x{byte:02X}" for byte in DATA),
    "short 0x in brackets": "[" + ",".join(map(hex, DATA)) + "]",
    "quoted": f'"{DATA.hex()}"',
    "literal": repr(DATA),
    "bytearray": repr(bytearray(DATA)),
    "escapes": '"\\x' + DATA[:9].hex(" ").replace(" ", "\\x") + '" \\\n"' + DATA[9:].hex() + '"',
    "node": f"<Buffer {DATA.hex(' ')}>",
    "C#": "var data = new byte[] { " + ", ".join(map(hex, DATA)) + " };",
    "comments": f"{DATA[:9].hex(',')},  // the head\n{DATA[9:].hex(' ')} # the rest",
    "xxd": XXD,
    "xxd -i": "unsigned char a_bin[] = {\n  "
    + ",\n  ".join(", ".join(f"{b:#04x}" for b in part) for part in (DATA[:12], DATA[12:]))
    + "\n};\nunsigned int a_bin_len = 23;\n",
    "wireshark": """\
0000   01 06 61 62 20 63 64 20 31 32 20 33 34 ff 00 27   ..ab cd 12 34..'
0010   22 5c 62 65 20 65 66                              "\\be ef""",
    "wireshark without text": f"0000   {DATA[:16].hex(' ')}\n0010   {DATA[16:].hex(' ')}",
    "follow stream": """\
    00000000  01 06 61 62 20 63 64 20  31 32 20 33 34 FF 00 27   ..ab cd  12 34..'
    00000010  22 5C 62 65 20 65 66                               "\\be ef""",
    "hexdump -C": """\
00000000  01 06 61 62 20 63 64 20  31 32 20 33 34 ff 00 27  |..ab cd 12 34..'|
00000010  22 5c 62 65 20 65 66                              |"\\be ef|
00000017""",
    "od": f"000000 {DATA[:16].hex(' ')}\n000010 {DATA[16:].hex(' ')}\n000017",
    "tcpdump": XXD.replace("00000000: ", "\t0x0000:  ").replace("00000010: ", "\t0x0010:  "),
}


def packets(text):
    return [data for _, data in read_hex(text)]


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_pasted_hex_is_the_same_as_clean_hex(text):
    assert packets(text) == [DATA]
    twice = f"\ufeff{text}\n\n# again\n{text}\n02\n".replace("\n", "\r\n")
    assert packets(twice) == [DATA, DATA, b"\x02"]


@pytest.mark.parametrize("size", range(1, 34))
def test_a_dumps_text_column_is_never_taken_for_bytes(size):
    data = (b"ab " * 12)[:size]
    parts = [(at, data[at : at + 16]) for at in range(0, size, 16)]
    xxd = [f"{at:08x}: {part.hex(' ', -2):39}  {part.decode()}" for at, part in parts]
    wireshark = [f"{at:04x}   {part.hex(' '):47}   {part.decode()}" for at, part in parts]
    assert packets(xxd) == packets(wireshark) == [data]


def test_packets_come_with_their_first_line_and_before_the_input_ends():
    lines = itertools.chain(["", "01", *XXD.splitlines(), "b''"], itertools.repeat("02"))
    assert list(itertools.islice(read_hex(lines), 4)) == [
        (2, b"\x01"),
        (3, DATA),
        (5, b""),
        (6, b"\x02"),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("012", "odd number"),
        ("1 02", "odd number"),
        ("01 0g", "'g' in '0g' is not a hex digit"),
        ("0x", "odd number"),
        (",", "holds no hex"),
        ("[10, 20]", "decimal or hex"),
        ("[0x02, 10]", "decimal or hex"),
        ("0x02, 10", "decimal or hex"),
        ("/* id */ 0x02, /* size */", "not a hex digit"),
        ("10, -20", "'-' in '-20' is not a hex digit"),
        (r"'\x02abcd'", "not a hex digit"),
        ("<Buffer 02 05 ... 20 more bytes>", "not a hex digit"),
        (r"b'\q'", "not a valid bytes literal"),
        ("b'a' + b'b'", "not a valid bytes literal"),
        ("00000010: 0102  ..", "offset is 00000010, but 0 bytes came before"),
        ("0000   01 02  03 04 05 06", "not the text of the row's bytes"),
        ("00000000: 6261 6463  abcd", "not the text of the row's bytes"),
        ("0000002a: 0102", "offset is 0000002a, but 0 bytes came before"),
        ("00002a 01 02", "offset is 00002a, but 0 bytes came before"),
        ("0\x001\x00", "UTF-16, as PowerShell's > writes, save it as UTF-8"),
    ],
)
def test_a_bad_line_is_reported_with_its_number(line, cause):
    with pytest.raises(tw.DecodeError, match=f"^line 3: .*{cause}"):
        packets(f"01\n\n{line}\n02")


@pytest.mark.parametrize("text", ["[\n10,\n20\n]", "byte[] b = {\n10 20\n};", "0x02,\n10"])
def test_numbers_that_could_be_decimal_are_refused_on_any_line_of_an_array(text):
    with pytest.raises(tw.DecodeError, match=r"^line 2: .*decimal or hex"):
        packets(text)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("00000000: 04030201                             ....", id="xxd -e"),
        pytest.param("00000000:     0201                             ..", id="short xxd -e"),
        pytest.param("00000000: 00000001 00000110  ..", id="xxd -b"),
        pytest.param("0000000 0201 0403\n0000004", id="hexdump"),
        pytest.param("0000000    0201    0403\n0000004", id="hexdump -x"),
        pytest.param("0000000 001001 002003\n0000004", id="od"),
        pytest.param("000000 001 002\n000002", id="od -Ax -b"),
        pytest.param("000000 0201 0403\n000004", id="od -Ax -tx2"),
        pytest.param(f"0000000{' 00' * 16}\n*\n0000100", id="od -tx1"),
    ],
)
def test_a_dump_in_words_or_in_another_base_is_refused_before_any_packet(text):
    with pytest.raises(tw.DecodeError, match=r"^line 1: .*make it with hexdump -C"):
        next(read_hex(text))


LONG = bytes(range(100, 170))
WRAPPED = {
    "xxd -p": LONG.hex("\n", -30),
    "xxd -p -u, spaced out": LONG.hex("\n", -30).upper().replace("\n", " \r\n\r\n"),
    "basenc --base16": LONG.hex("\n", -38).upper(),
    "od -An -tx1": "\n".join(" " + LONG[at : at + 16].hex(" ") for at in range(0, 70, 16)),
}


@pytest.mark.parametrize("text", WRAPPED.values(), ids=WRAPPED)
def test_wrapped_lines_are_joined_on_request_and_never_split(text):
    assert list(read_hex(text, join=True)) == [(1, LONG)]
    with pytest.raises(tw.DecodeError, match=r"^line 1: .*--join.*start each with 0x"):
        next(read_hex(text))


def test_lines_that_cannot_have_been_wrapped_are_packets():
    full, longer = LONG[:30], LONG[:31]
    for each in [full], [b"a", full], [full, b"a", longer], [longer, full, b"a"]:
        assert packets("\n".join(data.hex() for data in each)) == each
    assert packets(f"0x{full.hex()}\n0x01") == [full, b"\1"]
    assert packets(f"{full.hex()}\n01 02") == [full, b"\1\2"]


def test_endless_full_lines_are_refused_without_waiting_for_their_end():
    with pytest.raises(tw.DecodeError, match="xxd -p"):
        next(read_hex(itertools.repeat("ab" * 30)))


def test_a_dump_that_has_lost_its_last_row_is_refused():
    with pytest.raises(tw.DecodeError, match=r"^line 2: .*00000017, but 16 bytes"):
        next(read_hex(f"00000000  {DATA[:16].hex(' ')}\n00000017"))


def test_a_star_in_a_dump_stands_for_the_lines_that_repeat():
    start = f"00000000  {DATA[:16].hex(' ')}\n*\n"
    assert packets(start + "00000030") == [DATA[:16] * 3]
    assert packets(start + "00000020  ff  |.|\n00000021") == [DATA[:16] * 2 + b"\xff"]
    for line in ("00000021", "00000010", "ffffff00", "02 05"):
        with pytest.raises(tw.DecodeError, match=r"^line 3: .*offset"):
            packets(start + line)


@pytest.mark.parametrize("line", ["*", "00000020: 0102  ..", "00000010: 010  .."])
def test_a_dump_with_a_hole_is_refused(line):
    with pytest.raises(tw.DecodeError, match=r"^line 2: "):
        packets([XXD.splitlines()[0], line])


@pytest.mark.parametrize("line", [" 44434241 48474645", " 4241 4443", "  65  66"])
def test_words_and_decimal_from_od_are_refused(line):
    with pytest.raises(tw.DecodeError, match="use od -An -tx1"):
        list(read_hex(line))
