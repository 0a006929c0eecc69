"""A summary in plain words, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

from sgmlvq.names import counted, listed

Summary = Mapping[str, Any]
TITLES = {
    "all_features": "GMLVQ on all features",
    "l1_logistic": "L1-logistic",
    "random_forest": "random forest",
}
#: Held-out MCC that is lost on an unseen batch, from which on the verdict warns.
_BATCH_LOSS = 0.1


def with_interval(scores: Summary, key: str) -> str:
    """Return a score and its 95% interval."""
    low, high = scores[f"{key}_interval"]
    return f"{scores[key]:.2f} ({low:.2f} to {high:.2f})"


def shares(by_class: Mapping[str, float]) -> str:
    """Return a percentage for each class."""
    return ", ".join(
        f"{name}: {share:.{1 if share < 0.095 else 0}%}" for name, share in by_class.items()
    )


def scores_in_words(scores: Summary, positive: str | None) -> list[str]:
    """Return the scores that the samples allow, each with its interval."""
    lines = []
    if "mcc" in scores:
        named = {"mcc": "MCC", "balanced_accuracy": "balanced accuracy", "auc": "AUC"}
        lines.append(", ".join(f"{named[key]} {with_interval(scores, key)}" for key in named) + ".")
    if rates := [key for key in ("sensitivity", "specificity") if key in scores]:
        both = ", ".join(f"{key} {with_interval(scores, key)}" for key in rates)
        lines.append(f"For {positive}: {both}.")
    if "mcc_within_batches" in scores:
        lines.append(f"Within batches: MCC {with_interval(scores, 'mcc_within_batches')}.")
    return lines


def no_signal(summary: Summary) -> str:
    """Say why the study shows no signal."""
    key, where = "mcc", "on unseen samples"
    if summary["mcc_interval"][0] > 0:
        key, where = "mcc_within_batches", "within batches"
    return (
        f"No signal: {where}, the MCC of {with_interval(summary, key)} cannot be told from chance. "
        f"The selected features are not a finding. {held_back(summary)}"
    ).strip()


def held_back(summary: Summary) -> str:
    """Say so if the panel shows no signal, while all features together clearly do better."""
    (low, high), everything = summary["mcc_interval"], summary["baselines"]["all_features"]
    if low > 0 or everything <= max(high, high - low):
        return ""
    return (
        f"All features together reach MCC {everything:.2f}, so the panel's size or its constraints "
        "may be what holds it back."
    )


def _ahead(ours: float, theirs: Summary) -> list[str]:
    return [
        key for key in ("l1_logistic", "random_forest") if round(theirs[key], 2) > round(ours, 2)
    ]


def against_baselines(summary: Summary) -> str:
    """Say what the panel gives up, and which baseline wins."""
    ours, theirs = summary["mcc"], summary["baselines"]
    loss, ahead = round(theirs["all_features"], 2) - round(ours, 2), _ahead(ours, theirs)
    cost = f"the panel gives up {loss:.2f}" if loss > 0 else "the panel gives up nothing"
    winner = "neither beats ours"
    if ahead:
        winner = "both beat ours" if ahead[1:] else f"{TITLES[ahead[0]]} beats ours"
    text = (
        f"All features reach MCC {theirs['all_features']:.2f}, so {cost}. Panels of equal size "
        f"reach {theirs['l1_logistic']:.2f} by L1-logistic and {theirs['random_forest']:.2f} by "
        f"random forest: {winner}."
    )
    final = next(point for point in summary["curve"] if point["size"] == summary["size"])
    if others := [key for key in _ahead(final["mcc"], final) if key not in ahead]:
        scores = " and ".join(f"{TITLES[key]} reaches {final[key]:.2f}" for key in others)
        text += f" With every fold at size {final['size']}, {scores}, above our {final['mcc']:.2f}."
    return text


def stability(summary: Summary) -> str:
    """Say how far other samples would lead to the same panel."""
    index, sizes = summary["stability"]["nogueira"], summary["stability"]["fold_sizes"]
    word = "stable" if index >= 0.75 else "fairly stable" if index >= 0.4 else "unstable"
    chosen = [m["selection_frequency"] for m in summary["markers"] if not m["required"]]
    if not chosen:
        return "Every marker of the panel was required."
    steady = sum(frequency >= 0.5 for frequency in chosen)
    aside = "" if len(chosen) == len(summary["markers"]) else ", required ones aside"
    spread = (
        f" The folds' sizes ran from {min(sizes)} to {max(sizes)}." if len(set(sizes)) > 1 else ""
    )
    return (
        f"The choice is {word} (Nogueira's index {index:.2f}). Markers that at least half of the "
        f"folds chose too{aside}: {steady} of {len(chosen)}.{spread}"
    )


def warnings(summary: Summary) -> list[str]:
    """Return what could make the panel fail elsewhere."""
    found, missing, batches = [], summary["missingness"], summary["batches"]
    if missing["depends_on_class"]:
        features = missing["dependent_features"]
        which = f", most of all in {listed(features, 3)}" if features else ""
        found.append(
            f"Missingness depends on the class ({shares(missing['share_by_class'])}{which}). "
            "If missing means too low to measure, use --impute minimum; if it comes from how the "
            "samples were handled, it can pass for signal."
        )
    sizes = summary["stability"]["fold_sizes"]
    if summary["signal"] and not min(sizes) / 2 <= summary["size"] <= 2 * max(sizes):
        found.append(
            f"The final panel's size, {summary['size']}, is unlike those of the scored folds. "
            "Fix the size with --max-features, so that the scores are for panels of that size."
        )
    if batches and batches["tracking"]:
        found.append(f"Panel markers that track the batch: {listed(batches['tracking'])}.")
    if batches and (elsewhere := batches["leave_one_out_mcc"]) is None:
        found.append(
            "No left-out batch can be scored: each has only one class, or training lacks a class "
            "without that batch and the groups that reach into it."
        )
    elif batches and elsewhere < summary["mcc"] - _BATCH_LOSS:
        found.append(
            f"On a batch that training never saw, MCC falls from {summary['mcc']:.2f} to "
            f"{elsewhere:.2f}. Expect the lower figure in another laboratory."
        )
    return found


def verdict(summary: Summary) -> list[str]:
    """Return the lines that end a run."""
    if summary["signal"]:
        lines = [f"Panel of {summary['size']}: {listed(summary['panel'], 20)}."]
        first, *more = scores_in_words(summary, summary["positive"])
        lines += [f"On unseen samples, with 95% intervals: {first}", *more]
        lines += [against_baselines(summary), stability(summary)]
        lines.append(f"Probabilities assume the class balance {shares(summary['class_balance'])}.")
    else:
        lines = [no_signal(summary)]
    if summary["batches"] and summary["batches"]["leave_one_out_mcc"] is not None:
        lines.append(f"Leave-one-batch-out MCC: {summary['batches']['leave_one_out_mcc']:.2f}.")
    if summary["missing"]:
        left_out = len(summary["missingness"]["left_out"])
        sparse = f" Left out as mostly missing: {counted(left_out, 'feature')}." if left_out else ""
        lines.append(f"Missing values: {summary['missing']:,}, imputed inside each fold.{sparse}")
    return lines + [f"Warning: {warning}" for warning in summary["warnings"]]
