"""The report of the paper's protocol."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.config.run import Settings
from sgmlvq.evaluation.nested.stability import frequencies
from sgmlvq.evaluation.paper.comparison import compare
from sgmlvq.evaluation.paper.records import RunFiles
from sgmlvq.evaluation.paper.table import collect_runs, table1
from sgmlvq.evaluation.settings import overrides, title
from sgmlvq.io.files import write_text
from sgmlvq.report.page import environment
from sgmlvq.report.paper_figures import paper_charts
from sgmlvq.report.paper_methods import paper_methods, settings_in_words
from sgmlvq.report.paper_runs import Run, common_sizes, read_runs
from sgmlvq.report.pictures import Picture, polyline, read_pictures, scaled
from sgmlvq.table import Table

_THUMBNAIL_POINTS, _MOST_NAMED = 40, 20


def write_page(
    settings: Settings,
    tables: Sequence[Table],
    files: Sequence[RunFiles],
    figures: Sequence[Path],
    sensitivity: Sequence[Path],
    target: Path,
) -> None:
    """Write the report.

    `tables` and `figures` have an entry for each data set, and `files` one for each data set,
    repeat and fold. `sensitivity` holds the scenarios' figure as SVG, if the run has scenarios.
    """
    each, datasets = settings.n_repeats * settings.folds, []
    for number, name in enumerate(settings.datasets):
        runs = read_runs(files[number * each : (number + 1) * each], settings.folds)
        heading, window = title(settings, name), settings.tipping.window
        datasets.append(
            {
                "title": heading,
                "charts": {c.name: c for c in paper_charts(tables[number], runs, heading, window)},
                "pictures": read_pictures(figures[number]),
                **_dataset(tables[number], runs),
            }
        )
    values = {
        "settings": settings,
        "comparison": compare(table1(collect_runs([f.points for f in files], settings)), settings),
        "datasets": datasets,
        "sensitivity": [Picture(path.read_text("utf-8")) for path in sensitivity],
        "scenarios": {n: settings_in_words(overrides(settings, n)) for n in settings.scenarios},
        "methods": paper_methods(settings),
    }
    write_text(target, environment({}).get_template("paper.html").render(values))


def _dataset(table: Table, runs: list[Run]) -> dict[str, Any]:
    sizes, typical = common_sizes(runs), np.mean([run.middle["features"] for run in runs])
    lowest = min(run.trace.mcc[run.trace.phase > 1].min() for run in runs)
    classes, counts = np.unique(table.labels or (), return_counts=True)
    return {
        "table": table,
        "classes": dict(zip(classes.tolist(), counts.tolist(), strict=True)),
        "level": runs[0].middle["level"],
        "sizes": [_size(runs, size) for size in sizes],
        "start": int(np.abs(np.array(sizes) - typical).argmin()),
        "runs": [_run(run, lowest) for run in runs],
    }


def _size(runs: list[Run], size: int) -> dict[str, Any]:
    scores, panels = zip(*(run.at_most(size) for run in runs), strict=True)
    kept = list(frequencies(panels).items())[: min(size, _MOST_NAMED)]
    return {"size": size, "mcc": np.mean(scores), "sd": np.std(scores, ddof=1), "kept": kept}


def _run(run: Run, lowest: float) -> dict[str, Any]:
    epochs = len(run.counts)
    blocks = np.array_split(np.arange(epochs), min(_THUMBNAIL_POINTS, epochs))
    across = scaled([block.mean() for block in blocks], 0, epochs)
    mcc = scaled([run.trace.mcc[block].mean() for block in blocks], lowest, 1)
    left = scaled([run.counts[block[-1]] for block in blocks], 0, run.counts.max())
    return {
        "repeat": run.repeat,
        "fold": run.fold,
        "omcc": run.points[0]["omcc"],
        "levels": run.levels,
        "panel": run.middle["panel"],
        "lines": [polyline(across, mcc), polyline(across, left)],
        "marks": scaled([point["epoch"] for point in run.levels], 0, epochs),
    }
