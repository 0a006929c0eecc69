"""Everything about a nested study that can be refused before a job starts."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from sgmlvq.config.run import Settings
from sgmlvq.errors import InputError
from sgmlvq.evaluation.baselines import chosen_baselines
from sgmlvq.evaluation.nested.covariates import covariate_preprocessing
from sgmlvq.evaluation.nested.thresholds import check_target
from sgmlvq.evaluation.splitting import outer_folds
from sgmlvq.model.data import LabelledData, NothingUsableError
from sgmlvq.model.search import screen
from sgmlvq.names import listed
from sgmlvq.prediction.predicting import class_named
from sgmlvq.preprocessing.diagnostics import step_notes
from sgmlvq.table import Table

#: With this many usable features, no training fold is left without one.
_PLENTY = 100


def check_study(table: Table, settings: Settings, name: str) -> list[str]:
    """Raise `InputError` if the classes, the groups or the options do not fit the table.

    Returns the notes on what preprocessing leaves out.
    """
    seeds = range(settings.seed, settings.seed + settings.n_repeats)
    assigned = [outer_folds(table, settings.folds, seed) for seed in seeds]
    data = LabelledData.of(table, settings.study(name))
    chosen_baselines(settings.study(name).baselines)
    class_named(data.classes, settings.study(name).positive)
    check_target(settings.study(name))
    if table.batches is not None and len(set(table.batches)) < 2:
        raise InputError(f"All samples are in the batch {table.batches[0]!r}: leave out --batch.")
    if table.covariates is not None:
        rows = np.arange(len(data.labels))
        varying = covariate_preprocessing(table.covariates, rows, data.options).features
        if constant := [name for name in table.covariates.features if name not in varying]:
            raise InputError(f"Leave {listed(constant)} out of --covariates: constant or empty.")
    data = data.preprocessed(np.arange(len(data.labels)))
    usable = screen(data, np.arange(len(data.labels)))
    check_required(data, (table.features[item] for item in usable))
    for folds, fold in product(assigned if len(usable) < _PLENTY else (), range(settings.folds)):
        try:
            screen(data, np.flatnonzero(folds != fold))
        except NothingUsableError:
            raise InputError(
                "The usable features vary in so few samples that some training fold has none "
                "left. Add features or samples, or raise the budget."
            ) from None
    return step_notes(data.steps or ())


def check_required(data: LabelledData, usable: Iterable[str]) -> None:
    """Refuse a required feature that no model can use, since results would claim that it is in."""
    if absent := data.required_but_absent(usable):
        raise InputError(f"Required, but constant or without any value: {listed(absent)}.")
