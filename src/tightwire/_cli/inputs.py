"""Where a command's text comes from: an argument, a file or standard input."""

import argparse
import io
import json
import math
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, TextIO

from tightwire._cli.command import UsageError, complain
from tightwire._declare.errors import DecodeError, Error, show
from tightwire._inspect.hextext import BINARY, NOT_UTF8, read_hex
from tightwire._json.scalars import dict_of


def open_binary(path: str) -> BinaryIO:
    """Opens a file, or standard input for "-"."""
    if path == "-" and sys.stdin is None:
        raise UsageError("standard input is closed: name a file, or pipe the input in")
    # A shell's > has emptied it by now, and with >> we would read our own output for ever.
    with suppress(OSError):
        source = os.stat(sys.stdin.fileno() if path == "-" else path)
        if stat.S_ISREG(source.st_mode) and os.path.samestat(source, os.stat(sys.stdout.fileno())):
            raise UsageError(f"the input ({path}) is also the output: redirect to another file")
    return open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-")


def open_text(path: str) -> TextIO:
    """As `open_binary`. Bytes that are not UTF-8 become lone surrogates."""
    return io.TextIOWrapper(open_binary(path), encoding="utf-8-sig", errors="surrogateescape")


def parse_json(text: str) -> Any:
    """Raises `DecodeError`, also where the json module would drop a key or invent an infinity."""
    if BINARY.search(text):
        raise DecodeError(NOT_UTF8)
    try:
        return json.loads(text, object_pairs_hook=dict_of, parse_float=_finite)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise DecodeError(f"bad JSON at {line}column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise DecodeError(f"bad JSON: {error}") from None


def _finite(digits: str) -> float:
    if math.isinf(number := float(digits)):
        raise ValueError(f"{show(digits)} is too large for a float")
    return number


def add_hex(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "hex",
        metavar="HEX",
        nargs="*",
        help="hex in any usual form, or a file of it; without it, standard input is read",
    )
    parser.add_argument(
        "--join", action="store_true", help="take all the lines as one packet, as from xxd -p"
    )


def packets(arguments: argparse.Namespace) -> Iterator[tuple[int, bytes]]:
    """Each packet that the arguments from `add_hex` give, with its line's number."""
    text = " ".join(arguments.hex or ["-"])
    is_file = os.path.exists(text)
    if is_file and re.fullmatch("(?:[0-9a-fA-F]{2})+", text):
        raise UsageError(f"{text} is both hex and a file's name: write 0x{text} or ./{text}")
    if text == "-" or is_file:
        with open_text(text) as file:
            yield from read_hex(file, join=arguments.join)
        return
    try:
        yield from list(read_hex(text, join=arguments.join))
    except DecodeError:
        if len(text.split()) == 1 and ("." in text or "/" in text) and "'" not in text:
            raise UsageError(f"there is no file {text}, and it is not hex") from None
        raise


def complain_of_packet(line: int, error: Error) -> None:
    bit = f", bit {error.bit_offset}" if isinstance(error, DecodeError) else ""
    complain(f"line {line}{bit}: {error}")
