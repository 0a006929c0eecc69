"""One data set's figures under the paper's protocol. Those of a single run show a typical one."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sgmlvq.names import counted
from sgmlvq.paper.records import RunFiles, read_history, read_preprocessing
from sgmlvq.report.canvas import WIDE, save_charts
from sgmlvq.report.charts import curves, features
from sgmlvq.report.charts.style import GREY, ORANGE, labels, shape, size_axis
from sgmlvq.report.paper.runs import Run, common_sizes, read_runs, typical_run
from sgmlvq.report.relevance_shift import RelevanceShift, relevance_shift
from sgmlvq.report.section import Chart
from sgmlvq.report.shift_figures import shift_charts
from sgmlvq.runs.folder import read_split
from sgmlvq.stats.stability import frequencies
from sgmlvq.table import Table

_MOST_BARS = 15


def draw(
    table: Table, files: Sequence[RunFiles], target: Path, title: str, folds: int, window: int
) -> None:
    """Draw a data set's runs into the folder `target`. `window` is the test's, in epochs."""
    save_charts(paper_charts(table, read_runs(files, folds), title, window), target)


def paper_charts(table: Table, runs: list[Run], title: str, window: int) -> Iterator[Chart]:
    """Yield the charts of a data set."""
    title, typical = labels([title], 40)[0], typical_run(runs)

    def figure1(figure: Figure) -> None:
        curves.training_path(
            figure.subplots(), typical.trace, typical.counts, typical.points, window
        )
        place = f"repeat {typical.repeat}, fold {typical.fold}"
        figure.suptitle(
            f"{title}: the most typical of {len(runs)} runs ({place})", x=0.01, ha="left"
        )
        figure.legend(loc="outside lower center", ncols=6, fontsize="small", columnspacing=1.2)

    yield Chart(
        "figure1",
        "Figure 1: a typical run, epoch by epoch",
        "As the penalty rises, features leave (purple). The validation MCC (blue; pale for single "
        "epochs) holds at first, and then falls below its original value, oMCC, at the marked "
        "tipping points. This is the run whose oMCC and feature counts at the tipping points are "
        "nearest to the medians of all runs, measured in standard deviations.",
        (WIDE, 3.9),
        figure1,
    )
    yield Chart(
        "size",
        "MCC against panel size, over all runs",
        "Where the blue curve flattens, more features add little. The orange marks are Table 1's "
        "means.",
        (WIDE, 3.1),
        partial(_size, title, runs),
    )
    shares = list(frequencies([run.middle["panel"] for run in runs]).items())[:_MOST_BARS]
    yield Chart(
        "selection",
        "Which features stay",
        "A long bar is a feature that most runs keep. Correlated features can replace each other, "
        "so each of them is kept less often.",
        (WIDE, 0.8 + 0.18 * len(shares)),
        partial(_selection, title, shares, typical.middle["level"]),
    )
    yield from _shift_charts(table, typical)


def _size(title: str, runs: list[Run], figure: Figure) -> None:
    ax, sizes = figure.subplots(), common_sizes(runs)
    scores = np.array([[run.at_most(size)[0] for size in sizes] for run in runs])
    mean, sd = scores.mean(axis=0), scores.std(axis=0, ddof=1)
    lines = ax.plot(sizes, scores.T, color=GREY, linewidth=0.4, alpha=0.3)
    lines[0].set_label("one run")
    band = mean - sd, np.minimum(mean + sd, 1)
    curves.mcc_curve(ax, sizes, mean, band, (f"mean of {len(runs)} runs", "± 1 SD"))
    reached = []
    for number, points in enumerate(zip(*(run.levels for run in runs), strict=True)):
        size, mcc = np.mean([[point["features"], point["mcc"]] for point in points], axis=0)
        text = f"{points[0]['level']}: {size:.1f} features"
        ax.plot(size, mcc, shape(number + 1), color=ORANGE, mec="white", ms=8, zorder=5, label=text)
        reached.append(int(size))
    size_axis(ax, max(1, min(sizes[0], *reached)), sizes[-1])
    ax.set(xlabel="Features left, ‖s‖₀", ylabel="Validation MCC", title=title)
    figure.legend(loc="outside right upper")


def _selection(title: str, shares: list[tuple[str, float]], level: str, figure: Figure) -> None:
    ax, text = figure.subplots(), f"Runs that still have it at {level}"
    features.share_bars(ax, [name for name, _ in shares], [share for _, share in shares], text)
    ax.set(xlim=(0, 1.08), title=title)


def _shift_charts(table: Table, run: Run) -> Iterator[Chart]:
    """Yield the charts of a run's relevance shift, up to its middle tipping point."""
    converged, point = run.points[0], run.middle

    def compute() -> RelevanceShift:
        history = read_history(run.files.path)
        preprocessing = read_preprocessing(run.files.preprocessing)
        omegas = history.mappings(np.array([converged["epoch"], point["epoch"]]) - 1)
        before, after = (omega / np.linalg.norm(omega) for omega in omegas)
        values = preprocessing.transform(table, read_split(run.files.split, table)[0])
        return relevance_shift(
            preprocessing.column_names(), before, after, values, history.diagonal
        )

    everything = f"all {counted(converged['features'], 'feature')}"
    return shift_charts(compute, everything, f"{point['features']:,} left at {point['level']}")
