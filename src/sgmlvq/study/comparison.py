"""Our panels beside the baselines': at each fold's own size, and at every size."""

from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from sgmlvq.core.metrics import confusion, mcc
from sgmlvq.stats.intervals import HeldOut, auc
from sgmlvq.study.baselines import ALL_FEATURES
from sgmlvq.study.outcome import Outcome


def mean_mcc(held: HeldOut) -> float:
    """Return the MCC, pooled within each repeat and then averaged."""
    return float(mcc(confusion(held.labels, held.calls, len(held.classes))).mean())


def mean_auc(held: HeldOut) -> float:
    """Return the AUC, pooled within each repeat and then averaged."""
    return fmean(auc(held.labels, ranking) for ranking in held.ranking)


def shows_signal(scores: dict[str, Any]) -> bool:
    """Return whether the MCC's interval lies above zero, within batches too if there are any."""
    keys = scores.keys() & {"mcc_interval", "mcc_within_batches_interval"}
    return all(scores[key][0] > 0 for key in keys)


def compare_baselines(outcome: Outcome) -> dict[str, Any]:
    """Return each baseline's scores, and ours minus its own with paired intervals."""
    # The baselines predict the likeliest class, so a threshold must not count against us.
    ours, comparisons = replace(outcome.held_out(), predicted=None), {}
    for name in outcome.baselines:
        theirs = outcome.baseline(name)
        scores, lead = outcome.bootstrap.scores(theirs), outcome.bootstrap.difference(ours, theirs)
        comparisons[name] = {key: scores[key] for key in lead} | {"signal": shows_signal(scores)}
        for key in "mcc", "auc":
            comparisons[name][f"{key}_difference"] = lead[key]
            comparisons[name][f"{key}_difference_interval"] = lead[f"{key}_interval"]
    return {"comparisons": comparisons}


def compact_panel(outcome: Outcome) -> dict[str, Any]:
    """Return the smallest panel that the final fit's inner folds found nearly as good."""
    size = outcome.final.path["compact_size"]
    model = outcome.final.models[size]
    order = np.argsort(-model.relevances(), kind="stable")
    return {"compact_size": size, "compact_panel": [model.features[j] for j in order]}


def curve(outcome: Outcome) -> list[dict[str, Any]]:
    """Return, for each size, the final fit's panel and how the folds' panels of that size did."""
    points, folds, format_2 = [], outcome.folds, outcome.format_version > 1
    bootstrap = outcome.bootstrap if format_2 else outcome.new_bootstrap(None)
    for size, model in outcome.final.models.items():
        scores = bootstrap.scores(replace(outcome.held_out(size), batches=None), format_2)
        point: dict[str, Any] = {"size": size}
        point |= {key: scores[key] for key in scores if key.startswith(("mcc", "auc"))}
        if format_2:
            scored = [fold.scored_size(size) for fold in folds]
            point["scored_sizes"] = [min(scored), max(scored)]
        point["cost"] = outcome.final.costs[size]
        point["mean_cost"] = fmean(fold.fit.costs[fold.scored_size(size)] for fold in folds)
        for name in (name for name in outcome.baselines if name != ALL_FEATURES):
            panels = (fold.baseline(name, size) for fold in folds)
            theirs = outcome.baseline(name, size)
            point[name] = mean_mcc(theirs)
            point[f"{name}_mean_cost"] = fmean(panel.cost for panel in panels)
            if format_2:
                point[f"{name}_auc"] = mean_auc(theirs)
        points.append(point | {"panel": list(model.features)})
    return points
