"""The checks of a nested study: each fit, and the files that follow from them."""

from pathlib import Path

import numpy as np

from sgmlvq.audit.agreement import DisagreementError, expect, expect_rows
from sgmlvq.audit.folds import check_apart, check_preprocessing, check_split
from sgmlvq.core.state import Array
from sgmlvq.formats.promises import is_promised
from sgmlvq.io.files import read_json, reading
from sgmlvq.model.frozen import Model
from sgmlvq.prediction.predicting import class_named
from sgmlvq.preprocessing.pipeline import Preprocessing
from sgmlvq.runs.folder import sample_rows, split_rows
from sgmlvq.study.added_value import covariate_options
from sgmlvq.study.operating_point import learn_threshold, target_of
from sgmlvq.study.outcome import Outcome
from sgmlvq.study.records import StoredFit
from sgmlvq.study.summary import panel_rows, prediction_rows, summarise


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
    """Check a fold's split and fit, and predict its held-out samples again."""
    folder = outcome.study.fold(repeat, fold)
    train, test = check_split(outcome.study, repeat, fold, folder / "split.json")
    saved = check_fit(outcome, folder, train).saved
    expect_rows(folder / "predictions.csv", outcome.predictions(saved, test), outcome.version)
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


def check_summary(outcome: Outcome) -> None:
    """Compute `summary.json`, `panel.csv` and `predictions.csv` again from the folds."""
    root, version = outcome.study.root, outcome.version
    stored = read_json(root / "summary.json")
    fresh = summarise(
        outcome, lambda key: key in stored or is_promised(version, "summary.json", key)
    )
    fresh = outcome.as_stored(fresh | {"notes": [], "warnings": []})
    expect(root / "summary.json", stored, fresh, version)
    expect_rows(root / "panel.csv", panel_rows(outcome, fresh), version)
    expect_rows(root / "predictions.csv", prediction_rows(outcome), version)
