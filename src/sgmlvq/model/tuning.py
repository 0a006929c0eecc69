"""Inner cross-validation: which candidate, which panel size, and at what temperature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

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
#: One fold with this many held-out samples is enough to give up a candidate that lags.
_ENOUGH_TO_JUDGE = 500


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
    """A candidate's held-out distances and confusion matrices: a list by fold, each by size."""

    candidate: Candidate
    distances: list[FloatArray]
    matrices: list[FloatArray]

    def scores(self, n_folds: int | None = None) -> FloatArray:
        """Return the MCC by size, pooled over the first `n_folds` folds."""
        return mcc(np.sum(self.matrices[:n_folds], axis=0))

    def left_out(self) -> FloatArray:
        """Return, folds by sizes, the pooled MCC without each fold."""
        return mcc(np.sum(self.matrices, axis=0) - self.matrices)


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
    has_budget = data.options.budget is not None
    # A budget is a ceiling, so only the best panel under it counts.
    merit = np.max if has_budget else np.mean

    def one(number: int, candidate: Candidate) -> tuple[FloatArray, FloatArray]:
        distances, test = folds[number].distances(candidate, sizes), folds[number].test
        prototypes = list(candidate.prototypes_per_class)
        say(f"inner fold {number + 1} of {len(folds)}, prototypes {prototypes}")
        predicted, weights = distances.argmin(axis=2), data.weights(test, rows)
        return distances, confusion(data.labels[test], predicted, len(data.classes), weights)

    def advance(trial: _Trial, n_folds: int = len(folds)) -> _Trial:
        numbers = range(len(trial.matrices), min(n_folds, len(folds)))
        work = (delayed(one)(number, trial.candidate) for number in numbers)
        for distances, matrices in Parallel(n_jobs, require="sharedmem")(work):
            trial.distances.append(distances)
            trial.matrices.append(matrices)
        return trial

    held = np.concatenate([test for _, test in splits])
    labels, weights = data.labels[held], data.weights(held, rows)

    def calibrate(trial: _Trial) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return, by size, the held-out distances, their temperature and the Brier skill."""
        distances = np.concatenate(trial.distances, axis=1)
        temperatures = np.array([fit_temperature(each, labels, weights) for each in distances])
        calibrated = map(probabilities, distances, temperatures)
        skill = np.array([brier_skill(labels, each, weights) for each in calibrated])
        return distances, temperatures, skill

    def challenge(best: _Trial, candidate: Candidate, errors: float) -> _Trial:
        """Return the candidate's trial if it leads by so many standard errors, and else `best`."""
        early = 1 if len(folds[0].test) >= _ENOUGH_TO_JUDGE else 2
        trial = advance(_Trial(candidate, [], []), early)
        if merit(trial.scores()) < merit(best.scores(early)):  # It lags, so give it up early.
            return best
        lead = merit(advance(trial).scores()) - merit(best.scores())
        error = _jackknife(merit(trial.left_out(), axis=1) - merit(best.left_out(), axis=1))
        if lead <= errors * error + _NEGLIGIBLE * (errors > 0):
            return best
        # A few lucky calls can raise the MCC. A clearly better model has better probabilities too.
        lucky = errors > 0 and merit(calibrate(trial)[2]) <= merit(calibrate(best)[2])
        return best if lucky else trial

    first, *others = prototype_choices(data, rows)
    best = advance(_Trial(Candidate(first), [], []))
    for number, per_class in enumerate(others):
        best = challenge(best, Candidate(per_class), 0 if number else CLEARLY)
        if best.candidate.prototypes_per_class != per_class:
            break
    if has_budget:
        best = challenge(best, replace(best.candidate, cost_weighted=False), 1)

    distances, temperatures, skill = calibrate(best)
    errors = _jackknife(best.left_out())
    return Tuning(
        best.candidate, sizes, best.scores(), errors, skill, temperatures, splits, distances
    )
