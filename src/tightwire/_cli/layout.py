"""`tightwire layout`: each message's fields and sizes."""

import argparse
import dataclasses
import json
from itertools import islice

from tightwire._cli import targets
from tightwire._cli.command import Command, UsageError
from tightwire._inspect.layout import MessageLayout, layout
from tightwire._inspect.printing import counted
from tightwire._wire.events import show_id

# What crosses nearly any path on the internet in one datagram.
_SAFE_BYTES = 1200


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    targets.add_target(parser)
    parser.add_argument(
        "--max-bytes",
        metavar="N",
        type=int,
        default=_SAFE_BYTES,
        help=f"flag the messages that can be larger than this (default {_SAFE_BYTES})",
    )
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each message")


def _run(arguments: argparse.Namespace) -> int:
    if arguments.max_bytes < 0:
        raise UsageError(f"--max-bytes must be 0 or more, not {arguments.max_bytes}")
    target = targets.load_chosen(arguments)
    messages = layout(target.declared, **target.options)
    if not arguments.json:
        _show(messages, arguments.max_bytes)
    for each in messages if arguments.json else ():
        flag = {"can_pass_max_bytes": _can_pass(each, arguments.max_bytes)}
        print(json.dumps(dataclasses.asdict(each) | flag))
    return 0


def _can_pass(message: MessageLayout, max_bytes: int) -> bool:
    return message.most_bytes is None or message.most_bytes > max_bytes


def _span(least: int, most: int | None) -> str:
    if most is None:
        return f"{least:,} or more"
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def _show(messages: list[MessageLayout], max_bytes: int) -> None:
    from rich.text import Text

    from tightwire._cli.terminal import console, print_lines, text
    from tightwire._inspect.profile.table import columns

    def path_cell(path: str) -> Text:
        # Dimming the holder's path makes the nesting show.
        own = max(0, *map(path.rfind, ".[<"))
        return Text.assemble(text(path[:own], "dim"), text(path[own:], "cyan"))

    out = console()
    rows = [[text(name, "bold") for name in ("bits", "field", "type")]]
    rows += [
        [
            text(
                _span(each.least_bits, each.most_bits), "yellow" if each.most_bits is None else ""
            ),
            path_cell(each.path),
            text(each.description),
        ]
        for message in messages
        for each in message.fields
    ]
    lines = columns(rows, right=[0], margin=2)
    header = next(lines)
    if len(rows) > 1:
        print_lines(out, [header, []])
    for message in messages:
        title = Text.assemble(text(message.name, "bold"))
        title.append(f" (id {show_id(message.id)})" if message.id else "", "dim")
        size = _span(message.least_bytes, message.most_bytes)
        title.append(f": {size} byte{'s' * (size != '1')}")
        if _can_pass(message, max_bytes):
            title.append(f", can pass {max_bytes:,}", "bold yellow")
        out.print(title)
        print_lines(out, islice(lines, len(message.fields)))
        out.print()
    large = [each.name for each in messages if _can_pass(each, max_bytes)]
    verdict = f"{', '.join(large) or 'No message'} can pass {counted(max_bytes, 'byte')}."
    out.print(text(verdict, "yellow" if large else "green"))


COMMAND = Command(
    "layout",
    "List each message's fields with their widths, and its smallest and largest size.",
    "tightwire layout game.py:to_client",
    _add_arguments,
    _run,
)
