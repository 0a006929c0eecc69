"""What the page of the paper's protocol says."""

from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.config.run import Settings
from sgmlvq.evaluation.nested.stability import frequencies
from sgmlvq.evaluation.paper.comparison import compare
from sgmlvq.evaluation.paper.table import collect_runs, point_files, study_of, table1
from sgmlvq.evaluation.settings import title
from sgmlvq.report.methods import paper_methods
from sgmlvq.report.paper_figures import run_shift_charts
from sgmlvq.report.paper_runs import Run, common_sizes, read_runs
from sgmlvq.report.pictures import polyline, read_pictures, scaled

_THUMBNAIL_POINTS, _MOST_NAMED = 40, 20


def paper_content(root: Path, settings: Settings) -> dict[str, Any]:
    """Return the values of the template `paper.html`."""
    return {
        "comparison": compare(
            table1(collect_runs(point_files(root, settings), settings)), settings
        ),
        "datasets": [_dataset(root, settings, name) for name in settings.datasets],
        "methods": paper_methods(settings),
    }


def _dataset(root: Path, settings: Settings, name: str) -> dict[str, Any]:
    study = study_of(root, name)
    runs = read_runs(study, settings.n_repeats, settings.folds)
    sizes, typical = common_sizes(runs), np.mean([run.middle["features"] for run in runs])
    lowest = min(run.trace.mcc[run.trace.phase > 1].min() for run in runs)
    classes, counts = np.unique(study.table.labels or (), return_counts=True)
    return {
        "name": name,
        "title": title(settings, name),
        "table": study.table,
        "classes": dict(zip(classes.tolist(), counts.tolist(), strict=True)),
        "pictures": read_pictures(root / "figures" / name),
        "shift_charts": list(run_shift_charts(study, runs[0])),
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
