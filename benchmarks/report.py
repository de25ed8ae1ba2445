"""Results as Markdown, for the terminal and for docs/performance.md."""

import os
import platform
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.results import Comparison, Table, duration, figure

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores,"
        f" {platform.system()} {platform.machine()}, CPython {platform.python_version()}"
    )


def tables(results: Sequence[Comparison | Table]) -> str:
    """All the comparisons as one table, then each other table."""
    comparisons = [result for result in results if isinstance(result, Comparison)]
    rows = [row for comparison in comparisons for row in _rows(comparison)]
    first = [Table(list(rows[0]), [list(row.values()) for row in rows])] if rows else []
    others = [result for result in results if isinstance(result, Table)]
    return "\n\n".join(_markdown(table) for table in [*first, *others] if table.rows)


def write(
    suite: str, results: Sequence[Comparison | Table], page: Path = PAGE, command: str = ""
) -> None:
    """Replace what stands between the suite's markers, or add a section for it at the end."""
    start, end = f"<!-- {suite} -->", f"<!-- /{suite} -->"
    parts = [tables(results)]
    if comparisons := [result for result in results if isinstance(result, Comparison)]:
        from benchmarks import chart  # matplotlib takes a second to load

        picture = f"charts/{suite}.svg"
        chart.draw(comparisons, page.parent / picture)
        parts.append(f"![The table's speeds and sizes as bars]({picture})")
    command = command or f"make bench ARGS={suite}"
    parts.append(f"Measured by `{command}` on {machine()}.")

    text = page.read_text(encoding="utf-8")
    if start not in text:
        text += f"\n## {suite.capitalize()}\n\n{start}\n{end}\n"
    before, rest = text.split(start)
    _, after = rest.split(end)
    page.write_text("\n\n".join([before + start, *parts, end + after]), encoding="utf-8")


def _rows(comparison: Comparison) -> Iterator[dict[str, str]]:
    ours, peer, *_ = comparison.scores
    for score in comparison.scores:
        row = {"Workload": comparison.name if score is ours else "", "Library": score.name}
        row |= {title: duration(min(times)) for title, times in score.times.items()}
        row["Speed"] = _ratios(score.speeds(peer))
        if len(score.encode) > 1:
            row["Median speed"] = _ratios(score.median_speeds(peer))
        yield row | {"Bytes": f"{score.size:,.1f}".removesuffix(".0")}


def _ratios(ratios: Sequence[float]) -> str:
    return ", ".join(f"{figure(ratio)}x" for ratio in ratios)


def _markdown(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    lines = [table.header, ["-" * width for width in widths], *table.rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
