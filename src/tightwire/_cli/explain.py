"""`tightwire explain`: what each bit of a packet is for."""

import argparse
import enum
import json
from typing import Any

from tightwire._cli import inputs, targets
from tightwire._cli.command import BAD_DATA, Command, until_reader_leaves
from tightwire._declare.errors import DecodeError, show
from tightwire._inspect.trace import Explanation, explain_with, tracer_for
from tightwire._json import scalars


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    targets.add_target(parser)
    inputs.add_hex(parser)
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each packet")


def _run(arguments: argparse.Namespace) -> int:
    from tightwire._cli import explain_view, terminal

    root = targets.load_chosen(arguments).root
    tracer = tracer_for(root)
    console = terminal.console()
    status, count = 0, 0
    with until_reader_leaves():
        for count, (line, data) in enumerate(inputs.packets(arguments), 1):
            explanation = explain_with(tracer, data)
            if explanation.error:
                status = BAD_DATA
            if arguments.json:
                print(json.dumps(_as_json(line, explanation)), flush=True)
            else:
                if count > 1:
                    console.print()
                explain_view.show_packet(console, line, explanation, root.msb_first)
    if not count:
        raise DecodeError("the input holds no packet")
    return status


def _as_json(line: int, explanation: Explanation) -> dict[str, Any]:
    error = explanation.error
    return {
        "line": line,
        "hex": explanation.data.hex(),
        "entries": [
            {
                "path": entry.path,
                "kind": entry.kind,
                "value": _plain(entry.value),
                "meaning": entry.meaning,
                "bit_offset": entry.bit_offset,
                "bits": entry.bits,
                "bit_order": entry.bit_order,
            }
            for entry in explanation.entries
        ],
        "error": error
        and {"path": error.path, "bit_offset": error.bit_offset, "reason": error.args[0]},
    }


def _plain(value: object) -> object:
    match value:
        case enum.Flag():
            return scalars.flags_out(type(value), value)
        case enum.Enum():
            return value.name
        case None | bool() | str():
            return value
        case int():
            return scalars.int_out(value)
        case float():
            return scalars.float_out(value)
        case bytes():
            return value.hex()
        case tuple() | list():
            return [_plain(each) for each in value]
    return show(value)


COMMAND = Command(
    "explain",
    "Show each field of a packet with its value and its bits, and where a bad one fails.",
    "tightwire explain game.py:to_server 03 01 2a 00",
    _add_arguments,
    _run,
)
