"""Held-out scores against the panel's size, and against its cost."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts import curves
from sgmlvq.report.charts.style import GREY, colour, dashes, shape, size_axis
from sgmlvq.report.section import Chart, Results, Section
from sgmlvq.study.baselines import ALL_FEATURES, title_of
from sgmlvq.study.summary import Summary


def _charts(results: Results) -> Iterator[Chart]:
    options, draw = results.study.data.options, partial(_curves, results.summary)
    caption = "Held-out MCC and AUC by panel size. Where they flatten, more markers add little."
    yield Chart("size", "Scores by panel size", caption, (WIDE, 2.9), partial(draw, "size"))
    if options.costs or options.budget is not None:
        caption = "Held-out MCC and AUC by cost. The baselines choose without regard to cost."
        yield Chart("cost", "Scores by cost", caption, (WIDE, 3.3), partial(draw, "mean_cost"))


def _curves(summary: Summary, across: str, figure: Figure) -> None:
    """Draw MCC and AUC against the points' `size` or `mean_cost`."""
    left, right = figure.subplots(1, 2)
    _curve(left, summary, across, "mcc", 0)
    _curve(right, summary, across, "auc", 0.5)
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4)


def _curve(ax: Axes, summary: Summary, across: str, score: str, chance: float) -> None:
    points = sorted(summary["curve"], key=lambda point: point[across])
    places, ours = ([point[key] for point in points] for key in (across, score))
    low, high = np.array([point[f"{score}_interval"] for point in points]).T
    names = "sparse GMLVQ", "its 95% interval"
    curves.mcc_curve(ax, places, ours, (low, high), names, numbered=score == "mcc")
    comparisons: Mapping[str, Any] = summary["comparisons"]
    for number, name in enumerate(name for name in comparisons if name != ALL_FEATURES):
        keys = (
            across if across == "size" else f"{name}_{across}",
            f"{name}_{score}".removesuffix("_mcc"),
        )
        line = sorted([point[key] for key in keys] for point in points)
        look = {"color": colour(number + 1), "marker": shape(number + 1), "ls": dashes(number + 1)}
        ax.plot(*np.transpose(line), lw=1, ms=2.5, label=title_of(name), **look)
    if ALL_FEATURES in comparisons:
        ax.axhline(
            comparisons[ALL_FEATURES][score], color=GREY, lw=1.1, label=title_of(ALL_FEATURES)
        )
    if across == "size":
        size_axis(ax, places[0], places[-1])
    if min(point["mcc_interval"][0] for point in points) < 0.1:
        ax.axhline(chance, color=GREY, linewidth=0.9, linestyle="--", label="chance")
    if summary["signal"]:
        chosen = next(point[across] for point in points if point["size"] == summary["size"])
        curves.mark_choice(ax, chosen, f"chosen panel of {summary['size']}")
    ax.set_xlabel("Markers in the panel" if across == "size" else "Cost (mean over the folds)")
    ax.set_ylabel(f"{score.upper()} on unseen samples")


SECTION = Section("size", "Panel size", "study/size.html", charts=_charts)
