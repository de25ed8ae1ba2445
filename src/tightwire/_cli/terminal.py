"""The terminal, through rich. Commands import this when they run, since it is slow to load."""

from collections.abc import Iterable

from rich.console import Console
from rich.segment import Segment, SegmentLines
from rich.text import Text

from tightwire._inspect.printing import printable


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # for `main`, as from any other output


def console() -> Console:
    """One that takes no text for markup, and leaves long lines to the terminal."""
    return _Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_lines(console: Console, lines: Iterable[Iterable[Segment]]) -> None:
    """Skips the measuring and wrapping that take most of the time of printing each."""
    console.print(SegmentLines(map(list, lines), new_lines=True))


def text(words: object, style: str = "") -> Text:
    return Text.styled(printable(str(words)), style)
