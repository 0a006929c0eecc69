"""What a study and a prediction say in the terminal."""

from typing import TYPE_CHECKING

from sgmlvq.names import annotated, as_class, counted
from sgmlvq.report import claims
from sgmlvq.report import verdict as said
from sgmlvq.report.words import (
    clinical_lines,
    cutoff_in_words,
    decision_in_words,
    scores_in_words,
    share_called,
    shares,
    threshold_in_words,
    with_interval,
)
from sgmlvq.study.summary import Summary

if TYPE_CHECKING:
    from sgmlvq.prediction.saved import SavedModel
    from sgmlvq.prediction.validation import Validation


def verdict(summary: Summary) -> list[str]:
    """Return the lines that end a run, in the order of the report's first screen."""
    lines = [f"Warning: {warning}" for warning in summary["warnings"]]
    lines += [f"Design: {decision_in_words(decision)}" for decision in summary["design"]]
    lines.append(said.outcome_name(summary))
    if summary["signal"]:
        lines += [*_markers(summary), *_scores(summary), claims.paired(summary)]
    else:
        lines.append(said.no_signal(summary).verdict)
        lines.append("" if said.is_void(summary) else share_called(summary))
    if not said.is_void(summary):
        lines += [said.added_value(summary), *claims.tables(summary), *claims.subgroups(summary)]
        lines += [claims.permutation(summary), claims.learning_curve(summary)]
    if summary["signal"]:
        lines += [said.against_baselines(summary), said.stability(summary)]
        lines.append(f"Method: {said.method(summary)} {said.scored_sizes(summary)}")
    return list(filter(None, lines))


def _markers(summary: Summary) -> list[str]:
    panel, confirmed = summary["panel"], summary["confirmed"]
    parts = {
        "Confirmed": confirmed,
        "Not confirmed": [name for name in panel if name not in confirmed],
    }
    named = (
        f"{word}: {said.markers_listed(summary, names, 20)}."
        for word, names in parts.items()
        if names
    )
    lines = [f"Panel of {summary['size']}. {' '.join(named)}", said.confirmation(summary)]
    lines.append(said.compact_panel(summary))
    if (equation := summary["equation"]) and equation["cut_off"]:
        lines.append(equation["lines"][-1])
    if (needed := len(summary["inputs"])) > len(panel):
        lines.append(
            f"Prediction needs {needed:,} columns: the panel, and those that normalise it."
        )
    return lines


def _scores(summary: Summary) -> list[str]:
    first, *more = scores_in_words(summary, summary["positive"])
    if summary["batches"] and (left_out := summary["batches"]["leave_one_out_mcc"]) is not None:
        more[-1] += f" Leave-one-batch-out MCC: {left_out:z.2f}."
    if "prevalence" in summary:
        more[0] += f" {clinical_lines(summary)[0]}"
    lines = [
        f"On unseen samples, with 95% intervals: {first} {share_called(summary)}".strip(),
        *more,
    ]
    if point := summary["operating_point"]:
        lines.append(
            f"{threshold_in_words(point, summary['positive'])} Without a threshold, MCC is "
            f"{with_interval(point, 'mcc_without_threshold')}: compare that with other methods."
        )
    elif len(set(summary["cutoff"].values())) > 1:
        lines.append(cutoff_in_words(summary["cutoff"], summary["positive"]))
    return lines


def cohort_lines(result: "Validation", saved: "SavedModel") -> list[str]:
    """Return the lines that end `sgmlvq predict`."""
    summary = result.summary
    lines = [f"Note: {note}" for note in summary["notes"]]
    lines.append(
        f"Predicted {counted(summary['samples'], 'sample')}, {result.flagged}."
        f" Probabilities assume the class balance {shares(summary['class_balance'])}."
    )
    steps = {step.name for step in saved.model.preprocessing.steps}
    if "centre_subjects" in steps and "scored" not in summary:
        lines.append(claims.PAIRED)
    if summary["operating_point"]:
        lines.append(threshold_in_words(summary["operating_point"], saved.positive))
    else:
        lines.append(cutoff_in_words(summary["cutoff"], saved.positive))
    if "scored" in summary:
        lines.append(f"Scored on {counted(summary['scored'], 'sample')}, with 95% intervals:")
        scores = scores_in_words(summary, summary["positive"]) + clinical_lines(summary)
        lines += [f"  {line}" for line in scores]
        recalls = (
            "{}: {:.2f} ({:.2f} to {:.2f})".format(as_class(name), summary["recall"][name], *ends)
            for name, ends in summary["recall_interval"].items()
        )
        # Of two classes, the recalls are the sensitivity and the specificity.
        if summary["positive"] is None or len(saved.model.classes) > 2:
            lines.append(f"  Recall of {', '.join(recalls)}.")
        lines += [
            f"  {line}" for line in (claims.paired(summary), *claims.subgroups(summary)) if line
        ]
        centred = steps & {"centre_subjects", "correct_batches"}
        lines.append(f"Marker shifts from training{', after centring' * bool(centred)}:")
        for marker in summary["markers"]:
            shift = "unknown" if marker["shift"] is None else f"{marker['shift']:+z.2f} SD"
            name = annotated(marker["feature"], saved.annotations)
            lines.append(
                f"  {name!r}: shift {shift}, missing {marker['missing']:.0%} "
                f"(training {marker['missing_in_training']:.0%})"
            )
    return lines + [f"Warning: {warning}" for warning in summary["warnings"]]
