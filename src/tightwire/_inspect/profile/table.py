"""A profile as lines of text, and the columns that the other commands print too."""

import io
from collections.abc import Container, Iterator, Sequence

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from tightwire._inspect.profile import cells
from tightwire._inspect.profile.result import Totals

Line = list[Segment]

_STYLES = {"name": "cyan", "allowed": "dim", "tighter": "green", "saves": "green"}


def columns(rows: Sequence[Sequence[Text]], right: Container[int], margin: int) -> Iterator[Line]:
    """A line for each row of printable cells. `right` has the indexes of those that align right."""
    # With room to spare, no cell is cut or folded.
    console, table, blocks = Console(file=io.StringIO(), width=2**31), Table.grid(), []
    # Measuring and justifying each cell takes rich five times as long as placing whole columns.
    for at, column in enumerate(zip(*rows, strict=True)):
        width = max(cell.cell_len for cell in column)
        table.add_column(width=width + 2)
        blocks.append(block := Segments([]))
        for cell in column:
            block.segments.append(Segment(" " * (width - cell.cell_len if at in right else 0)))
            block.segments += cell.render(console, end="\n")
    table.add_row(*blocks)
    for line in console.render_lines(table, pad=False):
        while line and not line[-1].text.strip():
            line.pop()
        yield [Segment(" " * margin), *line]


def styled_lines(profile: Totals) -> Iterator[Line]:
    yield [Segment(cells.summary(profile), Style(bold=True))]
    if profile.events:
        yield from _table(profile)
    notes = [[Segment(line, Style(color="yellow"))] for line in cells.warnings(profile)]
    if advice := cells.advice(profile):
        notes.insert(0, [Segment(advice, Style(color="green"))])
    if notes:
        yield from ([], *notes)


def _table(profile: Totals) -> Iterator[Line]:
    groups = cells.rows_by_event(profile)
    names = cells.columns_in_use(groups)

    def styled(row: cells.Row, style: str = "") -> list[Text]:
        return [Text.styled(getattr(row, name), style or _STYLES.get(name, "")) for name in names]

    rows = [styled(cells.HEADER, "dim")]
    for index, (head, *fields) in enumerate(groups):
        if index:
            rows.append([Text()] * len(names))
        rows.append(styled(head, "bold"))
        rows += [styled(row._replace(name=f"  {row.name}")) for row in fields]
    yield []
    yield from columns(rows, [at for at, name in enumerate(names) if name in cells.NUMERIC], 0)
