"""The held-out predictions: confusion matrix, ROC curve, calibration, and close calls."""

from collections.abc import Iterator

import numpy as np

from sgmlvq.prediction.predicting import CLOSE
from sgmlvq.report.canvas import NARROW
from sgmlvq.report.charts import performance
from sgmlvq.report.charts.style import labels
from sgmlvq.report.section import Chart, Results, Section

_TEMPLATE = """
<h2>Where does it go wrong?</h2>
<p class="how">Every sample here was predicted by a model that had not seen it.</p>
<div class="pair">{{ charts.values()|join }}</div>
<table class="compact">
  <thead><tr>
    <th>Class</th>{{ parts.cells(["Samples", "Recall", "95% interval"], "th") }}
    <th class="n">Share that the probabilities assume</th>
  </tr></thead>
  {% for name, count in summary.classes.items() %}
  <tr><th>{{ name }}</th>{{ parts.cells([
    count,
    summary.recall[name]|percent,
    summary.recall_interval[name]|map("percent")|join(" to "),
    summary.class_balance[name]|percent,
  ]) }}</tr>
  {% endfor %}
</table>
"""


def _charts(results: Results) -> Iterator[Chart]:
    outcome, summary, size = results.outcome, results.summary, (NARROW, 3)
    held, classes = outcome.held_out(), outcome.data.classes
    probabilities = held.probabilities.reshape(-1, len(classes))
    truth = np.tile(held.labels, len(held.probabilities))
    # The probabilities assume the model's class balance, which class weights may have shifted.
    weights = (outcome.final.saved.model.balance / np.bincount(truth))[truth]
    if len(classes) == 2:
        positive = classes.index(summary["positive"] or classes[1])
        shown, stated, happened = [positive], probabilities[:, positive], truth == positive
        event = f"of {labels([classes[positive]], 18)[0]}"
    else:
        shown, stated = list(range(len(classes))), probabilities.max(axis=1)
        happened, event = probabilities.argmax(axis=1) == truth, "of the predicted class"
    yield Chart(
        "confusion",
        "Confusion matrix",
        "Samples by true and predicted class, averaged over the repeats. The diagonal holds the "
        "correct predictions.",
        size,
        lambda f: performance.confusion_matrix(
            f.subplots(), np.array(summary["confusion"]), classes
        ),
    )
    yield Chart(
        "roc",
        "ROC curve",
        "Each class against the rest. "
        * (len(classes) > 2)
        + "A curve is better the nearer it comes to the top left corner. A dot marks the model's "
        "threshold, and the dotted line is chance.",
        size,
        lambda f: performance.roc(f.subplots(), truth, probabilities, classes, shown),
    )
    yield Chart(
        "calibration",
        "Calibration",
        "Where the dots lie near the dotted line, the predicted probabilities match the observed "
        "frequencies. A small dot rests on few samples.",
        size,
        lambda f: performance.calibration(f.subplots(), stated, happened, weights, event),
    )
    yield Chart(
        "undecided",
        "Leaving close calls undecided",
        "The least certain predictions are set aside first. The dot marks those that prediction "
        f"flags: less than {CLOSE:.0%} lies between the two likeliest classes.",
        size,
        lambda f: performance.undecided(f.subplots(), truth, probabilities, CLOSE),
    )


SECTION = Section("errors", "Errors", _TEMPLATE, charts=_charts)
