"""The paper's procedure: GMLVQ, then s set free, then the penalty rising (its section 4.1)."""

from collections.abc import Callable

import numpy as np

from sgmlvq.config.l0 import Schedule
from sgmlvq.core.epochs import random_start, train_epoch
from sgmlvq.core.state import Array, FloatArray, Samples
from sgmlvq.selection.constraints import Constraints
from sgmlvq.selection.history import History, Trace

#: An entry of s below this is set to zero, and stays zero.
PRUNED = 1e-3
#: The number of epochs between two tests for a drop in the validation MCC.
_LOOK_EVERY = 20


class _Run:
    """A model in training, and the record of its epochs."""

    def __init__(
        self,
        samples: Samples,
        constraints: Constraints,
        schedule: Schedule,
        prototypes_per_class: tuple[int, ...],
        seed: int,
    ) -> None:
        self.samples, self.schedule = samples, schedule
        self.penalty_factors, self.required = constraints.penalty_factors(), constraints.required
        self.rng = np.random.default_rng(seed)
        self.model = random_start(samples, schedule, prototypes_per_class, self.rng, seed)
        self.column_to_feature, self.held_norm = self.model.column_to_feature, 0.0
        self.omegas: list[Array] = []
        self.s: list[Array] = []
        self.prototypes: list[Array] = []
        self.phases: list[int] = []
        self.gammas: list[float] = []
        self.losses: list[float] = []
        self.scores = np.empty(0)

    def epoch(self, phase: int, gamma: float = 0.0, frozen: bool = False) -> None:
        """Train and record one epoch. With `frozen`, s stays as it is."""
        step, model = self.schedule.learning_rate, self.model
        rates = np.array([step * (phase == 1), step * (phase > 1 and not frozen), step], float)
        loss, _ = train_epoch(
            self.samples, model, self.schedule, rates, self.rng,
            gamma=gamma, penalty_factors=self.penalty_factors[model.features],
            held_norm=self.held_norm,
        )  # fmt: skip
        if phase == 1:
            self.omegas.append(model.omega.copy())
        elif gamma > 0:
            self._prune(gamma)
        s = np.zeros(self.samples.n_features, np.float32)
        # Zero means dropped, which a required feature never is.
        s[self.model.features] = np.maximum(np.square(self.model.sqrt_s), 1e-30)
        prototypes = self.model.prototypes.copy()
        if model.diagonal:
            prototypes = np.zeros((len(prototypes), len(self.column_to_feature)), np.float32)
            prototypes[:, self.model.columns] = self.model.prototypes
        self.s.append(s)
        self.prototypes.append(prototypes)
        self.phases.append(phase)
        self.gammas.append(gamma)
        self.losses.append(loss)

    def _prune(self, gamma: float) -> None:
        s, required = np.square(self.model.sqrt_s), self.required[self.model.features]
        kept = s >= PRUNED
        if gamma >= 1:  # Where the penalty is flat it removes nothing, so drop the weakest.
            kept[np.where(required, np.inf, s).argmin()] = False
        kept[required if required.any() else s.argmax()] = True
        if not kept.all():
            self.model = self.model.keep(kept)

    def history(self, first: int = 0) -> History:
        """Return the models from epoch `first` on."""
        omegas = self.omegas[min(first, len(self.omegas) - 1) :]
        omega, s, prototypes = map(np.array, (omegas, self.s[first:], self.prototypes[first:]))
        return History(
            omega, s, prototypes, self.model.classes, self.column_to_feature, self.model.diagonal
        )

    def score(self, values: Array, labels: Array) -> FloatArray:
        """Return the validation MCC of every epoch so far."""
        if len(self.scores) < len(self.s):
            fresh = self.history(len(self.scores)).scores(values, labels)
            self.scores = np.concatenate([self.scores, fresh])
        return self.scores


def _settled(series: Array | list[float], schedule: Schedule, tolerance: float) -> bool:
    """Return whether the means of the last two spans differ by less than `tolerance`."""
    span = schedule.patience
    return bool(abs(np.mean(series[-span:]) - np.mean(series[-2 * span : -span])) < tolerance)


def run_phases(
    samples: Samples,
    validation: tuple[Array, Array],
    constraints: Constraints,
    schedule: Schedule,
    prototypes_per_class: tuple[int, ...],
    seed: int,
    dropped: Callable[[FloatArray, Array], bool] | None = None,
) -> tuple[History, Trace]:
    """Run the three phases until one feature, or only the required ones, are left.

    `validation` holds standardised values (samples by columns) and labels. The priors are the
    paper's s0: where s starts when it is set free. Training ends early once
    `dropped(scores, phases)` is true.
    """
    run, span = _Run(samples, constraints, schedule, prototypes_per_class, seed), schedule.patience
    for epoch in range(1, schedule.max_epochs + 1):
        run.epoch(1)
        if epoch >= 2 * span and _settled(run.losses, schedule, schedule.cost_tolerance):
            break

    # Shrinking s and the prototypes together would lower the penalty and leave μ unchanged.
    run.held_norm = float(np.linalg.norm(run.model.prototypes))
    run.model.moments = None
    run.model.sqrt_s = np.sqrt(constraints.priors / constraints.priors.mean()).astype(np.float32)
    for epoch in range(1, schedule.max_epochs + 1):
        run.epoch(2)
        if epoch >= 2 * span and _settled(run.score(*validation), schedule, schedule.mcc_tolerance):
            break

    epoch = 0
    while len(run.model.features) > max(1, constraints.required.sum()):
        epoch += 1
        run.epoch(3, min(1.0, epoch * schedule.gamma_step))
        look = dropped is not None and epoch % _LOOK_EVERY == 0
        if look and dropped and dropped(run.score(*validation), np.array(run.phases)):
            break
    else:  # More penalty would shrink the last feature to zero, and cause a false crossing.
        for _ in range(span):
            run.epoch(3, frozen=True)
    phase, gamma, loss = map(np.array, (run.phases, run.gammas, run.losses))
    return run.history(), Trace(phase, gamma, loss, run.score(*validation))
