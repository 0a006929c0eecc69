"""Everything about a nested study that can be refused before a job starts."""

import numpy as np

from sgmlvq.data.table import Table
from sgmlvq.errors import InputError
from sgmlvq.fitting.options import FitOptions
from sgmlvq.fitting.screening import screen
from sgmlvq.prediction.predicting import class_named
from sgmlvq.study.folder import task_of
from sgmlvq.study.settings import Settings
from sgmlvq.study.splitting import outer_folds


def check_study(table: Table, settings: Settings, name: str) -> None:
    """Raise `InputError` if the classes, the groups or the options do not fit the table."""
    for repeat in range(settings.repeats):
        outer_folds(table, settings.folds, settings.seed + repeat)
    task = task_of(table, FitOptions(**settings.fitting(name)))
    class_named(task.classes, settings.positive(name))
    if table.batches is not None and len(set(table.batches)) < 2:
        raise InputError(f"All samples are in the batch {table.batches[0]!r}: leave out --batch.")
    screen(task, np.arange(len(task.labels)))
