"""The terminal, through rich. Commands import this when they run, since it is slow to load."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segments
from rich.text import Text

from tightwire._inspect.printing import printable


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # for `main`, as from any other output


def console() -> Console:
    """One that takes no text for markup, and leaves long lines to the terminal."""
    return _Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_lines(console: Console, lines: Iterable[Text]) -> None:
    """Skips the measuring and wrapping that take most of the time of printing each."""
    console.print(Segments([part for line in lines for part in line.render(console, end="\n")]))


def text(words: object, style: str = "") -> Text:
    return Text(printable(str(words)), style)


def columns(rows: Sequence[Sequence[Text]], right: int = 0) -> Iterable[Text]:
    """Lines up rows, the first `right` cells of each to the right.

    Unlike rich's tables it never folds or cuts a cell, and is quick on thousands of rows.
    """
    widths = [max(cell_len(cell.plain) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        line = Text()
        for at, (cell, width) in enumerate(zip(row, widths, strict=True)):
            gap = " " * (width - cell_len(cell.plain))
            line.append("  " + gap * (at < right)).append(cell).append(gap * (at >= right))
        line.rstrip()
        yield line
