"""The two figures of the relevance shift, under either protocol."""

from collections.abc import Callable, Iterator
from functools import cache

from matplotlib.figure import Figure

from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts.features import embolden, relevance_matrix, shift_bars
from sgmlvq.report.relevance_shift import LEAST_CORRELATION, RelevanceShift
from sgmlvq.report.section import Chart


def shift_charts(compute: Callable[[], RelevanceShift], before: str, after: str) -> Iterator[Chart]:
    """Yield the charts `relevance_matrix` and `takeover`. The texts name the two models."""
    shift, titles = cache(compute), (f"Before: {before}", f"After: {after}")

    def matrices(figure: Figure) -> None:
        names = [row.name for row in shift().rows]
        figure.set_figheight(3.3 + 0.03 * min(max(map(len, names)), 26))
        figure.set_layout_engine("compressed", w_pad=0.08)
        left, right = figure.subplots(1, 2)
        for ax, matrix, title in (
            (left, shift().before, titles[0]),
            (right, shift().after, titles[1]),
        ):
            relevance_matrix(ax, names, matrix)
            ax.set_title(title)
        right.tick_params(labelleft=False)
        embolden(left, shift())

    def bars(figure: Figure) -> None:
        figure.set_figheight(0.8 + 0.19 * len(shift().rows))
        shift_bars(ax := figure.subplots(), shift())
        figure.legend([ax.patches[0], ax.patches[-1]], titles, loc="outside upper right", ncols=2)

    yield Chart(
        "relevance_matrix",
        "The relevance matrix, before and after",
        "The diagonal is each feature's share of the relevance. Off the diagonal, blue means that "
        "the model uses the sum of two features, and orange that it uses their difference. The "
        "panel's most relevant markers are in bold, and dropped features in grey. Each side has "
        "its own colour scale.",
        (WIDE, 4),
        matrices,
    )
    yield Chart(
        "takeover",
        "Which markers replace the dropped features",
        "A dropped feature is listed below its proxy: the member that it correlates with most (by "
        f"at least {LEAST_CORRELATION}, in either direction). Where the proxy's bar has grown, the "
        "relevance has shifted to it. This shows shared information, not a cause.",
        (WIDE, 4),
        bars,
    )
