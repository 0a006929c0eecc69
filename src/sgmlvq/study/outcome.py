"""A finished nested study: the final fit, and every sample's out-of-fold predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from sgmlvq.config.run import Settings
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.model.data import LabelledData
from sgmlvq.prediction.predicting import Predictions, logits_of
from sgmlvq.preprocessing.log import Log
from sgmlvq.preprocessing.pipeline import apply_steps, fit_steps
from sgmlvq.preprocessing.scaler import fit_scaler
from sgmlvq.runs.folder import Study
from sgmlvq.runs.settings import read_settings
from sgmlvq.stats.intervals import CROSS_VALIDATED, Bootstrap, HeldOut, log_odds
from sgmlvq.study.records import FitFiles, FoldFiles, StoredFit, StoredFold
from sgmlvq.table import Table, numbered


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

    @property
    def format_version(self) -> int:
        """The format of the run."""
        return self.final.format_version

    @property
    def baselines(self) -> list[str]:
        """The names of the baselines that the folds hold."""
        return list(self.folds[0].baselines)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        """The random weights behind every interval of the study."""
        return self.new_bootstrap(self.final.saved.positive)

    def new_bootstrap(self, positive: str | None) -> Bootstrap:
        """Draw weights that also give the sensitivity and specificity for `positive`."""
        return Bootstrap(self.held_out(), CROSS_VALIDATED, positive, self.format_version == 1)

    @cached_property
    def data(self) -> LabelledData:
        """The table with its classes numbered, and the options of its fits."""
        return LabelledData.of(self.table, self.settings.study(self.name))

    @cached_property
    def prepared(self) -> LabelledData:
        """The data after the preprocessing steps of the final fit."""
        rows = np.arange(len(self.data.labels))
        return (
            self.data.preprocessed(rows)
            if self.format_version > 1
            else _as_format_1(self.data, rows)
        )

    def out_of_fold(self, predict: Callable[[StoredFold], Array]) -> Array:
        """Join what `predict` returns for each fold's held-out samples, as repeats by samples."""
        count = len(self.data.labels)
        rows = np.concatenate([fold.repeat * count + fold.test for fold in self.folds])
        joined = np.concatenate([predict(fold) for fold in self.folds])[np.argsort(rows)]
        return joined.reshape(self.settings.n_repeats, count, *joined.shape[1:])

    def scored(self, logits: FloatArray, predicted: Array | None = None) -> HeldOut:
        """Pair out-of-fold logits, repeats by samples by classes, with the true classes."""
        data, ranking = self.data, log_odds(logits) if self.format_version > 1 else None
        probabilities, batches = softmax(logits, axis=2), numbered(self.table.batches)
        return HeldOut(
            data.classes, data.labels, probabilities, data.groups, batches, ranking, predicted
        )

    def logits(self, size: int | None = None) -> FloatArray:
        """Return the logits of each fold's panel of this size, by default the one that it chose."""
        return self.out_of_fold(
            lambda fold: logits_of(fold.fit.models[fold.scored_size(size)], self.table, fold.test)
        )

    def held_out(self, size: int | None = None) -> HeldOut:
        """Predict with each fold's panel of this size, or by default with the one that it chose."""
        return self._chosen if size is None else self.scored(self.logits(size))

    @cached_property
    def decision(self) -> FloatArray:
        """The out-of-fold logits, shifted so that the largest obeys each fold's threshold."""
        return self.out_of_fold(lambda f: Predictions.of(f.fit.saved, self.table, f.test).decision)

    @cached_property
    def _chosen(self) -> HeldOut:
        calls = self.decision.argmax(axis=2) if self.final.saved.threshold else None
        return self.scored(self.logits(), calls)

    def baseline(self, name: str, size: int | None = None) -> HeldOut:
        """Return a baseline's predictions at this size, by default the one that each fold chose."""

        def gathered(key: str) -> Array:
            return self.out_of_fold(lambda f: getattr(f.baseline(name, size), key))

        predicted = gathered("predicted")
        if self.format_version == 1:
            return self.scored(np.eye(len(self.data.classes))[predicted])
        ranking = gathered("log_odds")
        return replace(
            self._chosen, probabilities=expit(ranking), log_odds=ranking, predicted=predicted
        )


def _as_format_1(data: LabelledData, rows: Array) -> LabelledData:
    """Preprocess as format 1 did: its only step was the logarithm, which came after imputation."""
    table, every = data.table, np.arange(len(data.table.features))
    usable = every[(table.n_levels == 0) & ~data.mostly_missing(rows, every)]
    scaler, values = fit_scaler(table, rows, usable, data.options)[0], table.block(rows, every)
    own = values[:, scaler.column_to_feature]
    own = np.where(own == -np.inf, scaler.low, np.where(np.isnan(own), scaler.fill, own))
    values[:, scaler.column_to_feature] = own
    steps = fit_steps(table, rows, data.options, [Log])
    return replace(data, table=apply_steps(steps, replace(table, values=values)), steps=steps)
