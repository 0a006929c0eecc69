"""The further checks of a nested study of today's format: each fit, and what follows from them."""

from pathlib import Path

import numpy as np

from sgmlvq.audit.agreement import DisagreementError, expect, expect_rows
from sgmlvq.audit.folds import check_apart, check_fold_column, check_preprocessing
from sgmlvq.checks.registry import VOIDING
from sgmlvq.core.state import Array
from sgmlvq.io.files import read_json, reading
from sgmlvq.model.frozen import Model
from sgmlvq.prediction.predicting import class_named
from sgmlvq.preprocessing.pipeline import Preprocessing
from sgmlvq.runs.folder import planned_split, read_split, sample_names, sample_rows, split_rows
from sgmlvq.study.added_value import covariate_options
from sgmlvq.study.operating_point import learn_threshold, target_of
from sgmlvq.study.outcome import Outcome
from sgmlvq.study.permutation import shuffled_table
from sgmlvq.study.records import StoredFit
from sgmlvq.study.refits import subsets
from sgmlvq.study.summary import panel_rows, prediction_rows, summarise
from sgmlvq.table import numbered


def check_fit(outcome: Outcome, folder: Path, train: Array) -> StoredFit:
    """Check that a fit's preprocessing and threshold come from `train` alone; return the fit."""
    table, options, path = outcome.table, outcome.options, folder / "path.json"
    fit = StoredFit.read(folder)
    stored = (model.preprocessing for model in fit.models.values())
    check_preprocessing(path, stored, table, train, options)
    with reading(path):
        record = fit.path["out_of_fold"] if target_of(options) else None
        if record and not np.isin(sample_rows(table, record["samples"]), train).all():
            raise DisagreementError(path, "the threshold uses samples that were held out")
        positive = class_named(fit.saved.model.classes, options.positive)
        fresh = learn_threshold(table, record, positive, options)
    kept, wanted = ({"threshold": each and vars(each)} for each in (fit.saved.threshold, fresh))
    expect(folder / "model.json", kept, wanted)
    return fit


def check_fold(outcome: Outcome, repeat: int, fold: int) -> None:
    """Check that a fold's preprocessing and threshold come from its training samples alone."""
    folder = outcome.study.fold(repeat, fold)
    check_fold_column(outcome.table, fold, folder / "split.json")
    train = read_split(folder / "split.json", outcome.table)[0]
    check_fit(outcome, folder, train)
    if (covariates := outcome.table.covariates) is not None:
        path = folder / "baselines.json"
        with reading(path):
            stored = Preprocessing.from_json(read_json(path)["added_value"]["covariates"])
        check_preprocessing(path, [stored], covariates, train, covariate_options(outcome.options))


def check_batch_fits(outcome: Outcome) -> None:
    """Check that each batch was scored by a model that never saw it."""
    table, path = outcome.table, outcome.study.batch_fits
    batches = np.array(table.batches or ())
    with reading(path):
        for stored in read_json(path):
            train, test = split_rows(table, stored)
            check_apart(outcome.study, path, train, test)
            if not np.array_equal(test, np.flatnonzero(batches == stored["batch"])):
                raise DisagreementError(path, f"{stored['batch']!r} is not held out whole")
            if stored["model"] is not None:
                preprocessing = Model.from_json(stored["model"]).preprocessing
                check_preprocessing(path, [preprocessing], table, train, outcome.options)


def check_further_fits(outcome: Outcome) -> None:
    """Check which samples, labels and tables the further analyses used."""
    study, settings, table = outcome.study, outcome.settings, outcome.table
    for number in range(outcome.options.permutations):
        path = study.permutation(number)
        drawn = shuffled_table(table, settings.folds, settings.seed, number)
        with reading(path):
            stored = read_json(path)
            expect(path, {"labels": stored["labels"]}, {"labels": numbered(drawn.labels).tolist()})
            for fold in range(settings.folds):
                held = np.array(stored["fold"]) == fold
                check_apart(study, path, np.flatnonzero(~held), np.flatnonzero(held))
    for repeat in range(settings.n_repeats if outcome.options.learning_curve else 0):
        path = study.refits(repeat, "learning_curve")
        with reading(path):
            for fold, stored in enumerate(read_json(path)):
                train, _, seed = planned_split(table, study.splits(repeat), fold)
                for share, rows in subsets(outcome.data, train, seed).items():
                    expect(
                        path,
                        {"train": stored[share]["train"]},
                        {"train": sample_names(table, rows)},
                    )
    for name in table.tables if table.tables[1:] else ():
        model = check_fit(outcome, study.without(name), np.arange(len(table.samples))).saved.model
        if not set(table.features_of([name])).isdisjoint(model.preprocessing.inputs):
            raise DisagreementError(study.without(name) / "model.json", f"it uses {name!r}")


def check_findings(outcome: Outcome) -> None:
    """Look again for the signs that void a study."""
    stored = sum(finding.voids for finding in outcome.findings)
    fresh = sum(1 for check in VOIDING for _ in check(outcome.table, outcome.options))
    expect(outcome.study.findings, {"void findings": stored}, {"void findings": fresh})


def check_summary(outcome: Outcome) -> None:
    """Compute `summary.json`, `panel.csv` and `predictions.csv` again from the folds."""
    root, fresh = outcome.study.root, summarise(outcome)
    fresh |= {"notes": [], "warnings": []}
    expect(root / "summary.json", read_json(root / "summary.json"), fresh)
    expect_rows(root / "panel.csv", panel_rows(outcome, fresh))
    expect_rows(root / "predictions.csv", prediction_rows(outcome))
