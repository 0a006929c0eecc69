"""The panel's markers: their values, their relevance, and their substitutes."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from sgmlvq.evaluation.nested.schema import Marker
from sgmlvq.names import annotated
from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts import features, samples
from sgmlvq.report.charts.style import GREY
from sgmlvq.report.section import Chart, Results, Section

_MOST_BARS = 25
_TEMPLATE = """
<h2>The markers</h2>
{{ charts.values()|join }}
<h3 id="members">Each marker on its own</h3>
<p class="how">
  These statistics come from the samples that selected the markers, so expect them to be weaker in
  a new cohort. Medians are in the table's own units. The q-value is corrected for testing all
  {{ summary.features|counted("feature") }} (Kruskal–Wallis test, Benjamini–Hochberg correction).
  {% if results.normalised %}
  Direction, AUC and q-value are computed after normalisation, but the medians are raw values. If
  one class has more reads or more concentrated samples, all its raw values are higher, so the
  medians can contradict the direction. In that case, rely on the direction.
  {% endif %}
</p>
{% set few = summary.classes|length <= 4 %}
<table class="compact statistics">
  <thead><tr>
    <th>Marker</th><th>Direction</th>
    {% for name in summary.classes if few %}<th class="n">Median, {{ name }}</th>{% endfor %}
    {{ parts.cells(["AUC alone", "q-value", "Relevance", "Chosen in"], "th") }}
  </tr></thead>
  {% for marker in summary.markers %}
  <tr>
    <th>{{ marker.feature|named }}</th><td>{{ marker.direction or "–" }}</td>
    {{ parts.cells(marker.median.values()|map("measured")) if few }}
    {{ parts.cells([marker.auc|two if marker.auc else "–", "%.2g"|format(marker.q_value)]) }}
    {{ parts.cells([marker.relevance, marker.selection_frequency]|map("percent")) }}
  </tr>
  {% endfor %}
</table>
{% set replaceable = summary.markers|selectattr("substitutes")|list %}
{% if replaceable %}
<h3>Substitutes</h3>
<p class="how">
  Features outside the panel that correlate closely with a member (Pearson's r). One of them might
  be measured in its place, after the model has been fitted again.
</p>
<table class="compact substitutes">
  {% for marker in replaceable %}
  <tr>
    <th>{{ marker.feature|named }}</th>
    <td><ul class="names">
      {% for name, r in marker.substitutes.items() %}
      <li><bdi>{{ name|named }}</bdi> <small>{{ r|two }}</small></li>
      {% endfor %}
    </ul></td>
  </tr>
  {% endfor %}
</table>
{% endif %}
"""


def _charts(results: Results) -> Iterator[Chart]:
    summary, data = results.summary, results.outcome.data
    yield Chart(
        "markers",
        "Values by class",
        "The most relevant markers, in the table's own units. A dot is a measured sample, and a "
        "box spans the quartiles, with a line at the median. A marker whose classes overlap can "
        "still help in combination with others."
        + " The values are not normalised, so they also reflect each sample's depth or dilution."
        * results.normalised,
        (WIDE, 3),
        partial(samples.marker_grid, data.table, summary["panel"], data.labels, data.classes),
    )
    markers = summary["markers"][:_MOST_BARS]
    if len(markers) == 1:
        return
    yield Chart(
        "panel",
        "Relevance and selection frequency",
        "The most trustworthy markers have two long bars. One that few folds selected may have a "
        "substitute, or may have been selected by chance.",
        (WIDE, 0.6 + 0.2 * len(markers)),
        partial(_bars, markers, data.table.annotations),
    )


def _bars(markers: list[Marker], annotations: dict[str, str], figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    names = [annotated(marker["feature"], annotations) for marker in markers]
    relevances = [marker["relevance"] for marker in markers]
    chosen = [marker["selection_frequency"] for marker in markers]
    features.share_bars(left, names, relevances, "Relevance in the final model")
    features.share_bars(right, names, chosen, "Folds that chose it", GREY)
    right.set(xlim=(0, 1.15), xticks=[0, 0.5, 1])


SECTION = Section[Results](
    "panel", "The markers", _TEMPLATE, lambda r: r.summary["signal"], _charts
)
