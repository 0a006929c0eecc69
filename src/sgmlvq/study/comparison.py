"""Our panels beside the baselines': at each fold's own size, and at every size."""

from dataclasses import replace
from statistics import fmean
from typing import Any

from sgmlvq.study.baselines import ALL_FEATURES
from sgmlvq.study.study import Study, by_relevance


def shows_signal(scores: dict[str, Any]) -> bool:
    """Return whether the MCC's interval lies above zero, within batches too if there are any."""
    keys = scores.keys() & {"mcc_interval", "mcc_within_batches_interval"}
    return all(scores[key][0] > 0 for key in keys)


def compare_baselines(study: Study) -> dict[str, Any]:
    """Return each baseline's scores, and ours minus its own with paired intervals.

    Any difference in MCC or AUC could name a winner, so all are corrected for their number.
    """
    # The baselines have no threshold, so ours must not count against us.
    ours, comparisons = replace(study.held_out(), predicted=None), {}
    for name in study.baselines:
        theirs = study.baseline(name)
        scores = study.bootstrap.scores(theirs)
        lead = study.bootstrap.difference(ours, theirs, 2 * len(study.baselines))
        comparisons[name] = {key: scores[key] for key in lead} | {"signal": shows_signal(scores)}
        for key in "mcc", "auc":
            comparisons[name][f"{key}_difference"] = lead[key]
            comparisons[name][f"{key}_difference_interval"] = lead[f"{key}_interval"]
    return {"comparisons": comparisons}


def compact_panel(study: Study) -> dict[str, Any]:
    """Return the smallest panel that the final fit's inner folds found nearly as good."""
    size = study.final.path["compact_size"]
    return {"compact_size": size, "compact_panel": by_relevance(study.final.models[size])}


def curve(study: Study) -> list[dict[str, Any]]:
    """Return, for each size, the final fit's panel and how the folds' panels of that size did."""
    points, folds = [], study.folds
    for size in filter(None, study.final.models):  # An empty panel is no point of the curve.
        model = study.final.models[size]
        ours = replace(study.held_out(size), batches=None)
        scores = study.bootstrap.scores(ours)
        scored = [fold.scored_size(size) for fold in folds]
        point: dict[str, Any] = {"size": size}
        point |= {key: scores[key] for key in scores if key.startswith(("mcc", "auc"))}
        point["scored_sizes"] = [min(scored), max(scored)]
        point["cost"] = study.final.costs[size]
        point["mean_cost"] = fmean(fold.fit.costs[fold.scored_size(size)] for fold in folds)
        for name in (name for name in study.baselines if name != ALL_FEATURES):
            theirs = replace(study.baseline(name, size), called=ours.called)
            point[name] = theirs.mean_mcc()
            point[f"{name}_mean_cost"] = fmean(fold.baseline(name, size).cost for fold in folds)
            point[f"{name}_auc"] = theirs.mean_auc()
        points.append(point | {"panel": list(model.features)})
    return points
