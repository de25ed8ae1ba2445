"""Packets from hex. A line is bytes in order, or a row of a dump whose offset must be right."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from tightwire._declare.errors import DecodeError, show

NOT_UTF8 = (
    "it is not text in UTF-8. If it is UTF-16, as PowerShell's > writes,"
    " save it as UTF-8 or use | Out-File -Encoding utf8"
)
# What shows that, in text that was read with errors="surrogateescape".
BINARY = re.compile("[\0\udc80-\udcff]")

# A full line of xxd -p, basenc or od -An, any line of theirs, and one too long for xxd or od.
FULL_LINE = re.compile(
    r"(\s*[0-9a-f]{60}|\s*(?-i:[0-9A-F]{76})|( [0-9a-f]{2}){16}|( [0-9a-f]{4}){8})\s*", re.I
)
_BARE = re.compile(r"(\s*[0-9a-f*]+|( [0-9a-f]+)+)\s*", re.I)
_OVERFULL = re.compile(r"(\s*[0-9a-f]{61,}|( [0-9a-f]{2}){17,})\s*", re.I)
_LINES_TO_RULE_OUT_WRAPPING = 1000
# What od -An prints without -tx1: words, whose bytes are swapped, or columns of decimal.
_OD_WORDS = re.compile(r"(( [0-9a-f]{4})+|( [0-9a-f]{8})+|( [0-9a-f]{16})+|(  \d\d){2,})\s*")
_OFFSET = re.compile(r"\w{4,}:\s|\w{3,}0\s{2,}\w\w\b|(0000\w\w|00\w{3}0|0\w{6})\s")
# Wider groups may be little-endian words or binary, and seven digits may be an octal offset.
_ROW = re.compile(
    r"""(?!\w{7}\b)(?P<offset>\w+)
    (?P<hex> :(\ {1,2}(\w\w){1,2}\b)(\ (\w\w){1,2}\b)*+
           | \ +\w\w((\ \w\w){7}\ \ \w\w)?(\ \w\w)*+ | $)
    (\ {2,}(?P<text>.*))?""",
    re.X,
)
# What stands around the numbers of an array, and xxd -i's line for its length.
_BRACKETS = re.compile(r"^([^={]*=\s*)?((new (byte ?)?\[\w*\]\s*)?\{|\[)|[}\]];?$|^unsigned int.*;")
# A mistyped offset after a dump's "*" must not fill the memory.
_MOST_REPEATED_BYTES = 16 << 20


def read_hex(lines: str | Iterable[str], /, *, join: bool = False) -> Iterator[tuple[int, bytes]]:
    """Yields each packet in some hex text, with the number of the line on which it starts.

    A packet is a line, a dump with offsets, or lines that are joined by a comma or a backslash at
    their ends. With `join`, all the text is one packet. Raises `DecodeError`, with the line's
    number, on reaching one that is not hex or that can be read in two ways.

        assert list(read_hex("02 05\\n0x02, 0x0A")) == [(1, b"\\x02\\x05"), (2, b"\\x02\\x0a")]
    """
    split = re.split("\r\n?|\n", lines) if isinstance(lines, str) else lines
    numbered = enumerate((line.replace("\ufeff", "") for line in split), 1)
    content = (each for each in numbered if not re.match(r"\s*(#|//|$)", each[1]))
    if not join:
        yield from _packets(_unless_wrapped(content))
    elif found := list(_packets(content)):
        yield found[0][0], b"".join(data for _, data in found)


def _unless_wrapped(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each line of a wrapped packet can pass for a packet. Only a longer line rules that out."""
    held = []
    for number, line in lines:
        held.append((number, line))
        is_longer = len(held) == 1 or len(line.strip()) > len(held[0][1].strip())
        if is_longer and _OVERFULL.fullmatch(line) and not FULL_LINE.fullmatch(line):
            yield from chain(held, lines)
            return
        if len(held) == 2 and not _BARE.fullmatch(line):
            yield held.pop(0)
        if len(held) == 1 and not FULL_LINE.fullmatch(line):
            yield held.pop()
        if len(held) > _LINES_TO_RULE_OUT_WRAPPING:
            break
    if len(held) > 1:
        raise DecodeError(
            f"line {held[0][0]}: it is as wide as xxd -p, basenc or od -An wraps, so the next line"
            " may continue it. For one packet, join the lines (decode and explain take --join);"
            " for a packet to a line, start each with 0x"
        )
    yield from held


