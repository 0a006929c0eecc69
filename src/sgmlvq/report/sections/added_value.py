"""What the selected markers add to the covariates and the required features."""

from sgmlvq.report.section import Results, Section

_TEMPLATE = """
{% set added = summary.added_value %}
{% set known = (added.covariates + added.required)|map("named")|join(", ") %}
<h2>Do the markers add to the known predictors?</h2>
<p>{{ verdict.added_value(summary) }}</p>
<table class="compact">
  <thead><tr><th>Model</th><th class="n">Held-out AUC (95% interval)</th></tr></thead>
  {% for name, key in [
    ("Known predictors: " ~ known, "covariates_auc"),
    ("The selected markers alone", "panel_auc"),
    ("Both together", "combined_auc"),
    ("Gain over " ~ ("chance" if added.covariates_auc < 0.5 else "known predictors"), "auc_gain"),
  ] %}
  <tr{% if loop.last %} class="total"{% endif %}>
    <th>{{ name }}</th>{{ parts.cells([verdict.with_interval(added, key, 3)]) }}
  </tr>
  {% endfor %}
</table>
<p class="how">
  All three models were scored on the same folds, and the gain has a paired interval.
  {{ "The covariates are not part of the delivered model." if added.covariates }}
  {{ "The required features are part of the delivered model." if added.required }}
</p>
"""

SECTION = Section[Results](
    "added-value", "Added value", _TEMPLATE, lambda results: results.summary["added_value"]
)
