"""The model's equation, if it has one, and the columns that prediction needs."""

from typing import Any

from sgmlvq.prediction.inputs import needed_columns, normalisation_of
from sgmlvq.report.section import Results, Section

_TEMPLATE = """
{% set equation = summary.equation %}
<h2>{{ "The model as an equation" if equation else "Applying the model" }}</h2>
{% if equation %}
{% set form = "%" ~ equation.number_format %}
<pre class="equation">{{ equation.lines|join("\\n") }}</pre>
<p class="how">
  [x] is the value in the column x, in the table's own units.
  {% for name in summary.panel if name|named != name %}
  <bdi>{{ name }}</bdi> is <bdi>{{ annotations[name] }}</bdi>{{ "." if loop.last else ";" }}
  {% endfor %}
  {% if levels %}[x = a] is 1 if x is a, and 0 for its other levels.{% endif %}
  {% if "max(" in equation.lines|join or "min(" in equation.lines|join %}
  max and min keep a value within the limits that were learned in training.
  {% endif %}
  The probability is 1 / (1 + exp(−log odds)), for the class balance
  {{ verdict.shares(summary.class_balance) }}. The coefficients come from the prototypes; they are
  not odds ratios of a logistic regression.
</p>
<details><summary>If a value is missing or below detection</summary>
<p class="how">
  Replace the term with the number in this table, and multiply it by the coefficient as usual.
  {% for name, known in levels.items() %}
  A level of <bdi>{{ name }}</bdi> other than {{ known|join(", ") }} counts as missing.
  {% endfor %}
  A sample in which every marker is missing gets no prediction.
</p>
<table class="compact gaps">
  <thead><tr><th>Term</th>{{ parts.cells(["If missing", "If below detection"], "th") }}</tr></thead>
  {% for term in equation.terms %}
  <tr><th>{{ term.term }}</th>{{ parts.cells([
    form|format(term.if_missing),
    "–" if term.if_below_detection is none else form|format(term.if_below_detection),
  ]) }}</tr>
  {% endfor %}
</table>
</details>
{% endif %}
<p>{{ needed|flags }} <code>sgmlvq predict</code> applies the model to a new table.</p>
{% if step and step.method != "references" %}
<details><summary>The listed features, from which each sample's size factor is taken</summary>
<p class="how listed">
  {% for name, reference in step.reference.items() %}
  <bdi>{{ name }}</bdi>{{ " (reference %.9g)"|format(reference) if step.method == "median" }}
  {{- "." if loop.last else "," }}
  {% endfor %}
</p>
</details>
{% endif %}
"""


def _values(results: Results) -> dict[str, Any]:
    model = results.outcome.final.saved.model
    return {
        "needed": needed_columns(model),
        "step": normalisation_of(model),
        "levels": model.preprocessing.levels,
    }


SECTION = Section[Results](
    "equation",
    "Using the model",
    _TEMPLATE,
    lambda results: results.summary["signal"],
    values=_values,
)
