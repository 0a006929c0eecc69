"""MCC along a path: against the panel's size or cost, or against the epoch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sgmlvq.core.state import Array
from sgmlvq.names import counted
from sgmlvq.report.charts.style import BLUE, GREY, INK, PURPLE
from sgmlvq.selection.history import Trace

Numbers = Sequence[float] | Array
_PHASES = {1: "1: GMLVQ", 2: "2: s set free", 3: "3: γ rises"}


def mcc_curve(
    ax: Axes,
    places: Numbers,
    mcc: Numbers,
    band: tuple[Numbers, Numbers],
    names: tuple[str, str],
    numbered: bool = True,
) -> None:
    """Draw a curve within its band. `names` has the legend's entry for each."""
    ax.plot(places, mcc, color=BLUE, linewidth=2, zorder=3, label=names[0])
    ax.fill_between(places, *band, color=BLUE, alpha=0.13, linewidth=0, label=names[1])
    if len(places) == 1:  # its band has no width
        ax.vlines(places, *band, color=BLUE, alpha=0.13, linewidth=16)
    look: dict[str, Any] = {"color": BLUE, "markersize": 4, "zorder": 4}
    if numbered:  # the page's size control finds each point by its name
        for number, point in enumerate(zip(places, mcc, strict=True)):
            ax.plot(*point, "o", gid=f"point-{number}", **look)
    else:
        ax.plot(places, mcc, "o", **look)
    ax.grid(axis="y", color=GREY, alpha=0.15)


def mark_choice(ax: Axes, place: float, text: str) -> None:
    """Mark the panel that was chosen."""
    ax.axvline(place, color=INK, linewidth=0.9, linestyle=":", label=text)


def training_path(
    ax: Axes, trace: Trace, counts: Array, points: Sequence[Mapping[str, Any]], window: int
) -> None:
    """Draw the paper's Figure 1: MCC and ‖s‖₀ by epoch, with the phases and the tipping points."""
    epochs, right = np.arange(1, len(counts) + 1), ax.twinx()
    sums = np.concatenate([[0], trace.mcc.cumsum()])
    starts = np.maximum(epochs - window, 0)
    sliding = (sums[epochs] - sums[starts]) / (epochs - starts)
    ax.plot(epochs, trace.mcc, color=BLUE, alpha=0.3, linewidth=0.6)
    ax.plot(epochs, sliding, color=BLUE, linewidth=1.6, label=f"MCC, mean of {window} epochs")
    omcc = points[0]["omcc"]
    ax.axhline(omcc, color=BLUE, linewidth=0.8, linestyle="--", label=f"oMCC {omcc:.3f}")
    right.step(epochs, counts, where="post", color=PURPLE, linewidth=1.6, label="‖s‖₀")
    for phase, alpha in (1, 0.25), (2, 0.1), (3, 0.0):
        if len(span := epochs[trace.phase == phase]):
            look: dict[str, Any] = {"facecolor": (GREY, alpha), "edgecolor": (GREY, 0.3)}
            ax.axvspan(
                span[0] - 1, span[-1], linewidth=0.5, label=f"phase {_PHASES[phase]}", **look
            )

    levels = [point for point in points if point["level"].startswith("D")]
    for number, point in enumerate(levels):
        _tipping_point(ax, point, len(levels) - 1 - number, point["epoch"] / len(epochs))
        right.plot(point["epoch"], point["features"], "o", color=PURPLE, markeredgecolor="white")
    low, high = min(sliding[epochs >= min(window, len(epochs))].min(), omcc), trace.mcc.max()
    ax.set(xlim=(0, len(epochs) * 1.01), xlabel="Epoch")
    ax.set_ylim(low - max(0.05, (high - low) * 0.6), high + 0.02)
    right.set_ylim(0, counts.max() * 1.05)
    right.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    right.spines["right"].set_visible(True)
    for side, text, tint in (ax, "Validation MCC", BLUE), (right, "Features left, ‖s‖₀", PURPLE):
        side.set_ylabel(text, color=tint)
        side.tick_params(axis="y", labelcolor=tint)


def _tipping_point(ax: Axes, point: Mapping[str, Any], storey: int, along: float) -> None:
    """Give each label a line of its own above the axes, since two levels can share an epoch."""

    text = f"{point['level']}: {counted(point['features'], 'feature')}, MCC {point['mcc']:.3f}"
    ax.axvline(point["epoch"], color=INK, linewidth=0.8, linestyle=":")
    ax.plot(point["epoch"], point["mcc"], "o", color=BLUE, markeredgecolor="white", zorder=4)
    left = along > 0.6
    ax.annotate(
        text + ("" if point["reached"] else " (not reached)"),
        (point["epoch"], 1),
        (0, 4 + 11 * storey),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        ha="right" if left else "left",
        va="bottom",
        bbox={"facecolor": "white", "linewidth": 0, "pad": 0},  # over another level's line
        arrowprops={"arrowstyle": "-", "relpos": (int(left), 0), "linewidth": 0.6, "color": GREY}
        | {"shrinkA": 0, "shrinkB": 0, "patchA": None},
    )
