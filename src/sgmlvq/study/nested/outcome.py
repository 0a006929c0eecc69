"""A finished nested study: the final fit, and every sample's out-of-fold predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sgmlvq.core.scores import confusion, mcc
from sgmlvq.core.state import Array
from sgmlvq.fitting.options import FitOptions
from sgmlvq.fitting.task import Task
from sgmlvq.study.folder import Study, numbered, task_of
from sgmlvq.study.intervals import HeldOut
from sgmlvq.study.nested.records import StoredFit, StoredFold, nearest
from sgmlvq.study.settings import Settings


@dataclass(frozen=True)
class Outcome:
    """What the summary, the figures and the audit all start from."""

    study: Study
    settings: Settings
    final: StoredFit
    folds: list[StoredFold]

    @classmethod
    def read(cls, root: Path) -> "Outcome":
        """Read every fold that the settings call for; none may be missing."""
        study, settings = Study(root), Settings.read(root)
        places = study.folds(settings.repeats, settings.folds)
        folds = [StoredFold.read(study, repeat, fold) for repeat, fold, _ in places]
        return cls(study, settings, StoredFit.read(root), folds)

    @property
    def name(self) -> str:
        """The data set's name."""
        return self.settings.datasets[0]

    @cached_property
    def task(self) -> Task:
        """The table with its classes numbered, and the options of its fits."""
        return task_of(self.study.table, FitOptions(**self.settings.fitting(self.name)))

    def gathered(self, predict: Callable[[StoredFold], Array]) -> Array:
        """Return, repeats by samples, what `predict` says of each fold's held-out samples."""
        rows = np.concatenate(
            [fold.repeat * len(self.task.labels) + fold.test for fold in self.folds]
        )
        said = np.concatenate([predict(fold) for fold in self.folds])[np.argsort(rows)]
        return said.reshape(self.settings.repeats, len(self.task.labels), *said.shape[1:])

    def held_out(self, size: int | None = None) -> HeldOut:
        """Predict with each fold's panel of this size, or by default with the one that it chose."""

        def chances(fold: StoredFold) -> Array:
            models = fold.fit.models
            return models[nearest(models, size or fold.fit.size)].probabilities(
                self.study.frame, fold.test
            )

        task, batches = self.task, numbered(self.study.table.batches)
        return HeldOut(task.classes, task.labels, self.gathered(chances), task.groups, batches)

    def mcc_of(self, predict: Callable[[StoredFold], Array]) -> float:
        """Return the MCC of such predictions: pooled within a repeat, then averaged."""
        task = self.task
        return float(mcc(confusion(task.labels, self.gathered(predict), len(task.classes))).mean())

    def rival_mcc(self, name: str, size: int | None = None) -> float:
        """Return a baseline's MCC at this size, or by default at the size that each fold chose."""
        return self.mcc_of(lambda f: f.rivals[name][nearest(f.fit.models, size or f.fit.size)])
