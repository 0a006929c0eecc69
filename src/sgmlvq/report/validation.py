"""The validation report: how a saved model did on a new cohort."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.evaluation.clinical_words import threshold_in_words
from sgmlvq.evaluation.nested.verdict import shares
from sgmlvq.evaluation.new_cohort import Validation
from sgmlvq.prediction.cohort import SHIFTED, is_often_missing
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.report.page import draw_sections, write_sections
from sgmlvq.report.scores import SCORES, cells
from sgmlvq.report.section import Chart, Section
from sgmlvq.report.sections.errors import calibration_chart, roc_chart
from sgmlvq.report.sections.operating_point import clinical_charts


@dataclass(frozen=True)
class Cohort:
    """What the sections of a validation report are made from.

    Attributes
    ----------
    study : the summary of the study that made the model, if it is at hand.
    reweighted : whether the user stated a prevalence, to which the samples are then weighted.
    """

    saved: SavedModel
    validation: Validation
    study: Mapping[str, Any] | None
    reweighted: bool


_SCORES = """
<p class="kicker">
  <strong><bdi>{{ title }}</bdi></strong> · {{ summary.samples|counted("sample") }} ·
  {{ summary.get("scored", 0) }} scored · {{ results.validation.flagged }}
</p>
<h1>Validation of a panel of {{ summary.markers|length|counted("marker") }}</h1>
{{ parts.warnings(summary.warnings) }}
<h2>How well does the model do in this cohort?</h2>
<table class="compact scores">
  <thead><tr>
    <th>Score</th>{{ parts.cells(["This cohort", "95% interval"], "th") }}
    {{ parts.cells(["Cross-validated", "95% interval"], "th") if results.study }}
  </tr></thead>
  {{ parts.rows(rows) }}
</table>
<p class="how">
  The model was applied as it was saved, and learned nothing from these samples.
  {% if results.study %}
  The cross-validated scores are from its own study of
  {{ results.study.samples|counted("sample") }}.
  {% else %}
  The cross-validated scores are not shown, because the run's <code>summary.json</code> is not
  beside this <code>model.json</code>.
  {% endif %}
  {% if summary.positive %}The positive class is <bdi>{{ summary.positive }}</bdi>.{% endif %}
  {{ threshold }} Probabilities assume the class balance {{ balance }}.
  {% if results.reweighted %}
  For the Brier score and calibration, this cohort's samples are weighted to that balance.
  {% endif %}
  A calibration slope below 1 means that the probabilities are too extreme. A negative intercept
  means that they are too high.
</p>
"""

_ERRORS = """
<h2>Where does it go wrong?</h2>
<table class="compact typical confusion">
  <thead><tr>
    <th>True class</th>
    {% for name in summary.class_balance %}
    <th class="n">Called <bdi>{{ name }}</bdi></th>
    {% endfor %}
  </tr></thead>
  {% for name in summary.class_balance %}
  <tr><th>{{ name }}</th>{{ parts.cells(summary.confusion[loop.index0]) }}</tr>
  {% endfor %}
</table>
<div class="pair">{{ charts.values()|join }}</div>
"""

_MARKERS = """
<h2>Have the markers shifted since training?</h2>
<p class="how">
  The shift is the mean difference between the values and their class's training mean. The spread is
  their standard deviation. Both are in training standard deviations, after preprocessing. A shift
  of {{ least_shift }} or more is flagged if it is statistically significant.
</p>
<table class="compact">
  <thead><tr>
    <th>Marker</th>{{ parts.cells(["Shift", "Spread", "Missing", "Missing in training"], "th") }}
    <th class="n">Finding</th>
  </tr></thead>
  {% for marker in summary.markers %}
  {% set lost = is_often_missing(marker, summary.samples) %}
  <tr{{ ' class="total"'|safe if marker.shifted or marker.collapsed or lost }}>
    <th>{{ marker.feature|named }}</th>
    {{ parts.cells([
      "–" if marker.shift is none else "{:+z.2f}".format(marker.shift),
      "–" if marker.spread is none else marker.spread|two,
      marker.missing|percent,
      marker.missing_in_training|percent,
      (["shifted"] * marker.shifted + ["collapsed"] * marker.collapsed + ["often missing"] * lost)
      |join(", "),
    ]) }}
  </tr>
  {% endfor %}
</table>
"""

_READING = """
<h2>How the table was read</h2>
<ul>{% for note in summary.notes %}<li>{{ note|flags }}</li>{% endfor %}</ul>
"""


def _comparable(cohort: Cohort) -> Mapping[str, Any]:
    """Return those of the study's scores that mean the same as the new cohort's."""
    study, summary, unlike = cohort.study or {}, cohort.validation.summary, []
    if cohort.reweighted:
        unlike += ["brier", "calibration_slope", "calibration_intercept"]
    if study["positive"] != summary["positive"]:
        unlike += ["sensitivity", "specificity", "ppv", "npv", "prevalence"]
        unlike += ["calibration_slope", "calibration_intercept"]
    return {key: value for key, value in study.items() if key not in unlike}


def _scores(cohort: Cohort) -> dict[str, Any]:
    summary, rows = cohort.validation.summary, []
    columns = [summary, _comparable(cohort)] if cohort.study else [summary]
    for key, name in SCORES.items():
        if key in summary:
            rows.append((name, [cell for scores in columns for cell in cells(scores, key)]))
    if "prevalence" in summary:
        stated = [f"{100 * s['prevalence']:.3g}%" if "prevalence" in s else "–" for s in columns]
        rows.append(("Prevalence, for the predictive values", [c for s in stated for c in (s, "")]))
    point = summary["operating_point"]
    return {
        "rows": rows,
        "balance": shares(summary["class_balance"]),
        "threshold": threshold_in_words(point, cohort.saved.positive) if point else "",
    }


def _charts(cohort: Cohort) -> Iterator[Chart]:
    held, summary = cohort.validation.held, cohort.validation.summary
    if held is None or "auc" not in summary:  # The curves need samples of two classes.
        return
    balance = np.array(list(summary["class_balance"].values()))
    yield roc_chart(held, summary)
    yield calibration_chart(held, summary["positive"], balance if cohort.reweighted else None)
    if "prevalence" in summary:
        yield from clinical_charts(held, summary, None)


SECTIONS: tuple[Section[Cohort], ...] = (
    Section("scores", "Scores", _SCORES, values=_scores),
    Section("errors", "Errors", _ERRORS, lambda cohort: cohort.validation.held, _charts),
    Section(
        "markers",
        "Markers",
        _MARKERS,
        values=lambda cohort: {"least_shift": SHIFTED, "is_often_missing": is_often_missing},
    ),
    Section("reading", "The table", _READING, lambda cohort: cohort.validation.summary["notes"]),
)


def validation_page(cohort: Cohort, title: str) -> str:
    """Return the report as one HTML page that holds its figures."""
    shared = {"title": title, "summary": cohort.validation.summary, "in_run": False}
    shared["annotations"] = cohort.saved.annotations
    with tempfile.TemporaryDirectory() as scratch:
        figures, page = Path(scratch), Path(scratch) / "report.html"
        draw_sections(SECTIONS, cohort, figures)
        write_sections(SECTIONS, cohort, figures, page, shared)
        return page.read_text("utf-8")
