"""The further checks of a nested study of today's format: each fit, and what follows from them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from sgmlvq.audit.agreement import DisagreementError, expect, expect_rows
from sgmlvq.audit.folds import check_apart, check_fold_column, check_preprocessing
from sgmlvq.checks.registry import VOIDING
from sgmlvq.core.state import Array
from sgmlvq.io.files import read_json, reading
from sgmlvq.model.folds import sample_names, sample_rows, split_rows
from sgmlvq.model.frozen import Model
from sgmlvq.prediction.predicting import class_named
from sgmlvq.preprocessing.pipeline import Preprocessing
from sgmlvq.runs.folder import planned_split, read_split
from sgmlvq.stats.codes import numbered
from sgmlvq.study.added_value import covariate_options
from sgmlvq.study.operating_point import learn_threshold, target_of
from sgmlvq.study.permutation import shuffled_table
from sgmlvq.study.records import StoredFit
from sgmlvq.study.refits import subsets
from sgmlvq.study.study import Study
from sgmlvq.study.summary import panel_rows, prediction_rows, summarise
from sgmlvq.study.tasks import FOLD, WITHOUT, Task


def check_fit(study: Study, start: str, train: Array) -> StoredFit:
    """Check that a fit's preprocessing and threshold come from `train` alone; return the fit."""
    table, options = study.table, study.options
    fit, path = StoredFit.of(study.records, start), study.records.source(start + "path.json")
    stored = (model.preprocessing for model in fit.models.values())
    check_preprocessing(path, stored, table, train, options)
    with reading(path):
        record = fit.path["out_of_fold"] if target_of(options) else None
        if record and not np.isin(sample_rows(table, record["samples"]), train).all():
            raise DisagreementError(path, "the threshold uses samples that were held out")
        positive = class_named(fit.saved.model.classes, options.positive)
        fresh = learn_threshold(table, record, positive, options)
    kept, wanted = ({"threshold": each and vars(each)} for each in (fit.saved.threshold, fresh))
    expect(path.with_name("model.json"), kept, wanted)
    return fit


def _fit_fold(study: Study, path: Path, repeat: int, fold: int) -> None:
    """A fold's preprocessing and threshold must come from its training samples alone."""
    check_fold_column(study.table, fold, path.with_name("split.json"))
    train = read_split(path.with_name("split.json"), study.table)[0]
    check_fit(study, FOLD.format(repeat, fold), train)
    if (covariates := study.table.covariates) is not None:
        path = path.with_name("baselines.json")
        with reading(path):
            stored = Preprocessing.from_json(read_json(path)["added_value"]["covariates"])
        check_preprocessing(path, [stored], covariates, train, covariate_options(study.options))


def _fit_final(study: Study, path: Path) -> None:
    check_fit(study, "", np.arange(len(study.table.samples)))


def _fit_without_table(study: Study, path: Path, name: str) -> None:
    table = study.table
    model = check_fit(study, WITHOUT.format(name), np.arange(len(table.samples))).saved.model
    if not set(table.features_of([name])).isdisjoint(model.preprocessing.inputs):
        raise DisagreementError(path, f"it uses {name!r}")


def _fit_without_batches(study: Study, path: Path) -> None:
    """Each batch must have been scored by a model that never saw it."""
    table, batches = study.table, np.array(study.table.batches or ())
    for stored in read_json(path):
        train, test = split_rows(table, stored)
        check_apart(table, path, train, test)
        if not np.array_equal(test, np.flatnonzero(batches == stored["batch"])):
            raise DisagreementError(path, f"{stored['batch']!r} is not held out whole")
        if stored["model"] is not None:
            preprocessing = Model.from_json(stored["model"]).preprocessing
            check_preprocessing(path, [preprocessing], table, train, study.options)


def _permute(study: Study, path: Path, number: int) -> None:
    settings, stored = study.settings, read_json(path)
    drawn = shuffled_table(study.table, settings.folds, settings.seed, number)
    expect(path, {"labels": stored["labels"]}, {"labels": numbered(drawn.labels).tolist()})
    for fold in range(settings.folds):
        held = np.array(stored["fold"]) == fold
        check_apart(study.table, path, np.flatnonzero(~held), np.flatnonzero(held))


def _refit(study: Study, path: Path, repeat: int, kind: str) -> None:
    for fold, stored in enumerate(read_json(path) if kind == "learning_curve" else ()):
        train, _, seed = planned_split(study.table, path.with_name("splits.json"), fold)
        for share, rows in subsets(study.data, train, seed).items():
            names = sample_names(study.table, rows)
            expect(path, {"train": stored[share]["train"]}, {"train": names})


def _check_study(study: Study, path: Path) -> None:
    """Look again for the signs that void a study."""
    stored = sum(finding.voids for finding in study.findings)
    fresh = sum(1 for check in VOIDING for _ in check(study.table, study.options))
    expect(path, {"void findings": stored}, {"void findings": fresh})


_CHECKS: dict[str, Callable[..., None]] = {
    "check_study": _check_study,
    "fit_without_batches": _fit_without_batches,
    "refit": _refit,
    "permute": _permute,
    "fit_final": _fit_final,
    "fit_without_table": _fit_without_table,
    "fit_fold": _fit_fold,
}


def check_task(study: Study, task: Task) -> None:
    """Check which samples, labels and tables a task has learned from."""
    if task.rule == "split":  # Each fold has been compared with it, as in a run of any format.
        return
    with reading(path := study.records.source(task.names[0])):
        _CHECKS[task.rule](study, path, *task.place)


def check_summary(study: Study, root: Path) -> None:
    """Compute `summary.json`, `panel.csv` and `predictions.csv` again from the folds."""
    fresh = summarise(study)
    fresh |= {"notes": [], "warnings": []}
    expect(root / "summary.json", read_json(root / "summary.json"), fresh)
    expect_rows(root / "panel.csv", panel_rows(study, fresh))
    expect_rows(root / "predictions.csv", prediction_rows(study))
