"""The paper's method as a selector: a panel is the features that outlast the others."""

from dataclasses import fields, replace

import numpy as np

from sgmlvq.config.l0 import Phases, Schedule
from sgmlvq.core.state import Array, Parameters
from sgmlvq.selection.constraints import Constraints
from sgmlvq.selection.history import History
from sgmlvq.selection.interface import L0Record, Panel, Problem, Selection
from sgmlvq.selection.smooth_l0 import run_phases
from sgmlvq.selection.tipping import tipping_points

#: The rank that the paper's protocol has, unless there are more classes than it can separate.
_RANK = 3
#: The phases fit every screened feature at once, and so need a larger λ than a panel does.
_STRONGER = 5


def l0_selection(problem: Problem) -> Selection:
    """Run the three phases, validated on a part of the training samples that they leave out."""
    samples, hyperparameters, options = problem.samples, problem.hyperparameters, problem.options.l0
    train, validation = problem.split()
    given = problem.options.regularization is not None
    schedule = Schedule(
        **{each.name: getattr(options, each.name) for each in fields(Phases)},
        rank=hyperparameters.rank or max(_RANK, samples.n_classes - 1),
        regularization=hyperparameters.regularization * (1 if given else _STRONGER),
    )
    held = samples.values[:, validation].T, samples.labels[validation]
    per_class = hyperparameters.prototypes_per_class
    history, trace = run_phases(
        samples.take(train), held, _without_cheap_noise(problem), schedule, per_class, problem.seed
    )
    points = tipping_points(trace.mcc, trace.phase, history.sizes(), options)
    left = [np.flatnonzero(history.s[point.epoch - 1]) for point in points]
    return Selection(_panels(problem, history), L0Record(trace, history.sizes(), points, left))


def _without_cheap_noise(problem: Problem) -> Constraints:
    """Give the highest cost to features that differ by class no more than chance would have it.

    Otherwise a cheap feature of pure noise would stay in longer than an expensive marker.
    """
    samples, costs = problem.samples, problem.constraints.costs
    members = samples.class_weights()
    between = np.square(samples.values @ members.T) @ (1 / members.sum(axis=1))
    chance = (samples.n_classes - 1 + 2 * np.log(samples.n_features)) / samples.count
    noise = np.maximum.reduceat(between, samples.starts[:-1]) < chance
    return replace(problem.constraints, costs=np.where(noise, costs.max(), costs))


def _panels(problem: Problem, history: History) -> list[Panel]:
    """Return a panel of each size. Of features that leave together, the weaker ones go first."""
    required, last = problem.constraints.required, np.count_nonzero(history.s, axis=0) - 1
    strength = np.bincount(history.column_to_feature, np.square(history.omega[-1]).sum(axis=0))
    strength = strength * np.square(history.s[last, np.arange(len(last))])
    order = np.lexsort((-strength, -last, ~required))
    panels = []
    for size in range(max(1, int(required.sum())), len(order) + 1):
        # The epoch just after the next weakest feature left, or the last that has this one.
        epoch = min(
            last[order[size]] + 1 if size < len(order) else len(history.s), last[order[size - 1]]
        )
        features = np.sort(order[:size])
        if problem.options.l0.refit:
            panels.append(Panel(features, np.ones(len(problem.samples.values))))
        else:
            panels.append(Panel(features, model=_model_at(problem, history, features, epoch)))
    return panels


def _model_at(problem: Problem, history: History, features: Array, epoch: int) -> Parameters:
    """Return the model of an epoch, with its frozen Ω, on `features` alone."""
    columns, column_to_feature = problem.samples.columns_of(features)
    omega, sqrt_s = np.take(history.omega[-1], columns, axis=1), np.sqrt(history.s[epoch, features])
    prototypes, classes = history.prototypes[epoch], history.prototype_classes
    return Parameters(features, columns, column_to_feature, omega, sqrt_s, prototypes, classes)
