"""The charts of the further analyses: the permutation test, the learning curve and the penalty."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts import curves
from sgmlvq.report.charts.style import BLUE, GREY, PALE
from sgmlvq.report.section import Chart, Results
from sgmlvq.selection.history import Trace
from sgmlvq.study.tasks import L0_FILES


def permutation_charts(results: Results) -> Iterator[Chart]:
    """Yield the null distribution."""
    yield Chart(
        "permutation",
        "The AUC on shuffled labels",
        "Each shuffle repeated a whole cross-validation, selection included. Groups were shuffled "
        "whole, pairs within themselves, and samples within their batch.",
        (WIDE, 2.1),
        partial(_null, results.summary["permutation"] or {}),
    )


def _null(found: dict[str, Any], figure: Figure) -> None:
    ax = figure.subplots()
    ax.hist(found["null"], bins=50, range=(0, 1), color=PALE, edgecolor="white", label="shuffled")
    ax.axvline(found["auc"], color=BLUE, linewidth=2, label=f"true labels, {found['auc']:.2f}")
    ax.set(xlabel="AUC on unseen samples", ylabel="Shuffles", xlim=(0, 1.02))
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.legend(loc="upper left")


def learning_charts(results: Results) -> Iterator[Chart]:
    """Yield the learning curve."""
    yield Chart(
        "learning_curve",
        "Learning curve",
        "A quarter, half, three quarters and all of each fold's training samples, scored on the "
        "same held-out samples. Stability also rises because larger subsets share more samples.",
        (WIDE, 2.4),
        partial(_learning, (results.summary["learning_curve"] or {})["points"]),
    )


def _learning(points: list[dict[str, Any]], figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    sizes, areas, stability = (
        np.array([point[key] for point in points], float) for key in ("samples", "auc", "stability")
    )  # Empty panels have no stability, which leaves a gap in the curve.
    low, high = np.array([point["auc_interval"] for point in points]).T
    curves.mcc_curve(left, sizes, areas, (low, high), ("", ""), numbered=False)
    right.plot(sizes, stability, "o-", color=BLUE, linewidth=2, markersize=4)
    right.set_ylim(np.nanmin([0, *stability]) - 0.03, 1.03)
    right.grid(axis="y", color=GREY, alpha=0.15)
    for ax, name in (left, "AUC, with its 95% interval"), (right, "Stability (Nogueira's index)"):
        ax.set(xlabel="Training samples", ylabel=name, xticks=np.round(sizes))


def penalty_charts(results: Results) -> Iterator[Chart]:
    """Yield the paper's Figure 1 for the final fit."""
    records = results.study.records

    def draw(figure: Figure) -> None:
        rows, points = (records[name] for name in L0_FILES)
        columns = {key: np.array([float(row[key]) for row in rows]) for key in rows[0]}
        trace = Trace(*(columns[key] for key in ("phase", "gamma", "loss", "mcc")))
        sizes = columns["features"].astype(int)
        curves.training_path(figure.subplots(), trace, sizes, points, points[0]["window"])
        figure.legend(loc="outside lower center", ncols=6, fontsize="small", columnspacing=1.2)

    yield Chart(
        "figure1",
        "The paper's Figure 1, for the final fit",
        "As the penalty rises, features leave (purple). The MCC on inner validation samples (blue) "
        "holds at first, and falls below its original value, oMCC, at the marked tipping points.",
        (WIDE, 3.6),
        draw,
    )
