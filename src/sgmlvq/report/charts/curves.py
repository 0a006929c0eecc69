"""MCC along a path: against the panel's size or cost, or against the epoch."""

from collections.abc import Callable, Mapping, Sequence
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
#: The share of Figure 1's width that the first two phases take.
_BEFORE_PENALTY = 0.2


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
    """Draw the paper's Figure 1: MCC and ‖s‖₀ by epoch, with the phases and the tipping points.

    `counts` has the number of features at each epoch, and `points` the fields of each
    `TippingPoint`. The sliding mean of the MCC spans `window` epochs.
    """
    epochs, right = np.arange(1, len(counts) + 1), ax.twinx()
    along = _epoch_axis(ax, counts, int((trace.phase < 3).sum()))
    sums = np.concatenate([[0], trace.mcc.cumsum()])
    starts = np.maximum(epochs - window, 0)
    sliding = (sums[epochs] - sums[starts]) / (epochs - starts)
    ax.plot(epochs, trace.mcc, color=BLUE, alpha=0.3, linewidth=0.6)
    label = f"MCC, mean of {window} epochs" if window > 1 else "MCC"
    ax.plot(epochs, sliding, color=BLUE, linewidth=1.6, label=label)
    if window == 1:  # L-BFGS has no epochs.
        ax.set_xlabel("Step of the path; in phase 3, each raises γ")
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
        _tipping_point(ax, point, len(levels) - 1 - number, float(along(point["epoch"])))
        right.plot(point["epoch"], point["features"], "o", color=PURPLE, markeredgecolor="white")
    low, high = min(sliding[epochs >= min(window, len(epochs))].min(), omcc), trace.mcc.max()
    ax.set_ylim(low - max(0.05, (high - low) * 0.6), high + 0.02)
    right.set_ylim(0, counts.max() * 1.05)
    right.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    right.spines["right"].set_visible(True)
    for side, text, tint in (ax, "Validation MCC", BLUE), (right, "Features left, ‖s‖₀", PURPLE):
        side.set_ylabel(text, color=tint)
        side.tick_params(axis="y", labelcolor=tint)


def _epoch_axis(ax: Axes, counts: Array, start: int) -> Callable[[Any], Any]:
    """Make the axis logarithmic from the `start` of phase 3; return its map of epochs to 0..1.

    Most features leave early in that phase, and the last few take many times as long.
    """
    end, halfway = len(counts), np.argmax(counts <= (counts[0] + counts[-1]) / 2) + 1
    unit = max((halfway - start) / 2, 5)  # The axis is nearly linear for this many epochs.
    stretch = (1 - _BEFORE_PENALTY) / np.log1p((end - start) / unit)

    def forward(epochs: Any) -> Any:
        early = _BEFORE_PENALTY * np.minimum(epochs, start) / start
        return early + stretch * np.log1p(np.maximum(epochs - start, 0) / unit)

    def inverse(places: Any) -> Any:
        early = start * np.minimum(places, _BEFORE_PENALTY) / _BEFORE_PENALTY
        return early + unit * np.expm1(np.maximum(places - _BEFORE_PENALTY, 0) / stretch)

    ax.set_xscale("function", functions=(forward, inverse))
    ax.set(xlim=(0, inverse(1.01)), xlabel="Epoch (the scale is logarithmic within phase 3)")
    ticks = [0]
    for step in (factor * 10**power for power in range(5, -1, -1) for factor in (10, 5, 2)):
        for epoch in range(step, end + 1, step):  # The roundest numbers get their places first.
            if np.abs(forward(np.array(ticks)) - forward(epoch)).min() > 0.07:
                ticks.append(epoch)
        if len(ticks) > 7:
            break
    ax.set_xticks(sorted(ticks))
    return forward


def _tipping_point(ax: Axes, point: Mapping[str, Any], line: int, along: float) -> None:
    """Give each label a line of its own above the axes, since two levels can share an epoch."""
    text = f"{point['level']}: {counted(point['features'], 'feature')}, MCC {point['mcc']:.3f}"
    ax.axvline(point["epoch"], color=INK, linewidth=0.8, linestyle=":")
    ax.plot(point["epoch"], point["mcc"], "o", color=BLUE, markeredgecolor="white", zorder=4)
    left = along > 0.6
    ax.annotate(
        text + ("" if point["reached"] else " (not reached)"),
        (point["epoch"], 1),
        (0, 4 + 11 * line),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        ha="right" if left else "left",
        va="bottom",
        bbox={"facecolor": "white", "linewidth": 0, "pad": 0},  # over another level's line
        arrowprops={"arrowstyle": "-", "relpos": (int(left), 0), "linewidth": 0.6, "color": GREY}
        | {"shrinkA": 0, "shrinkB": 0, "patchA": None},
    )
