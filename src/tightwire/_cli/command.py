"""What a command is, and how it reports failure."""

import argparse
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass

from tightwire._inspect.printing import printable

BAD_DATA = 1
BAD_USAGE = 2


class UsageError(Exception):
    """The command was called wrongly, as opposed to being given bad data."""


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    example: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    # Returns the exit status.
    run: Callable[[argparse.Namespace], int]


def until_reader_leaves() -> AbstractContextManager[None]:
    """Goes around output, so that a closed pipe does not hide a failure from the exit status."""
    return suppress(BrokenPipeError)


def complain(message: str) -> None:
    print(f"tightwire: {printable(message)}", file=sys.stderr)
