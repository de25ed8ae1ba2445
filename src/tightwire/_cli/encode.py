"""`tightwire encode`: from JSON Lines to hex."""

import argparse

import tightwire as tw
from tightwire._cli import inputs, targets
from tightwire._cli.command import BAD_DATA, Command, complain, until_reader_leaves
from tightwire._inspect.hextext import FULL_LINE
from tightwire._inspect.roots import encode_as


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    targets.add_target(parser)
    parser.add_argument(
        "file",
        metavar="FILE",
        nargs="?",
        default="-",
        help="JSON, a packet to a line; without it, standard input is read",
    )


def _parsed(number: int, line: str) -> object:
    try:
        return inputs.parse_json(line)
    except tw.DecodeError as error:
        hint = " (a packet must be on one line, as from jq -c)" * line.endswith(("[", "{"))
        raise tw.DecodeError(f"line {number}: {error}{hint}") from None


def _as_line(data: bytes) -> str:
    """Neither a blank line nor one as wide as those of xxd -p would be read back as a packet."""
    if FULL_LINE.fullmatch(data.hex()):
        return data.hex(" ", len(data) // 2)
    return data.hex() or "b''"


def _run(arguments: argparse.Namespace) -> int:
    target = targets.load_chosen(arguments)
    status = 0
    with inputs.open_text(arguments.file) as file, until_reader_leaves():
        for number, line in enumerate(file, 1):
            # Files that were joined with cat each bring their own BOM.
            line = line.removeprefix("\ufeff").rstrip()
            if not line:
                continue
            form = _parsed(number, line)
            try:
                value = tw.from_builtins(form, target.declared, **target.options)
                data = encode_as(value, target.declared, **target.options)
            except tw.Error as error:
                complain(f"line {number}: {error}")
                status = BAD_DATA
            else:
                print(_as_line(data), flush=True)
    return status


COMMAND = Command(
    "encode",
    "Read the JSON that decode prints, and print each packet as a line of hex.",
    """echo '[{"Move": {"buttons": ["UP"]}}]' | tightwire encode game.py:to_server""",
    _add_arguments,
    _run,
)
