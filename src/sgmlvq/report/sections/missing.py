"""Missing values, by marker and by class."""

from sgmlvq.report.section import Results, Section

_TEMPLATE = """
{% set missing = summary.missingness %}
<h2>Missing values</h2>
<p>
  {% if summary.missing %}
  Missing: {{ summary.missing|counted("value") }}, imputed inside each fold.
  {% else %}No value is missing.{% endif %}
  {% if missing.below_detection %}
  Below detection: {{ missing.below_detection|counted("value") }}.
  {% endif %}
  {% if missing.depends_on_class %}Missingness depends on the class.
  {% elif summary.missing %}Missingness was not found to depend on the class.{% endif %}
</p>
<p class="how">
  The table gives the share of missing values in each class. A marker that is often missing is hard
  to rely on, and missingness that differs by class can look like a signal.
</p>
<table class="compact">
  <thead><tr><th></th>{{ parts.cells(summary.classes, "th") }}</tr></thead>
  {% for marker in summary.markers if summary.signal and marker.missing.values()|sum %}
  <tr>
    <th>{{ marker.feature|named }}</th>{{ parts.cells(marker.missing.values()|map("percent")) }}
  </tr>
  {% else %}
  {% if summary.signal %}
  <tr><th>The panel</th>{{ parts.cells(["0%"] * summary.classes|length) }}</tr>
  {% endif %}
  {% endfor %}
  <tr class="total">
    <th>All features</th>{{ parts.cells(missing.share_by_class.values()|map("percent")) }}
  </tr>
</table>
{% if missing.left_out %}
<p>Left out, as missing in more than {{ options.max_missing|percent }} of every class:</p>
{{ parts.names(missing.left_out, 30) }}
{% endif %}
"""


def _applies(results: Results) -> int:
    return results.summary["missing"] or results.summary["missingness"]["below_detection"]


SECTION = Section("missing", "Missing values", _TEMPLATE, _applies)
