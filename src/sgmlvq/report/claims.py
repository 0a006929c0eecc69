"""A sentence on each further analysis, for the terminal and the page. Without its flag, none."""

from collections.abc import Mapping
from typing import Any

from sgmlvq.names import as_class, counted
from sgmlvq.report.words import with_interval, written

PAIRED = (
    "The model says which of a subject's samples is which, and assumes that they differ in class. "
    "It cannot diagnose one sample alone."
)


def paired(summary: Mapping[str, Any]) -> str:
    """Say what a model of differences within subjects can and cannot do."""
    if (found := summary.get("paired")) is None:
        return ""
    if "ordered" not in found:
        return PAIRED
    share, interval = written(found, "ordered")
    return f"{share} ({interval}) of the pairs are ordered rightly. {PAIRED}"


def permutation(summary: Mapping[str, Any]) -> str:
    """Say how often shuffled labels scored as well."""
    if not (found := summary["permutation"]):
        return ""
    least = " That is the least that so many can give." * (found["as_high"] == 0)
    return (
        f"Permutation test: {found['as_high']:,} of {counted(found['permutations'], 'shuffle')} "
        f"reached the first repeat's AUC of {found['auc']:.2f}, so p = {found['p_value']:.2g}."
        f"{least}"
    )


def learning_curve(summary: Mapping[str, Any]) -> str:
    """Say whether more samples would still help."""
    if not (found := summary["learning_curve"]):
        return ""
    half, whole = found["points"][1], found["points"][-1]
    auc, unknown = (
        with_interval(whole, "auc"),
        "This study cannot tell whether more samples would help",
    )
    if found["limit"] == "ceiling":
        answer = f"AUC is already {auc}, so no room is left to show a gain from more samples"
    elif found["limit"] == "chance":
        answer = f"{unknown}, because its AUC of {auc} is not shown to be above chance"
    else:
        answer = {
            True: "More samples would probably still help",
            None: unknown,
            False: "More samples would probably not raise the AUC much",
        }[found["more_samples_help"]]
    stability = ""
    if None not in (half["stability"], whole["stability"]):
        stability = (
            f", and stability went from {half['stability']:z.2f} to {whole['stability']:z.2f}"
        )
    return (
        f"{answer}. From half of the training samples to all, AUC changed by "
        f"{with_interval(found, 'auc_gain', 3)}{stability}."
    )


def tables(summary: Mapping[str, Any]) -> list[str]:
    """Say what each of several tables is worth, with the intervals that decide it."""
    lines, digits = [], {"mcc": 2, "auc": 3}
    for name, found in (summary["tables"] or {}).items():
        loss = found["loss"]
        shown = [key for key in digits if loss[f"{key}_interval"][0] > 0]
        losses = " and ".join(
            f"{with_interval(loss, key, digits[key])} in {key.upper()}" for key in shown or digits
        )
        adds = "adds to" if shown else "is not shown to add to"
        lacking = f" It lacks {counted(len(found['lacking']), 'sample')}." * bool(found["lacking"])
        lines.append(
            f"Table {name}: {counted(len(found['markers']), 'marker')}, and MCC "
            f"{found['alone']['mcc']:z.2f} alone. Without it, the loss is {losses}, "
            f"so it {adds} the others.{lacking}"
        )
    return lines


def subgroups(summary: Mapping[str, Any]) -> list[str]:
    """Give the main scores for each level of each column."""

    def level(name: str, found: Mapping[str, Any]) -> str:
        start = f"{name} (n = {found['samples']:,})"
        if found["too_small"]:
            return f"{start} is too small to score"
        scores = {"AUC": "auc", "sensitivity": "sensitivity", "specificity": "specificity"}
        parts = [
            f"{word} {with_interval(found, key)}" for word, key in scores.items() if key in found
        ]
        if summary["positive"] is None and len(found["classes"]) == 2:
            parts += [
                f"recall of {as_class(k)} {share:.2f}" for k, share in found["recall"].items()
            ]
        return f"{start} {', '.join(parts) or 'has only one class'}"

    return [
        f"By {column}: {'; '.join(level(name, found) for name, found in levels.items())}."
        for column, levels in (summary.get("subgroups") or {}).items()
    ]