def _packets(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, bytes]]:
    first, data = 0, bytearray()
    # The width of the open dump's offsets, its last row, and whether a "*" repeats that.
    width, row, repeats = 0, b"", False
    in_array = False
    for number, line in lines:
        if _OD_WORDS.fullmatch(line):
            raise DecodeError(
                f"line {number}: it looks like od's words or decimal, which are not bytes in order:"
                " use od -An -tx1, or take the space from the start of the line"
            )
        line = line.replace("\xa0", " ").expandtabs().strip()
        word = line.split()[0]
        if width and line == "*":
            repeats = True
            continue
        is_row = repeats or _OFFSET.match(line) or len(word) == width > 4
        if first and (not word.strip("0x:") if is_row else width):
            yield first, bytes(data)
            first, data, width = 0, bytearray(), 0
        try:
            if is_row:
                row = _row(line, data, row * repeats)
                data += row
                first, width, repeats, goes_on = first or number, len(word), False, bool(row)
            else:
                piece, in_array, goes_on = _spelled(line, in_array)
                data += piece or b""
                first = first or (0 if piece is None else number)
        except ValueError as error:
            raise DecodeError(
                f"line {number}: {NOT_UTF8 if BINARY.search(line) else error}"
            ) from None
        if not goes_on:
            if first:
                yield first, bytes(data)
            first, data, width, in_array = 0, bytearray(), 0, False
    if repeats:
        raise DecodeError(f"line {number}: no offset after it says how much is repeated")
    if first:
        yield first, bytes(data)


def _row(line: str, data: bytearray, repeated: bytes) -> bytes:
    """The bytes of a dump's row. `data` is first filled up to its offset with `repeated`."""
    found = _ROW.fullmatch(line)
    if not found or not re.fullmatch("(0x)?[0-9a-f :]+", found["offset"] + found["hex"], re.I):
        raise ValueError(
            f"{show(line)} is not a dump of bytes in order, with offsets in hex:"
            " make it with hexdump -C, od -Ax -tx1, or xxd without -e, -b or -g"
        )
    offset, row = int(found["offset"], 16), bytes.fromhex(found["hex"].lstrip(":"))
    if repeated and 0 < offset - len(data) <= _MOST_REPEATED_BYTES:
        data += repeated * ((offset - len(data)) // len(repeated))
    elif repeated:
        raise ValueError(f"the repeated line does not lead to the offset {found['offset']}")
    if offset != len(data):
        raise ValueError(
            f"the dump's offset is {found['offset']}, but {len(data)} bytes came before"
        )
    text = (found["text"] or "").encode("ascii", "ignore")
    if text and re.sub(rb"\W", b"", text).lower() != re.sub(rb"\W", b"", row).lower():
        raise ValueError(f"{show(found['text'])} is not the text of the row's bytes in their order")
    return row


def _spelled(line: str, in_array: bool) -> tuple[bytes | None, bool, bool]:
    """A line's bytes, whether it is in an array, and whether the next line continues it."""
    if not in_array:
        with suppress(ValueError):
            return bytes.fromhex(re.sub("^<Buffer (.*)>$", r"\1", line)), False, False
    if literal := re.fullmatch(r"""(?:bytearray\()?(b(['"]).*\2)\)?(?:\s+(?:#|//).*)?""", line):
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="error"):
            if isinstance(value := ast.literal_eval(literal[1]), bytes):
                return value, False, False
        raise ValueError(f"{show(line)} is not a valid bytes literal")
    code = re.split(r"\s(?:#|//)", line)[0].rstrip()
    numbers, brackets = _BRACKETS.subn("", code)
    numbers = re.sub(r"\\x(\w\w)(?=\\|$)", r" \1", numbers.removesuffix("\\").strip().strip("\"'"))
    words = [each for each in re.split(r"[\s:,]+|(?<=\w)-(?=\w)", numbers) if each]
    marked = [word.lower().startswith("0x") for word in words]
    in_array |= bool(brackets) or ("," in code and any(marked))
    for word in words:
        if not re.fullmatch("(0x)?([0-9a-f]{2})+|0x[0-9a-f]", word, re.I):
            stray = re.search("[^0-9a-f]", word.lower().removeprefix("0x"))
            fault = f"{stray[0]!r} in {show(word)} is not a hex digit" if stray else None
            raise ValueError(fault or f"{show(word)} has an odd number of hex digits")
    if in_array and not all(marked):
        raise ValueError(f"{show(line)} could be decimal or hex: put 0x before each number")
    if not (words or brackets):
        raise ValueError(f"{show(line)} holds no hex")
    data = bytes.fromhex("".join(word.lower().removeprefix("0x").zfill(2) for word in words))
    return data or None, in_array, code.endswith(tuple(",\\{["))
