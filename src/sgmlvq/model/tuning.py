"""Inner cross-validation: which candidate, which panel size, and at what temperature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from sgmlvq.core.metrics import brier_skill, confusion, mcc
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.model.calibration import fit_temperature, probabilities
from sgmlvq.model.data import LabelledData, NothingUsableError
from sgmlvq.model.frozen import held_out_distances
from sgmlvq.model.search import Candidate, Search, prototype_choices
from sgmlvq.model.splits import inner_splits, subsample

INNER_FOLDS = 5
#: More samples than this would hardly change what tuning chooses.
MOST_SAMPLES = 10_000
#: The panel sizes that are scored. They never depend on the size that was asked for.
SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50)
#: Several prototypes a class must beat one by this many standard errors.
CLEARLY = 1.5
_NEGLIGIBLE = 0.005


@dataclass(frozen=True)
class Tuning:
    """The chosen candidate, and how its panels of each size did out of fold.

    `scores` is the MCC, and `errors` its standard error. `skill` is the share of the Brier score of
    guessing that the probabilities remove, which sees ranking as well as errors.
    """

    candidate: Candidate
    sizes: tuple[int, ...]
    scores: FloatArray
    errors: FloatArray
    skill: FloatArray
    temperatures: FloatArray
    splits: list[tuple[Array, Array]]
    distances: FloatArray

    def out_of_fold(self, size: int) -> tuple[Array, FloatArray]:
        """Return the rows that the inner folds held out, and their logits at the nearest size."""
        nearest = int(np.abs(np.log(np.array(self.sizes) / size)).argmin())
        rows = np.concatenate([test for _, test in self.splits])
        return rows, -self.distances[nearest] / self.temperatures[nearest]

    def temperature(self, size: int) -> float:
        """Return the temperature for any size, from those of its neighbours."""
        return float(np.interp(size, self.sizes, self.temperatures))


class _Fold:
    """One inner fold, screened when it is first used."""

    def __init__(self, data: LabelledData, train: Array, test: Array, seed: int) -> None:
        self._data, self._train, self.test, self._seed = data, train, test, seed
        self._search: Search | None = None

    def distances(self, candidate: Candidate, sizes: Sequence[int]) -> FloatArray:
        """Return sizes by held-out samples by classes."""
        try:
            self._search = self._search or Search(self._data, self._train, self._seed)
        except NothingUsableError:
            return np.zeros((len(sizes), len(self.test), len(self._data.classes)))
        training, path = self._search.path(candidate)
        blocks = list(self._data.held_out(training, self.test))
        return np.array([held_out_distances(training, path.model(size), blocks) for size in sizes])


@dataclass(frozen=True)
class _Trial:
    """A candidate's out-of-fold distances, and its pooled MCC: whole, and without each fold."""

    candidate: Candidate
    distances: FloatArray
    scores: FloatArray
    left_out: FloatArray


def _jackknife(left_out: FloatArray) -> FloatArray:
    return np.asarray(np.sqrt((len(left_out) - 1) * left_out.var(axis=0)))


def tune(
    data: LabelledData,
    rows: Array,
    n_usable: int,
    seed: int,
    n_jobs: int | None,
    say: Callable[[str], None],
) -> Tuning:
    """Cross-validate the simplest candidate, and each more complex one while those clearly win."""
    tuned = subsample(data.labels, data.groups, rows, MOST_SAMPLES, seed)
    splits = inner_splits(data.labels, data.groups, tuned, INNER_FOLDS, seed)
    folds = [_Fold(data, train, test, seed) for train, test in splits]
    sizes = tuple(sorted({min(size + data.constraints.extra_required, n_usable) for size in SIZES}))
    n_classes, has_budget = len(data.classes), data.options.budget is not None

    def one(number: int, candidate: Candidate) -> FloatArray:
        distances = folds[number].distances(candidate, sizes)
        prototypes = list(candidate.prototypes_per_class)
        say(f"inner fold {number + 1} of {len(folds)}, prototypes {prototypes}")
        return distances

    def attempt(candidate: Candidate) -> _Trial:
        work = (delayed(one)(number, candidate) for number in range(len(folds)))
        found = Parallel(n_jobs, require="sharedmem")(work)
        counted = np.array(
            [
                confusion(data.labels[test], d.argmin(axis=2), n_classes, data.weights(test, rows))
                for (_, test), d in zip(splits, found, strict=True)
            ]
        )
        total = counted.sum(axis=0)
        return _Trial(candidate, np.concatenate(found, axis=1), mcc(total), mcc(total - counted))

    def beats(challenger: _Trial, incumbent: _Trial, errors: float) -> bool:
        # A budget is a ceiling, so only the best panel under it counts.
        merit = np.max if has_budget else np.mean
        lead = merit(challenger.scores) - merit(incumbent.scores)
        error = _jackknife(merit(challenger.left_out, axis=1) - merit(incumbent.left_out, axis=1))
        return bool(lead > errors * error + _NEGLIGIBLE * (errors > 0))

    first, *others = prototype_choices(data, rows)
    best = attempt(Candidate(first))
    for per_class in others:
        errors = CLEARLY if best.candidate.prototypes_per_class == first else 0
        if not beats(challenger := attempt(Candidate(per_class)), best, errors):
            break
        best = challenger
    if has_budget and beats(
        challenger := attempt(Candidate(best.candidate.prototypes_per_class, False)), best, 1
    ):
        best = challenger

    held = np.concatenate([test for _, test in splits])
    labels, weights = data.labels[held], data.weights(held, rows)
    temperatures = np.array([fit_temperature(d, labels, weights) for d in best.distances])
    calibrated = map(probabilities, best.distances, temperatures)
    skill = np.array([brier_skill(labels, each, weights) for each in calibrated])
    errors_by_size = _jackknife(best.left_out)
    return Tuning(
        best.candidate,
        sizes,
        best.scores,
        errors_by_size,
        skill,
        temperatures,
        splits,
        best.distances,
    )
