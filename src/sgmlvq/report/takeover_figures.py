"""The two figures of the relevance matrix's re-adjustment, under either protocol."""

from pathlib import Path

from sgmlvq.report.canvas import WIDE, canvas
from sgmlvq.report.charts.features import embolden, relevance_matrix, takeover_bars
from sgmlvq.report.takeover import Takeover


def draw_takeover(target: Path, change: Takeover, before: str, after: str) -> None:
    """Write `relevance_matrix` and `takeover`. The texts name the two models."""
    names = [row.name for row in change.rows]
    margin = 0.055 * min(max(map(len, names)), 26)
    with canvas(target, "relevance_matrix", WIDE, 3.3 + 0.55 * margin) as figure:
        figure.set_layout_engine("compressed", w_pad=0.08)
        left, right = figure.subplots(1, 2)
        relevance_matrix(left, names, change.before)
        relevance_matrix(right, names, change.after)
        left.set_title(f"Before: {before}")
        right.set_title(f"After: {after}")
        right.tick_params(labelleft=False)
        embolden(left, change)
    with canvas(target, "takeover", WIDE, 0.8 + 0.19 * len(names)) as figure:
        takeover_bars(ax := figure.subplots(), change)
        texts = [f"Before: {before}", f"After: {after}"]
        figure.legend([ax.patches[0], ax.patches[-1]], texts, loc="outside upper right", ncols=2)
