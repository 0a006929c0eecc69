"""Everything about a nested study that can be refused before a job starts."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from sgmlvq.data.table import Table
from sgmlvq.errors import InputError
from sgmlvq.fitting.options import FitOptions
from sgmlvq.fitting.screening import screen
from sgmlvq.fitting.task import NothingUsableError, Task
from sgmlvq.names import listed
from sgmlvq.prediction.predicting import class_named
from sgmlvq.study.folder import task_of
from sgmlvq.study.settings import Settings
from sgmlvq.study.splitting import outer_folds

#: With this many usable features, no training fold is left without one.
_PLENTY = 100


def check_study(table: Table, settings: Settings, name: str) -> None:
    """Raise `InputError` if the classes, the groups or the options do not fit the table."""
    seeds = range(settings.seed, settings.seed + settings.repeats)
    assigned = [outer_folds(table, settings.folds, seed) for seed in seeds]
    task = task_of(table, FitOptions(**settings.fitting(name)))
    class_named(task.classes, settings.positive(name))
    if table.batches is not None and len(set(table.batches)) < 2:
        raise InputError(f"All samples are in the batch {table.batches[0]!r}: leave out --batch.")
    usable = screen(task, np.arange(len(task.labels)))
    check_required(task, (table.features[item] for item in usable))
    for folds, fold in product(assigned if len(usable) < _PLENTY else (), range(settings.folds)):
        try:
            screen(task, np.flatnonzero(folds != fold))
        except NothingUsableError:
            raise InputError(
                "The usable features vary in so few samples that some training fold has none "
                "left. Add features or samples, or raise the budget."
            ) from None


def check_required(task: Task, usable: Iterable[str]) -> None:
    """Refuse a required feature that no model can use, since results would claim that it is in."""
    if absent := task.required_but_absent(usable):
        raise InputError(f"Required, but constant or without any value: {listed(absent)}.")
