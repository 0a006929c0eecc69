"""The checks that the folds of both protocols get: their splits and their preprocessing."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sgmlvq.audit.agreement import DisagreementError, expect
from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array
from sgmlvq.io.files import read_json, reading
from sgmlvq.model.folds import outer_folds, split_rows
from sgmlvq.names import listed
from sgmlvq.preprocessing.pipeline import STEPS, Preprocessing, apply_steps, fit_steps
from sgmlvq.preprocessing.scaler import fit_scaler
from sgmlvq.runs.folder import Folder, planned_split, read_split
from sgmlvq.table import Table


def check_apart(table: Table, path: Path, train: Array, test: Array) -> None:
    """Check that no sample, and no group, is on both sides."""
    for kind, names in ("sample", table.samples), ("group", table.groups):
        if names and (both := {names[row] for row in train} & {names[row] for row in test}):
            raise DisagreementError(path, f"the {kind} {listed(sorted(both))} is on both sides")


def check_split(study: Folder, repeat: int, fold: int, path: Path) -> tuple[Array, Array]:
    """Check a fold's split, and its inner ones; return its training and test rows."""
    train, test = read_split(path, study.table)
    check_apart(study.table, path, train, test)
    planned = planned_split(study.table, study.splits(repeat), fold)
    if not (np.array_equal(train, planned[0]) and np.array_equal(test, planned[1])):
        raise DisagreementError(path, f"it is not the split that {study.splits(repeat)} gives")
    with reading(path):
        for inner in read_json(path).get("inner", ()):
            learned, held = split_rows(study.table, inner)
            if not np.isin([*learned, *held], train).all():
                raise DisagreementError(path, "an inner split uses samples that were held out")
            if len(learned) < len(train):  # else the part was too small to split at all
                check_apart(study.table, path, learned, held)
    return train, test


def check_fold_column(table: Table, fold: int, path: Path) -> None:
    """Check that a fold's split is the one that the table's fold column gives, if it has one."""
    if table.folds is not None:
        given = outer_folds(table, len(set(table.folds)), 0)
        if not np.array_equal(read_split(path, table)[1], np.flatnonzero(given == fold)):
            raise DisagreementError(path, "it is not the split that the fold column gives")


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
        own = [step for step in steps if type(step) in map(type, preprocessing.steps)]
        fresh = Preprocessing.of(fit_scaler(prepared, train, features, options)[0], prepared, own)
        expect(path, preprocessing.to_json(), fresh.to_json())
