"""One data set's figures under the paper's protocol. A single run is always the first one."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sgmlvq.evaluation.folder import Study, read_split
from sgmlvq.evaluation.nested.stability import frequencies
from sgmlvq.evaluation.paper.records import read_history, read_preprocessing
from sgmlvq.names import counted
from sgmlvq.report.canvas import WIDE, canvas, save_charts
from sgmlvq.report.charts import curves, features
from sgmlvq.report.charts.style import GREY, ORANGE, labels, shape, size_axis
from sgmlvq.report.paper_runs import Run, common_sizes, read_runs
from sgmlvq.report.relevance_shift import RelevanceShift, relevance_shift
from sgmlvq.report.section import Chart
from sgmlvq.report.shift_figures import shift_charts

_MOST_BARS = 15


def draw(study: Study, target: Path, title: str, repeats: int, folds: int, window: int) -> None:
    """Draw the runs of `study` into the folder `target`. `window` is the test's, in epochs."""
    runs, title = read_runs(study, repeats, folds), labels([title], 40)[0]
    first = runs[0]
    with canvas(target, "figure1", WIDE, 3.9) as figure:
        curves.training_path(figure.subplots(), first.trace, first.counts, first.points, window)
        figure.suptitle(f"{title}: the first of {len(runs)} runs", x=0.01, ha="left")
        figure.legend(loc="outside lower center", ncols=6, fontsize="small", columnspacing=1.2)
    _size(target, title, runs)
    _selection(target, title, runs)
    save_charts(run_shift_charts(study, first), target)


def _size(target: Path, title: str, runs: list[Run]) -> None:
    sizes = common_sizes(runs)
    scores = np.array([[run.at_most(size)[0] for size in sizes] for run in runs])
    mean, sd = scores.mean(axis=0), scores.std(axis=0, ddof=1)
    with canvas(target, "size", WIDE, 3.1) as figure:
        ax = figure.subplots()
        lines = ax.plot(sizes, scores.T, color=GREY, linewidth=0.4, alpha=0.3)
        lines[0].set_label("one run")
        band = mean - sd, np.minimum(mean + sd, 1)
        curves.mcc_curve(ax, sizes, mean, band, (f"mean of {len(runs)} runs", "± 1 SD"))
        reached = []
        for number, points in enumerate(zip(*(run.levels for run in runs), strict=True)):
            size, mcc = np.mean([[point["features"], point["mcc"]] for point in points], axis=0)
            text = f"{points[0]['level']}: {size:.1f} features"
            ax.plot(
                size, mcc, shape(number + 1), color=ORANGE, mec="white", ms=8, zorder=5, label=text
            )
            reached.append(int(size))
        size_axis(ax, max(1, min(sizes[0], *reached)), sizes[-1])
        ax.set(xlabel="Features left, ‖s‖₀", ylabel="Validation MCC", title=title)
        figure.legend(loc="outside right upper")


def _selection(target: Path, title: str, runs: list[Run]) -> None:
    shares = list(frequencies([run.middle["panel"] for run in runs]).items())[:_MOST_BARS]
    with canvas(target, "selection", WIDE, 0.8 + 0.18 * len(shares)) as figure:
        ax, text = figure.subplots(), f"Runs that still have it at {runs[0].middle['level']}"
        features.share_bars(ax, [name for name, _ in shares], [share for _, share in shares], text)
        ax.set(xlim=(0, 1.08), title=title)


def run_shift_charts(study: Study, run: Run) -> Iterator[Chart]:
    """Yield the charts of a run's relevance shift, up to its middle tipping point."""
    folder, converged, point = study.fold(run.repeat, run.fold), run.points[0], run.middle

    def compute() -> RelevanceShift:
        history, preprocessing = (
            read_history(folder / "path.npz"),
            read_preprocessing(folder / "preprocessing.json"),
        )
        omegas = history.mappings(np.array([converged["epoch"], point["epoch"]]) - 1)
        before, after = (omega / np.linalg.norm(omega) for omega in omegas)
        values = preprocessing.transform(
            study.table, read_split(folder / "split.json", study.table)[0]
        )
        return relevance_shift(
            preprocessing.column_names(), before, after, values, history.diagonal
        )

    everything = f"all {counted(converged['features'], 'feature')}"
    return shift_charts(compute, everything, f"{point['features']:,} left at {point['level']}")
