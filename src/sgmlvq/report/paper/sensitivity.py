"""The figure of `sensitivity.csv`: Table 1's means under each scenario, beside the paper's."""

from math import ceil
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from sgmlvq.config.run import Settings
from sgmlvq.paper.table import Row
from sgmlvq.report.canvas import WIDE, canvas
from sgmlvq.report.charts import style
from sgmlvq.runs.settings import title


def draw_sensitivity(table: list[Row], settings: Settings, png: Path) -> None:
    """Draw the MCC and the features for each data set, as `png` and as an SVG beside it."""
    names = list(dict.fromkeys(row["scenario"] for row in table))
    levels = list(dict.fromkeys(row["level"] for row in table if row["level"] != "GMLVQ-best"))
    height = 0.5 + len(settings.datasets) * (0.55 + 0.17 * len(names))
    with canvas(png.parent, png.stem, WIDE, height) as figure:
        grid = figure.subplots(len(settings.datasets), 2, squeeze=False)
        for (left, right), dataset in zip(grid, settings.datasets, strict=True):
            own = [row for row in table if row["dataset"] == dataset]
            for ax, key in (left, "mcc"), (right, "features"):
                _means(ax, own, key, names, levels)
            most = ceil(max(row["features_mean"] for row in own))
            style.size_axis(right, 1, most)
            ticks = [tick for tick in right.get_xticks() if tick < most / 1.25]  # They would touch.
            right.set_xticks([*ticks, most], [f"{tick:,.0f}" for tick in (*ticks, most)])
            right.tick_params(labelleft=False)
            left.set_title(style.labels([title(settings, dataset)], 40)[0])
        grid[-1, 0].set_xlabel("MCC (mean ± standard error)")
        grid[-1, 1].set_xlabel("Features left (mean ± standard error)")
        entries = {
            label: handle
            for ax in grid[:, 0]
            for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
        }
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=8)


def _means(ax: Axes, table: list[Row], key: str, names: list[str], levels: list[str]) -> None:
    for number, level in enumerate(levels):
        rows, tint = [row for row in table if row["level"] == level], style.colour(number)
        if key == "features" and level == "GMLVQ":
            continue
        ax.errorbar(
            [row[f"{key}_mean"] for row in rows],
            [names.index(row["scenario"]) + 0.4 * (number / len(levels) - 0.4) for row in rows],
            xerr=[row[f"{key}_sd"] / np.sqrt(row["runs"]) for row in rows],
            fmt=style.shape(number), color=tint, markersize=3.5, elinewidth=0.9, label=level,
        )  # fmt: skip
        if (theirs := rows[0][f"paper_{key}_mean"]) is not None:
            ax.axvline(theirs, color=tint, linewidth=1, linestyle=":", zorder=1)
    if any(row["paper_mcc_mean"] is not None for row in table):
        ax.plot([], [], color=style.INK, linewidth=1, linestyle=":", label="the paper's value")
    style.rows(ax, style.labels(names))
    ax.grid(axis="y", color=style.GREY, alpha=0.12)
