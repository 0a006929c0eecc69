"""The held-out predictions: confusion matrix, ROC curve, calibration, and close calls."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.special import softmax

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.prediction.predicting import CLOSE
from sgmlvq.report.canvas import NARROW
from sgmlvq.report.charts import performance
from sgmlvq.report.section import Chart, Results, Section
from sgmlvq.report.words import calibration_in_words, cutoff_in_words, with_interval
from sgmlvq.stats.clinical import balancing_weights, event_class
from sgmlvq.stats.intervals import HeldOut

_SIZE = (NARROW, 3.0)


def _pooled(held: HeldOut) -> tuple[Array, Array, FloatArray]:
    """Return the true classes, the calls and the probabilities, with the repeats end to end."""
    return held.pooled(held.labels), held.pooled(held.calls), held.pooled(held.probabilities)


def roc_chart(held: HeldOut, scores: Mapping[str, Any]) -> Chart:
    """Return the ROC curve of held-out predictions, with the AUC from `scores`."""
    classes, (truth, calls, _) = tuple(held.classes), _pooled(held)
    event = event_class(classes, scores["positive"]) if len(classes) == 2 else None
    shown = np.unique(truth).tolist() if event is None else [event]
    ranking = held.pooled(held.ranking)
    across = scores.get("across_batches")  # The curve pools the batches.
    title = f"{'Mean ' * (event is None)}AUC {with_interval(across or scores, 'auc')}"
    title += " across batches" * bool(across)
    return Chart(
        "roc",
        "ROC curve",
        "Each class against the rest. "
        * (event is None)
        + "A curve is better the nearer it comes to the top left corner. A dot marks the model's "
        "calls, and the dotted line is chance.",
        _SIZE,
        lambda f: performance.roc(f.subplots(), truth, calls, ranking, classes, shown, title),
    )


def calibration_chart(held: HeldOut, positive: str | None, balance: FloatArray | None) -> Chart:
    """Return the calibration plot. The samples are weighted to `balance`, if one is given."""
    truth, _, probabilities = _pooled(held)
    if (number := event_class(tuple(held.classes), positive)) is None:
        stated, happened = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
        event = "the likeliest class"
    else:
        stated, happened, event = probabilities[:, number], truth == number, held.classes[number]
    weights = balancing_weights(truth, balance)
    return Chart(
        "calibration",
        "Calibration",
        "Where the dots lie near the dotted line, the predicted probabilities match the observed "
        "frequencies. A small dot rests on few samples.",
        _SIZE,
        lambda f: performance.calibration(f.subplots(), stated, happened, weights, event),
    )


def _charts(results: Results) -> Iterator[Chart]:
    study, summary = results.study, results.summary
    held, counts = study.held_out(), np.array(summary["confusion"])
    yield Chart(
        "confusion",
        "Confusion matrix",
        "Samples by true and predicted class, averaged over the repeats. The diagonal holds the "
        "correct predictions.",
        performance.confusion_size(held.classes, _SIZE),
        lambda f: performance.confusion_matrix(f.subplots(), counts, held.classes),
    )
    yield roc_chart(held, summary)
    yield calibration_chart(held, summary["positive"], None)

    def undecided(figure: Figure) -> None:
        decision = held.pooled(study.decision)
        performance.undecided(figure.subplots(), _pooled(held)[0], softmax(decision, axis=1), CLOSE)

    yield Chart(
        "undecided",
        "Leaving close calls undecided",
        "The least certain predictions are set aside first. The dot marks the share that "
        "sgmlvq predict would flag as too close to call.",
        _SIZE,
        undecided,
    )


def _values(results: Results) -> dict[str, str]:
    saved = results.study.final.saved
    cutoff = "" if saved.threshold else cutoff_in_words(saved.cutoff, saved.positive)
    return {"calibration": calibration_in_words(results.summary), "cutoff": cutoff}


SECTION = Section("errors", "Errors", "study/errors.html", charts=_charts, values=_values)
