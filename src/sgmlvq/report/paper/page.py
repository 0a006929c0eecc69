"""The report of the paper's protocol."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from sgmlvq.config.fitting import FitOptions
from sgmlvq.config.run import Settings
from sgmlvq.io.files import write_text
from sgmlvq.paper.publishing import compare
from sgmlvq.paper.records import RunFiles
from sgmlvq.paper.table import collect_runs, table1
from sgmlvq.report.page import Picture, environment, polyline, read_pictures, scaled
from sgmlvq.report.paper.figures import paper_charts
from sgmlvq.report.paper.runs import Run, common_sizes, read_runs
from sgmlvq.report.words import METHOD, by_name, design, prototypes
from sgmlvq.runs.folder import PAPER_FIGURES
from sgmlvq.runs.settings import overrides, title
from sgmlvq.stats.stability import frequencies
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
                "warnings": _warnings(tables[number]) if name in settings.tables else [],
                "charts": {c.name: c for c in paper_charts(tables[number], runs, heading, window)},
                "pictures": read_pictures(figures[number], PAPER_FIGURES),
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


def _warnings(table: Table) -> list[str]:
    from sgmlvq.checks.registry import findings  # The paper's own data sets are spared its imports.

    found = findings(table, FitOptions())
    serious = (each.text for each in found if each.level != "note")
    return [*table.warnings, *serious]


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


def settings_in_words(keys: Mapping[str, Any]) -> str:
    """Return some settings on one line, as they are written in a configuration."""
    text = yaml.safe_dump(dict(keys), default_flow_style=True, allow_unicode=True, sort_keys=False)
    return " ".join(text.split())[1:-1]


def paper_methods(settings: Settings) -> str:
    """Describe a run of the paper's protocol."""
    plan, test = settings.paper, settings.tipping
    priors, stop = plan.priors, test.stop_at
    rank = "full rank" if plan.rank is None else f"rank at most {plan.rank}"
    batches = "the full batch" if plan.batch_size is None else f"batches of {plan.batch_size}"
    own = {name: keys for name in settings.datasets if (keys := settings.paper_keys(name))}
    required = any("required" in keys for keys in own.values())
    last = "one feature, or only the required ones, were" if required else "one feature was"
    lines = [
        f"Each data set was analysed by {METHOD}, in {design(settings)}.",
        "Features were standardised within each training fold.",
        f"The model had {prototypes(plan.prototypes_per_class)} and "
        f"{'a diagonal Ω' if plan.diagonal else f'an Ω of {rank}'}, and was trained on {batches} "
        f"at a learning rate of {plan.learning_rate:g} (slope {plan.slope:g}, regularisation "
        f"{plan.regularization:g}).",
        f"Where a data set has these features, the sparseness vector s started from priors "
        f"({by_name(priors)})."
        if priors
        else "",
        f"In phase 1, GMLVQ ran until its cost converged, for at most {plan.max_epochs} epochs; "
        f"the mean validation MCC of its last {test.window} epochs is oMCC.",
        "In phase 2, Ω was frozen and the sparseness vector s was trained until MCC converged.",
        f"In phase 3, the weight γ of a smooth l0 penalty ({plan.penalty}, width "
        f"{plan.l0_width:g}) rose by {plan.gamma_step:g} an epoch until "
        + (f"{last} left." if stop is None else f"D{stop:g} was crossed."),
        f"The tipping points {', '.join(f'D{level:g}' for level in test.levels)} are the first "
        f"windows of {test.window} epochs in which the validation MCC was more than that "
        f"percentage below oMCC, by a one-sided Welch test at α = {test.alpha:g}.",
        *(f"{name} had settings of its own ({settings_in_words(own[name])})." for name in own),
        *(
            f"The folds of {name} were given with the data."
            for name in settings.datasets
            if name in settings.tables and settings.tables[name].fold_column
        ),
    ]
    return " ".join(filter(None, lines))
