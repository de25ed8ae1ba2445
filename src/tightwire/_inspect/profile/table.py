"""A profile as lines of text."""

from collections.abc import Iterator

from rich.cells import cell_len

from tightwire._inspect.profile import cells
from tightwire._inspect.profile.cells import Row
from tightwire._inspect.profile.result import Totals

# Some text, and the style that a terminal should give it.
Styled = tuple[str, str]

_STYLES = {"name": "cyan", "allowed": "dim", "tighter": "green", "saves": "green"}


def styled_lines(profile: Totals) -> Iterator[list[Styled]]:
    yield [(cells.summary(profile), "bold")]
    yield from _table(profile)
    notes = [(line, "yellow") for line in cells.warnings(profile)]
    if advice := cells.advice(profile):
        notes.insert(0, (advice, "green"))
    if notes:
        yield []
        yield from ([note] for note in notes)


def _table(profile: Totals) -> Iterator[list[Styled]]:
    groups = [[head, *map(_indented, fields)] for head, *fields in cells.rows_by_event(profile)]
    rows = [cells.HEADER, *(row for group in groups for row in group)]
    widths = {
        column: max(cell_len(getattr(row, column)) for row in rows)
        for column in cells.columns_in_use(groups)
    }
    if groups:
        yield []
        yield _line(cells.HEADER, widths, "dim")
    for index, (head, *fields) in enumerate(groups):
        if index:
            yield []
        yield _line(head, widths, "bold")
        yield from (_line(row, widths, None) for row in fields)


def _indented(row: Row) -> Row:
    return row._replace(name=f"  {row.name}")


def _line(row: Row, widths: dict[str, int], style: str | None) -> list[Styled]:
    line, gap = [], 0
    for column, width in widths.items():
        text = getattr(row, column)
        spare = width - cell_len(text)
        before = spare if column in cells.NUMERIC else 0
        if text:
            line.append((" " * (gap + before) + text, style or _STYLES.get(column, "")))
            gap = spare - before + 2
        else:
            gap += width + 2
    return line
