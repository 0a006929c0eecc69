"""How held-out predictions did. Each plot pools the repeats."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.report.charts.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    colour,
    dashes,
    percentages,
    rows,
    wrapped,
)
from sgmlvq.stats.clinical import rates_above

_SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f9fc", BLUE])
#: With more classes than this, numbers in cells and a legend would be too small to read.
_LEGIBLE = 12
_NAME_WIDTH = 16


def confusion_size(classes: Sequence[str], least: tuple[float, float]) -> tuple[float, float]:
    """Return a figure size, in inches, that leaves each class's row room for its whole name."""
    lines = max(name.count("\n") + 1 for name in wrapped(classes, _NAME_WIDTH))
    side = min(1.6 + 0.15 * lines * len(classes), 12)
    return max(least[0], side), max(least[1], side)


def confusion_matrix(ax: Axes, counts: FloatArray, classes: Sequence[str]) -> None:
    """Draw true by predicted classes, shaded by the share of the true class."""
    shares, places = counts / counts.sum(axis=1, keepdims=True), np.arange(len(classes))
    ax.pcolormesh(places, places, shares, cmap=_SHADES, vmin=0, vmax=1, edgecolors="white")
    few, short = len(classes) <= 4, wrapped(classes, _NAME_WIDTH)
    for (row, column), count in np.ndenumerate(counts):
        if len(classes) <= _LEGIBLE and (few or count):
            text = f"{count:.0f}" if count >= 1 or not count else "<1"
            text += f"\n{shares[row, column]:.0%}" * few
            tint = "white" if shares[row, column] > 0.6 else INK
            size = "medium" if few else "small"
            ax.text(column, row, text, ha="center", va="center", color=tint, fontsize=size)
    rows(ax, short)
    widest = max(len(line) for name in short for line in name.split("\n"))
    ax.set_xticks(places, short, rotation=90 if widest * len(short) > 28 else 0)
    ax.tick_params(length=0, labelsize="medium" if len(classes) <= _LEGIBLE else "x-small")
    ax.spines[:].set_visible(False)
    ax.set(xlabel="Predicted class", ylabel="True class")


def _unit_square(ax: Axes, across: str, up: str) -> None:
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
    ax.set(xlabel=across, ylabel=up, xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    ax.xaxis.set_major_formatter(percentages())
    ax.yaxis.set_major_formatter(percentages())


def roc(
    ax: Axes,
    truth: Array,
    calls: Array,
    ranking: FloatArray,
    classes: Sequence[str],
    shown: list[int],
    title: str,
) -> None:
    """Draw each of the `shown` classes against the rest, with a dot at the model's calls."""
    lines = []
    for number in shown:
        own, called, scores = truth == number, calls == number, ranking[:, number]
        true, false = rates_above(scores, own, np.append(np.unique(scores), np.inf))
        style = dashes(number) if shown[1:] else "-"
        lines += ax.plot(false, true, color=colour(number), linewidth=1.4, linestyle=style)
        ax.plot(called[~own].mean(), called[own].mean(), "o", color=colour(number), markersize=5)
    _unit_square(ax, "1 − specificity", "Sensitivity")
    ax.set_title(title)
    if len(shown) <= _LEGIBLE:
        names = wrapped(classes, 30)
        ax.legend(lines, [names[number] for number in shown], loc="lower right", fontsize="small")


def calibration(
    ax: Axes, stated: FloatArray, happened: Array, weights: FloatArray, event: str
) -> None:
    """Draw how often an event happened against its predicted probability, in five bins."""
    bins = np.minimum((stated * 5).astype(int), 4)
    members = (bins == np.unique(bins)[:, None]) * weights
    totals = members.sum(axis=1)
    across, up = members @ stated / totals, members @ happened / totals
    _unit_square(ax, wrapped([f"Predicted probability of {event}"], 48)[0], "Observed frequency")
    ax.plot(across, up, color=BLUE, linewidth=1)
    areas = 12 + 220 * totals / totals.sum()
    ax.scatter(across, up, areas, color=BLUE, edgecolors="white", zorder=3, clip_on=False)


def undecided(ax: Axes, truth: Array, probabilities: FloatArray, close: float) -> None:
    """Draw the accuracy on the rest as close calls are set aside, with a dot at margin `close`."""
    ranked = np.sort(probabilities, axis=1)
    margins = ranked[:, -1] - ranked[:, -2]
    right = (probabilities.argmax(axis=1) == truth)[np.argsort(-margins, kind="stable")]
    accuracy = (right.cumsum() / np.arange(1, len(right) + 1))[::-1]
    shares, flagged = np.arange(len(right)) / len(right), int((margins < close).sum())
    shown = shares <= max(0.6, flagged / len(right))
    ax.plot(shares[shown], accuracy[shown], color=BLUE, linewidth=1.6)
    if flagged < len(right):
        share, rest = shares[flagged], accuracy[flagged]
        ax.plot(share, rest, "o", color=ORANGE, markeredgecolor="white", markersize=7)
        text = f"{share:.0%} too close to call, {rest:.0%} of the rest right"
        ax.set_title(text, color=ORANGE, fontsize="small", fontweight="normal")
    ax.set(xlabel="Samples left undecided", ylabel="Accuracy on the rest")
    ax.set_ylim(accuracy[shown].min() - 0.03, 1.005)
    ax.xaxis.set_major_formatter(percentages())
    ax.yaxis.set_major_formatter(percentages())
    ax.grid(axis="y", color=GREY, alpha=0.15)
