"""Inner cross-validation: which candidate, which panel size, and at what temperature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from sgmlvq.core.scores import confusion, mcc
from sgmlvq.core.state import Array, Floats
from sgmlvq.fitting.calibration import fit_temperature
from sgmlvq.fitting.model import held_out_distances
from sgmlvq.fitting.search import Candidate, Search
from sgmlvq.fitting.shapes import prototype_choices
from sgmlvq.fitting.splits import inner_splits
from sgmlvq.fitting.task import NothingUsableError, Task

INNER_FOLDS = 5
#: The panel sizes that are scored. They never depend on the size that was asked for.
SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50)
#: Several prototypes a class must beat one by this many standard errors.
CLEARLY = 1.5
_NEGLIGIBLE = 0.005


@dataclass(frozen=True)
class Tuning:
    """The chosen candidate, and its out-of-fold MCC, standard error and temperature by size."""

    candidate: Candidate
    sizes: tuple[int, ...]
    scores: Floats
    errors: Floats
    temperatures: Floats
    splits: list[tuple[Array, Array]]

    def temperature(self, size: int) -> float:
        """Return the temperature for any size, from those of its neighbours."""
        return float(np.interp(size, self.sizes, self.temperatures))


def choose_size(
    sizes: Sequence[int], scores: Floats, errors: Floats, tolerance: float | None
) -> int:
    """Return the smallest size within one standard error, or a tolerated share, of the best."""
    best = int(np.argmax(scores))
    allowed = errors[best] if tolerance is None else tolerance * abs(scores[best])
    return sizes[int(np.argmax(scores >= scores[best] - allowed - 1e-12))]


class _Fold:
    """One inner fold, screened when it is first used."""

    def __init__(self, task: Task, train: Array, test: Array, seed: int) -> None:
        self._task, self._train, self.test, self._seed = task, train, test, seed
        self._search: Search | None = None

    def distances(self, candidate: Candidate, sizes: Sequence[int]) -> Floats:
        """Return sizes by held-out samples by classes."""
        try:
            self._search = self._search or Search(self._task, self._train, self._seed)
        except NothingUsableError:
            return np.zeros((len(sizes), len(self.test), len(self._task.classes)))
        part, path = self._search.walk(candidate)
        blocks = list(self._task.held_out(part, self.test))
        return np.array([held_out_distances(part, path.model(size), blocks) for size in sizes])


@dataclass(frozen=True)
class _Trial:
    """A candidate's out-of-fold distances, and its pooled MCC: whole, and without each fold."""

    candidate: Candidate
    distances: Floats
    scores: Floats
    left_out: Floats


def _jackknife(left_out: Floats) -> Floats:
    return np.asarray(np.sqrt((len(left_out) - 1) * left_out.var(axis=0)))


def tune(
    task: Task,
    rows: Array,
    n_items: int,
    seed: int,
    n_jobs: int | None,
    say: Callable[[str], None],
) -> Tuning:
    """Cross-validate the simplest candidate, and each rival while rivals clearly win."""
    splits = inner_splits(task.labels, task.groups, rows, INNER_FOLDS, seed)
    folds = [_Fold(task, train, test, seed) for train, test in splits]
    skipped = max(0, int(task.items.prices.required.sum()) - 1)
    sizes = tuple(sorted({min(size + skipped, n_items) for size in SIZES}))
    n_classes, has_budget = len(task.classes), task.options.budget is not None

    def one(number: int, candidate: Candidate) -> Floats:
        distances = folds[number].distances(candidate, sizes)
        say(f"inner fold {number + 1} of {len(folds)}, prototypes {list(candidate.counts)}")
        return distances

    def attempt(candidate: Candidate) -> _Trial:
        work = (delayed(one)(number, candidate) for number in range(len(folds)))
        found = Parallel(n_jobs, require="sharedmem")(work)
        counted = np.array(
            [
                confusion(task.labels[test], d.argmin(axis=2), n_classes, task.weights(test, rows))
                for (_, test), d in zip(splits, found, strict=True)
            ]
        )
        total = counted.sum(axis=0)
        return _Trial(candidate, np.concatenate(found, axis=1), mcc(total), mcc(total - counted))

    def beats(rival: _Trial, holder: _Trial, errors: float) -> bool:
        # A budget is a ceiling, so only the best panel under it counts.
        merit = np.max if has_budget else np.mean
        lead = merit(rival.scores) - merit(holder.scores)
        error = _jackknife(merit(rival.left_out, axis=1) - merit(holder.left_out, axis=1))
        return bool(lead > errors * error + _NEGLIGIBLE * (errors > 0))

    first, *others = prototype_choices(task, rows)
    best = attempt(Candidate(first))
    for counts in others:
        errors = CLEARLY if best.candidate.counts == first else 0
        if not beats(rival := attempt(Candidate(counts)), best, errors):
            break
        best = rival
    if has_budget and beats(rival := attempt(Candidate(best.candidate.counts, False)), best, 1):
        best = rival

    held = np.concatenate([test for _, test in splits])
    labels, weights = task.labels[held], task.weights(held, rows)
    temperatures = np.array([fit_temperature(d, labels, weights) for d in best.distances])
    return Tuning(
        best.candidate, sizes, best.scores, _jackknife(best.left_out), temperatures, splits
    )
