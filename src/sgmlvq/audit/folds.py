"""The checks of a single fold."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sgmlvq.audit.agreement import DisagreementError, expect, expect_rows
from sgmlvq.config.fitting import FitOptions
from sgmlvq.config.run import Settings
from sgmlvq.config.study import StudyOptions
from sgmlvq.core.state import Array
from sgmlvq.io.files import read_json, reading
from sgmlvq.model.frozen import Model
from sgmlvq.names import listed
from sgmlvq.prediction.predicting import class_named
from sgmlvq.preprocessing.pipeline import STEPS, Preprocessing, apply_steps, fit_steps
from sgmlvq.preprocessing.scaler import fit_scaler
from sgmlvq.runs.folder import Study, planned_split, read_split, sample_rows, split_rows
from sgmlvq.runs.splitting import outer_folds
from sgmlvq.study.added_value import covariate_options
from sgmlvq.study.operating_point import learn_threshold, target_of
from sgmlvq.study.records import FitFiles, StoredFit, fold_predictions
from sgmlvq.table import Table


def check_apart(study: Study, path: Path, train: Array, test: Array) -> None:
    """Check that no sample, and no group, is on both sides."""
    for kind, names in ("sample", study.table.samples), ("group", study.table.groups):
        if names and (both := {names[row] for row in train} & {names[row] for row in test}):
            raise DisagreementError(path, f"the {kind} {listed(sorted(both))} is on both sides")


def check_split(study: Study, repeat: int, fold: int, path: Path) -> tuple[Array, Array]:
    """Check a fold's split, and its inner ones; return its training and test rows."""
    train, test = read_split(path, study.table)
    check_apart(study, path, train, test)
    planned = planned_split(study.table, study.splits(repeat), fold)
    if not (np.array_equal(train, planned[0]) and np.array_equal(test, planned[1])):
        raise DisagreementError(path, f"it is not the split that {study.splits(repeat)} gives")
    if study.table.folds is not None:
        given = outer_folds(study.table, len(set(study.table.folds)), 0)
        if not np.array_equal(test, np.flatnonzero(given == fold)):
            raise DisagreementError(path, "it is not the split that the fold column gives")
    with reading(path):
        for inner in read_json(path).get("inner", ()):
            learned, held = split_rows(study.table, inner)
            if not np.isin([*learned, *held], train).all():
                raise DisagreementError(path, "an inner split uses samples that were held out")
            if len(learned) < len(train):  # else the part was too small to split at all
                check_apart(study, path, learned, held)
    return train, test


def check_fit(study: Study, settings: Settings, folder: Path, train: Array) -> StoredFit:
    """Check that each model of a nested fit was preprocessed on `train`; return the fit."""
    fit, options = StoredFit.read(FitFiles.inside(folder)), settings.study(settings.datasets[0])
    stored = (model.preprocessing for model in fit.models.values())
    check_preprocessing(folder / "path.json", stored, study.table, train, options)
    check_threshold(folder, fit, study.table, train, options)
    return fit


def check_nested_fold(study: Study, settings: Settings, repeat: int, fold: int) -> None:
    """Predict the held-out samples again."""
    folder = study.fold(repeat, fold)
    train, test = check_split(study, repeat, fold, folder / "split.json")
    saved = check_fit(study, settings, folder, train).saved
    expect_rows(folder / "predictions.csv", fold_predictions(study.table, saved, test))
    if (covariates := study.table.covariates) is not None:
        path, options = folder / "baselines.json", settings.study(settings.datasets[0])
        with reading(path):
            stored = Preprocessing.from_json(read_json(path)["added_value"]["covariates"])
        check_preprocessing(path, [stored], covariates, train, covariate_options(options))


def check_batch_fits(study: Study, options: FitOptions) -> None:
    """Check that each batch was scored by a model that never saw it."""
    path, batches = study.batch_fits, np.array(study.table.batches or ())
    with reading(path):
        for stored in read_json(path):
            train, test = split_rows(study.table, stored)
            check_apart(study, path, train, test)
            if not np.array_equal(test, np.flatnonzero(batches == stored["batch"])):
                raise DisagreementError(path, f"{stored['batch']!r} is not held out whole")
            if stored["model"] is not None:
                preprocessing = Model.from_json(stored["model"]).preprocessing
                check_preprocessing(path, [preprocessing], study.table, train, options)


def check_preprocessing(
    path: Path, stored: Iterable[Preprocessing], table: Table, train: Array, options: FitOptions
) -> None:
    """Learn the steps and the scaler from `train` again, and compare each of `stored` with them."""
    stored = list(stored)
    used = {type(step) for preprocessing in stored for step in preprocessing.steps}
    steps = fit_steps(table, train, options, filter(used.__contains__, STEPS))
    prepared = apply_steps(steps, table)
    for preprocessing in stored:
        with reading(path):
            features = prepared.positions_of(preprocessing.features)
            values = preprocessing.transform(table, train)
        if preprocessing.migrated:  # its fill values were learned before the logarithms
            moments = {"mean": values.mean(axis=0).tolist(), "scale": values.std(axis=0).tolist()}
            expect(path, moments, {"mean": [0] * values.shape[1], "scale": [1] * values.shape[1]})
            continue
        own = [step for step in steps if type(step) in map(type, preprocessing.steps)]
        fresh = Preprocessing.of(fit_scaler(prepared, train, features, options)[0], prepared, own)
        expect(path, preprocessing.to_json(), fresh.to_json())


def check_threshold(
    folder: Path, fit: StoredFit, table: Table, train: Array, options: StudyOptions
) -> None:
    """Check that the threshold follows from out-of-fold predictions of `train` alone."""
    files, saved = FitFiles.inside(folder), fit.saved
    with reading(files.path):
        record = fit.path["out_of_fold"] if target_of(options) else None
        if record and not np.isin(sample_rows(table, record["samples"]), train).all():
            raise DisagreementError(files.path, "the threshold uses samples that were held out")
        positive = class_named(saved.model.classes, options.positive)
        fresh = learn_threshold(table, record, positive, options)
    stored, wanted = ({"threshold": each and vars(each)} for each in (saved.threshold, fresh))
    expect(files.model, stored, wanted)
