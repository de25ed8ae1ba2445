"""Draws one packet of a stream of snapshots: its entities, their fields, and the bits of each."""

import json
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from tightwire._cli.explain_stream import EntityChange, Report
from tightwire._cli.terminal import print_lines, text
from tightwire._inspect.printing import counted
from tightwire._inspect.profile.table import columns

# The terminal's own palette, which suits its background. Red is kept for the fault.
_STYLES = {
    "spawned": "green",
    "changed": "cyan",
    "repeated": "yellow",
    "removed": "magenta",
    "hidden": "magenta",
}
_REPEATED = "repeated until acknowledged"
_MOST_VALUE_CHARACTERS = 200


def show_packet(console: Console, line: int, size: int, report: Report) -> None:
    title = f"Packet on line {line}: {counted(size, 'byte')}"
    facts = {
        ", ": report.sort,
        " #": report.sequence,
        " against #": report.baseline,
        ", tick ": report.tick,
    }
    title += "".join(f"{lead}{fact}" for lead, fact in facts.items() if fact is not None)
    console.print(text(title, "bold"))
    if report.status != "taken":
        style = "bold red" if report.status == "refused" else "yellow"
        console.print(Text.assemble(text(f"{report.status.title()}: ", style), text(report.reason)))
        return
    rows = [[text(name, "bold") for name in ("bits", "field", "value")]]
    for entity in report.entities:
        rows += _rows(entity)
    rows += [_row(bits, name, "", "dim") for name, bits in report.overhead.items()]
    print_lines(console, columns(rows, right=(0,), margin=2))
    if report.stale:
        ids = ", ".join(map(str, report.stale))
        console.print(Text.assemble(text("Stale, waiting for room: ", "yellow"), text(ids)))


def _rows(entity: EntityChange) -> Iterator[list[Text]]:
    style = _STYLES[entity.change]
    yield _row(None, f"{entity.kind or 'Entity'} {entity.id}", entity.change, f"bold {style}")
    for field in entity.fields:
        own = field.path.removeprefix(entity.kind.partition("#")[0]).removeprefix(".")
        name = f"  {own or '(value)'}"
        if field.change == "changed":
            yield _row(field.bits, name, f"{_value(field.old)} -> {_value(field.new)}", style)
        elif field.change == "repeated":
            words = f"{_value(field.new)}, {_REPEATED}"
            yield _row(field.bits, name, words, _STYLES["repeated"])
        elif field.change == "spawned":
            yield _row(field.bits, name, _value(field.new), style)
    if others := sum(each.bits for each in entity.fields if each.change == "unchanged"):
        yield _row(others, "  (unchanged)", "", "dim")


def _row(bits: float | None, name: str, value: str, style: str) -> list[Text]:
    number = text("" if bits is None else f"{bits:.1f}")
    return [number, text(name, style), text(value)]


def _value(value: object) -> str:
    words = json.dumps(value, ensure_ascii=False)
    return words[:_MOST_VALUE_CHARACTERS] + "..." * (len(words) > _MOST_VALUE_CHARACTERS)
