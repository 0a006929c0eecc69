"""Further cross-validations that keep only their predictions: on fewer samples, or fewer tables.

Each repeats the whole fit, selection included, and is scored on the study's own held-out folds.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import ceil
from typing import Any

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.model.data import LabelledData, NothingUsableError
from sgmlvq.model.folds import sample_names
from sgmlvq.model.sparse import fit_sparse
from sgmlvq.model.splits import groups_by_class
from sgmlvq.prediction.predicting import logits_of, reasons_for_no_call
from sgmlvq.stats.design import ordered_within_classes
from sgmlvq.stats.intervals import HeldOut
from sgmlvq.study.records import StoredFold
from sgmlvq.study.study import Study
from sgmlvq.study.tasks import REFITS
from sgmlvq.table import Table

#: The learning curve's shares of the training samples. Its last point is the study itself.
SHARES = (0.25, 0.5, 0.75)
#: A doubling of the samples that gains less AUC than this has not helped much.
_FLAT = 0.02


def refitted(
    table: Table, data: LabelledData, train: Array, test: Array, seed: int
) -> dict[str, Any]:
    """Fit on `train`; return the panel, and what it says about the rows `test` of the raw table."""
    try:
        fit = fit_sparse(data, train, seed)
    except NothingUsableError:
        return {"panel": [], "logits": [[0] * len(data.classes)] * len(test), "no_call": []}
    model = fit.models[fit.size]
    return {
        "panel": list(model.features),
        "logits": logits_of(model, table, test).round(6).tolist(),
        "intercepts": model.intercepts.tolist(),
        "no_call": [
            k for k, reason in enumerate(reasons_for_no_call(model, table, test)) if reason
        ],
    }


def called(stored: Mapping[str, Any]) -> Array:
    """Return a mask of the held-out samples that a stored `refitted` calls."""
    return np.isin(np.arange(len(stored["logits"])), stored["no_call"], invert=True)


def subsets(data: LabelledData, train: Array, seed: int) -> dict[str, Array]:
    """Return each share of the training rows, in whole groups. Each holds the smaller ones."""
    groups = None if data.groups is None else data.groups[train]
    strata = ordered_within_classes(data.labels[train], groups, np.random.RandomState(seed))
    found = {}
    for share in SHARES:
        kept = [rows for own in strata for rows in own[: ceil(share * len(own))]]
        found[f"{share:g}"] = np.sort(train[np.concatenate(kept)])
    return found


def check_learning_curve(data: LabelledData, folds: int) -> None:
    """Refuse a learning curve whose first point would have a single sample of some class."""
    least = int(groups_by_class(data.labels, data.groups).min())
    if least - ceil(least / folds) <= 1 / SHARES[0]:
        unit = "samples" if data.groups is None else "groups"
        raise InputError(
            f"--learning-curve trains on a quarter of each training fold, and the smallest class "
            f"has only {least} {unit}, too few for that. Leave the flag out."
        )


def _by_share(
    table: Table, data: LabelledData, train: Array, test: Array, seed: int
) -> dict[str, Any]:
    return {
        share: {"train": sample_names(table, rows), **refitted(table, data, rows, test, seed)}
        for share, rows in subsets(data, train, seed).items()
    }


def _by_table(
    table: Table, data: LabelledData, train: Array, test: Array, seed: int
) -> dict[str, Any]:
    prepared = data.preprocessed(train)

    @cache  # Of two tables, one alone is the same as all but the other.
    def on(sources: frozenset[int]) -> dict[str, Any]:
        own = prepared.using(np.isin(table.sources, list(sources)))
        return refitted(table, own, train, test, seed)

    every, found = frozenset(table.sources.tolist()), {}
    for place, name in enumerate(table.tables):
        found[f"only {name}"] = on(frozenset([place]))
        found[f"without {name}"] = on(every - {place})
    return found


#: Each takes the table, its data, a fold's training and test rows, and the seed.
KINDS = {"learning_curve": _by_share, "tables": _by_table}


def _stored(study: Study, kind: str) -> Callable[[str], tuple[HeldOut, list[Any]]]:
    """Read one kind of refits; return a function from a name to its predictions and its folds."""
    names = [REFITS.format(repeat, kind) for repeat in range(study.settings.n_repeats)]
    stored = [study.records[name] for name in names]

    def named(name: str) -> tuple[HeldOut, list[Any]]:
        def own(fold: StoredFold) -> Any:
            return stored[fold.repeat][fold.fold][name]

        with study.records.parsing(names[0]):
            logits = study.out_of_fold(lambda fold: np.array(own(fold)["logits"], float))
            held = study.scored(logits, study.out_of_fold(lambda fold: called(own(fold))))
            nearest = study.nearest(logits, lambda fold: own(fold).get("intercepts", 0.0))
            return replace(held, batches=None, nearest=nearest), list(map(own, study.folds))

    return named


def _scores(study: Study, held: HeldOut) -> dict[str, Any]:
    scores = study.bootstrap.scores(held)
    return {key: scores[key] for key in ("mcc", "mcc_interval", "auc", "auc_interval")}


def _lead(study: Study, other: HeldOut) -> dict[str, Any]:
    """Return the study's scores minus `other`'s, without a threshold, on samples that both call."""
    both = study.held_out().scored & other.scored
    ours = replace(study.held_out(), predicted=None, batches=None, called=both)
    return study.bootstrap.difference(ours, replace(other, called=both))


def learning_curve(study: Study) -> dict[str, Any]:
    """Return the scores and the stability at each share, and whether they still rise."""
    if not study.options.learning_curve:
        return {"learning_curve": None}
    stored, points = _stored(study, "learning_curve"), []

    def point(
        share: float, sizes: Sequence[int], held: HeldOut, panels: Sequence[Sequence[str]]
    ) -> dict[str, Any]:
        found = {"share": share, "samples": float(np.mean(sizes)), **_scores(study, held)}
        return found | {"stability": study.stability_of(panels)}

    for share in SHARES:
        held, folds = stored(f"{share:g}")
        sizes, panels = [len(fold["train"]) for fold in folds], [fold["panel"] for fold in folds]
        points.append(point(share, sizes, held, panels))
    sizes = [len(study.data.labels) - len(fold.test) for fold in study.folds]
    panels = [fold.model().features for fold in study.folds]
    points.append(point(1.0, sizes, replace(study.held_out(), predicted=None), panels))
    gain = _lead(study, stored("0.5")[0])
    found = {"points": points, "auc_gain": gain["auc"], "auc_gain_interval": gain["auc_interval"]}
    return {"learning_curve": found | more_samples(points[-1], gain["auc_interval"])}


def more_samples(whole: Mapping[str, Any], gain: Sequence[float]) -> dict[str, Any]:
    """Return whether more samples would help, which is None if the study cannot tell.

    `whole` has the study's AUC, and `gain` is the interval of what the last doubling added to it.
    That gain predicts the next one only between chance and a perfect score. Otherwise `limit` says
    at which of the two the AUC stands.
    """
    if whole["auc"] > 1 - _FLAT:
        return {"more_samples_help": False, "limit": "ceiling"}
    if whole["auc_interval"][0] <= 0.5:
        return {"more_samples_help": None, "limit": "chance"}
    helps = False if gain[1] < _FLAT else True if gain[0] > 0 else None
    return {"more_samples_help": helps, "limit": None}


def tables(study: Study) -> dict[str, Any]:
    """Return each table's markers, its scores alone, and what the study loses without it."""
    table = study.table
    if len(table.tables) < 2:
        return {"tables": None}
    stored, found, samples = _stored(study, "tables"), {}, set(table.samples)
    for name in table.tables:
        own, without = set(table.features_of([name])), stored(f"without {name}")[0]
        found[name] = {
            "features": len(own),
            "lacking": [sample for sample in table.lacking[name] if sample in samples],
            "markers": [marker for marker in study.panel if marker in own],
            "alone": _scores(study, stored(f"only {name}")[0]),
            "without": _scores(study, without),
            "loss": _lead(study, without),
        }
    return {"tables": found}
