"""Everything about a nested study that can be refused before a job starts."""

from collections import Counter
from collections.abc import Iterable
from itertools import product

import numpy as np

from sgmlvq.config.run import Settings
from sgmlvq.errors import InputError
from sgmlvq.model.data import LabelledData, NothingUsableError
from sgmlvq.model.search import screen
from sgmlvq.names import listed
from sgmlvq.prediction.predicting import class_named
from sgmlvq.prediction.subgroups import levels_of
from sgmlvq.preprocessing.normalise import check_tables
from sgmlvq.preprocessing.pipeline import step_notes
from sgmlvq.runs.splitting import outer_folds
from sgmlvq.study.added_value import covariate_preprocessing
from sgmlvq.study.baselines import chosen_baselines
from sgmlvq.study.operating_point import check_target, check_threshold
from sgmlvq.study.permutation import check_permutations
from sgmlvq.study.refits import check_learning_curve
from sgmlvq.table import Table

#: With this many usable features, no training fold is left without one.
_PLENTY = 100
#: Centring a smaller batch would remove most of what sets its samples apart.
_FEWEST_IN_BATCH = 5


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
    for (seed, folds), fold in product(zip(seeds, assigned, strict=True), range(settings.folds)):
        check_threshold(data, settings.study(name), np.flatnonzero(folds != fold), seed)
    _check_requests(data, settings, name)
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


def _check_requests(data: LabelledData, settings: Settings, name: str) -> None:
    """Refuse a further analysis that this table does not allow."""
    table, options = data.table, settings.study(name)
    check_tables(table, options)
    if options.permutations:
        check_permutations(table, settings.folds, settings.seed)
    if options.learning_curve:
        check_learning_curve(data, settings.folds)
    if table.subgroups:
        for column, levels in levels_of(table.subgroups, settings.reading(name).subgroups).items():
            if sum(members.any() for members in levels.values()) < 2:
                raise InputError(f"--subgroups finds all samples in one level of {column!r}.")
    if (
        options.correct_batches
        and table.batches
        and max(Counter(table.batches).values()) < _FEWEST_IN_BATCH
    ):
        raise InputError(
            "--correct-batches estimates each batch's offset from its samples, but no batch has "
            f"even {_FEWEST_IN_BATCH}. If they are subjects, use --paired."
        )


def check_required(data: LabelledData, usable: Iterable[str]) -> None:
    """Refuse a required feature that no model can use, since results would claim that it is in."""
    if absent := data.required_but_absent(usable):
        raise InputError(f"Required, but constant or without any value: {listed(absent)}.")
