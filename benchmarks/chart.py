"""Draws a suite's comparisons: a row for each contender, a panel for each measure."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks.results import Comparison, figure

OURS, PEER, OTHER = "#d9480f", "#495057", "#adb5bd"

# Text stays text, and ids do not change from run to run, which keeps the file and its diffs small.
matplotlib.rcParams["svg.fonttype"] = "none"
matplotlib.rcParams["svg.hashsalt"] = "tightwire"
matplotlib.rcParams["font.size"] = 9


def draw(comparisons: Sequence[Comparison], path: Path) -> None:
    titles = [f"{title}: speed" for title in comparisons[0].scores[0].times]
    titles.append("Bytes (shorter is better)")
    counts = [len(comparison.scores) for comparison in comparisons]
    height = 0.35 + 0.2 * sum(counts) + 0.2 * len(counts)
    canvas = Figure(figsize=(9, height), layout="constrained")
    grid = canvas.subplots(
        len(counts), len(titles), sharey="row", squeeze=False, height_ratios=counts
    )
    for comparison, panels in zip(comparisons, grid, strict=True):
        scores = comparison.scores
        speeds = zip(*(score.speeds(scores[1]) for score in scores), strict=True)
        measures = [
            *[(list(each), lambda x: f"{figure(x)}x") for each in speeds],
            ([score.size for score in scores], lambda x: f"{x:,.1f}".removesuffix(".0")),
        ]
        names = [score.name for score in scores]
        colours = [OURS, PEER] + [OTHER] * (len(scores) - 2)
        for panel, (lengths, label) in zip(panels, measures, strict=True):
            panel.bar_label(panel.barh(names, lengths, color=colours), fmt=label, padding=3)
            panel.set(xticks=[], xlim=(0, max(lengths) * 1.4))
            panel.tick_params(length=0)
            panel.spines[["top", "right", "bottom"]].set_visible(False)
        panels[0].invert_yaxis()
        panels[0].set_ylabel(comparison.name, weight="bold", rotation=0, ha="right", va="center")
    for panel, title in zip(grid[0], titles, strict=True):
        panel.set_title(title, loc="left", size=10)
    canvas.align_ylabels()
    path.parent.mkdir(exist_ok=True)
    canvas.savefig(path, metadata={"Date": None})
