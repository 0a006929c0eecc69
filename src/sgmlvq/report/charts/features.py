"""What a model makes of each feature: its relevance, and the relevance matrix."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.report.charts.style import BLUE, GREY, ORANGE, PALE, labels, percentages, rows
from sgmlvq.report.relevance_shift import RelevanceShift

_SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", "#005a8f"])


def share_bars(
    ax: Axes, names: Sequence[str], shares: Sequence[float] | Array, title: str, tint: str = BLUE
) -> None:
    """Draw a labelled bar for each feature."""
    bars = ax.barh(range(len(names)), shares, 0.68, color=tint)
    texts = [f"{share:.0%}" if not 0 < share < 0.005 else f"{share:.2%}" for share in shares]
    ax.bar_label(bars, texts, padding=3, fontsize="small")
    rows(ax, labels(names, 44))
    ax.set(xlabel=title, xlim=(0, max(shares) * 1.15 or 1))
    ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    ax.xaxis.set_major_formatter(percentages())


def relevance_matrix(ax: Axes, names: Sequence[str], matrix: FloatArray) -> None:
    """Draw part of Λ, on a scale of its own: its entries shrink as the features grow in number."""
    limit, places = float(np.abs(matrix).max()) or 1.0, np.arange(len(names))
    mesh = ax.pcolormesh(places, places, matrix, cmap=_SIGNED, vmin=-limit, vmax=limit)
    short = labels(names, 26)
    rows(ax, short)
    ax.set_xticks(places, short, rotation=90)
    ax.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(names) - 0.5, -0.5), aspect="equal")
    ax.tick_params(length=0, labelsize="small")
    ax.spines[:].set(visible=True, color=PALE)
    bar = ax.figure.colorbar(mesh, ax.inset_axes((1.03, 0.2, 0.035, 0.6)), format="%.2g")
    bar.set_ticks([-limit, 0, limit])
    bar.ax.tick_params(labelsize="small", length=2)
    bar.ax.spines[:].set_visible(False)


def shift_bars(ax: Axes, shift: RelevanceShift) -> None:
    """Draw each feature's relevance before and after, with a dropped one below its proxy."""
    places = np.arange(len(shift.rows))
    ax.barh(places - 0.2, [row.before for row in shift.rows], 0.4, color=PALE)
    ax.barh(places + 0.2, [row.after for row in shift.rows], 0.4, color=BLUE)
    short = labels((row.name for row in shift.rows), 36)
    for place, row in enumerate(shift.rows):
        if row.proxy is not None:
            note = f"dropped; r = {row.r:.2f} with {short[row.proxy]}"
        else:
            note = f"{row.before:.1%} → {row.after:.1%}" if row.kept else "dropped; no proxy"
        end = max(row.before, row.after), place
        ax.annotate(
            note, end, (4, 0), textcoords="offset points", va="center", fontsize="small", color=GREY
        )
    rows(ax, short)
    embolden(ax, shift)
    largest = max(max(row.before, row.after) for row in shift.rows)
    dropped = max((row.before for row in shift.rows if not row.kept), default=0)
    ax.set(xlabel="Share of the model's relevance", xlim=(0, max(1.2 * largest, 1.9 * dropped)))
    ax.xaxis.set_major_formatter(percentages())


def embolden(ax: Axes, shift: RelevanceShift) -> None:
    """Set the panel's members apart among the row labels."""
    for text, row in zip(ax.get_yticklabels(), shift.rows, strict=False):
        text.set(**{"fontweight": "bold"} if row.kept else {"color": GREY})
