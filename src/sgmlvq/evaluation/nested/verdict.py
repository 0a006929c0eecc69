"""A summary in plain words, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

from sgmlvq.evaluation.baselines import ALL_FEATURES, title_of
from sgmlvq.evaluation.nested.schema import Summary
from sgmlvq.names import counted, listed

#: The verdict warns if MCC on an unseen batch is lower than the cross-validated MCC by this much.
_BATCH_LOSS = 0.1


def with_interval(scores: Mapping[str, Any], key: str) -> str:
    """Return a score and its 95% interval."""
    low, high = scores[f"{key}_interval"]
    return f"{scores[key]:.2f} ({low:.2f} to {high:.2f})"


def shares(by_class: Mapping[str, float]) -> str:
    """Return a percentage for each class."""
    return ", ".join(
        f"{name}: {share:.{1 if share < 0.095 else 0}%}" for name, share in by_class.items()
    )


def scores_in_words(scores: Mapping[str, Any], positive: str | None) -> list[str]:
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


def against_baselines(summary: Summary) -> str:
    """Say what the panel gives up, and which baseline wins."""
    ours, theirs = round(summary["mcc"], 2), dict(summary["baselines"])
    everything = theirs.pop(ALL_FEATURES)
    loss = round(everything, 2) - ours
    scores = " and ".join(f"{mcc:.2f} by {title_of(name)}" for name, mcc in theirs.items())
    ahead = [title_of(name) for name, mcc in theirs.items() if round(mcc, 2) > ours]
    return (
        f"All features reach MCC {everything:.2f}, so the panel gives up "
        f"{f'{loss:.2f}' if loss > 0 else 'nothing'}. Panels of equal size reach {scores}: "
        f"{' and '.join(ahead) or 'none'} {'beat' if ahead[1:] else 'beats'} ours."
    )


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
    elif batches and elsewhere is not None and elsewhere < summary["mcc"] - _BATCH_LOSS:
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
