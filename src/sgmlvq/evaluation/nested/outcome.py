"""A finished nested study: the final fit, and every sample's out-of-fold predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from sgmlvq.config.run import Settings
from sgmlvq.core.metrics import confusion, mcc
from sgmlvq.core.state import Array
from sgmlvq.evaluation.folder import Study, numbered
from sgmlvq.evaluation.intervals import HeldOut
from sgmlvq.evaluation.nested.records import FitFiles, FoldFiles, StoredFit, StoredFold
from sgmlvq.evaluation.settings import read_settings
from sgmlvq.model.data import LabelledData
from sgmlvq.table import Table


@dataclass(frozen=True)
class Outcome:
    """What the summary, the figures and the audit all start from."""

    table: Table
    settings: Settings
    final: StoredFit
    folds: list[StoredFold]
    batch_fits: Path | None

    @classmethod
    def load(
        cls,
        table: Table,
        settings: Settings,
        final: FitFiles,
        folds: Sequence[FoldFiles],
        batch_fits: Path | None = None,
    ) -> "Outcome":
        """Read the fits from these files. `folds` is ordered by repeat, and then by fold."""
        places = product(range(settings.n_repeats), range(settings.folds))
        stored = [StoredFold.read(table, *at, f) for at, f in zip(places, folds, strict=True)]
        return cls(table, settings, StoredFit.read(final), stored, batch_fits)

    @classmethod
    def read(cls, root: Path) -> "Outcome":
        """Read every fold that the settings call for; none may be missing."""
        study, settings = Study(root), read_settings(root)
        places = study.folds(settings.n_repeats, settings.folds)
        folds = [FoldFiles.inside(folder) for _, _, folder in places]
        return cls.load(study.table, settings, FitFiles.inside(root), folds, study.batch_fits)

    @property
    def name(self) -> str:
        """The data set's name."""
        return self.settings.datasets[0]

    @cached_property
    def data(self) -> LabelledData:
        """The table with its classes numbered, and the options of its fits."""
        return LabelledData.of(self.table, self.settings.study(self.name))

    def out_of_fold(self, predict: Callable[[StoredFold], Array]) -> Array:
        """Join what `predict` returns for each fold's held-out samples, as repeats by samples."""
        count = len(self.data.labels)
        rows = np.concatenate([fold.repeat * count + fold.test for fold in self.folds])
        joined = np.concatenate([predict(fold) for fold in self.folds])[np.argsort(rows)]
        return joined.reshape(self.settings.n_repeats, count, *joined.shape[1:])

    def held_out(self, size: int | None = None) -> HeldOut:
        """Predict with each fold's panel of this size, or by default with the one that it chose."""
        probabilities = self.out_of_fold(
            lambda fold: fold.fit.models[fold.scored_size(size)].probabilities(
                self.table, fold.test
            )
        )
        data, batches = self.data, numbered(self.table.batches)
        return HeldOut(data.classes, data.labels, probabilities, data.groups, batches)

    def baseline_mcc(self, name: str, size: int | None = None) -> float:
        """Return a baseline's MCC at this size, or by default at the size that each fold chose."""
        predicted = self.out_of_fold(lambda f: f.baselines[name][f.scored_size(size)].predicted)
        return float(mcc(confusion(self.data.labels, predicted, len(self.data.classes))).mean())
