"""The panel's markers: their values, their relevance, and their substitutes."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from sgmlvq.evaluation.nested.schema import Marker
from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts import features, samples
from sgmlvq.report.charts.style import GREY
from sgmlvq.report.section import Chart, Results, Section

_MOST_BARS = 25
_TEMPLATE = """
<h2>The markers</h2>
{{ charts.markers }} {{ charts.panel }}
<h3 id="members">Substitutes</h3>
<p class="how">
  Features outside the panel that correlate closely with a member (Pearson's r). One of them might
  be measured in its place, after the model has been fitted again.
</p>
<table class="compact substitutes">
  <thead><tr>
    <th>Marker</th>{{ parts.cells(["Relevance", "Chosen in"], "th") }}<th>Substitutes</th>
  </tr></thead>
  {% for marker in summary.markers %}
  <tr>
    <th>{{ marker.feature }}</th>
    {{ parts.cells([marker.relevance, marker.selection_frequency]|map("percent")) }}
    <td><ul class="names">
      {% for name, r in marker.substitutes.items() %}
      <li><bdi>{{ name }}</bdi> <small>{{ r|two }}</small></li>
      {% else %}<li class="more">none</li>{% endfor %}
    </ul></td>
  </tr>
  {% endfor %}
</table>
"""


def _charts(results: Results) -> Iterator[Chart]:
    summary, data = results.summary, results.outcome.data
    yield Chart(
        "markers",
        "Values by class",
        "The most relevant markers, in the table's own units. Each dot is a measured sample, and a "
        "box spans the quartiles, with a line at the median. A marker whose classes overlap can "
        "still help, by correcting another.",
        (WIDE, 3),
        partial(samples.marker_grid, data.table, summary["panel"], data.labels, data.classes),
    )
    markers = summary["markers"][:_MOST_BARS]
    yield Chart(
        "panel",
        "Relevance and selection frequency",
        "The most trustworthy markers have two long bars. One that few folds selected may have a "
        "substitute, or may have been selected by chance.",
        (WIDE, 0.6 + 0.2 * len(markers)),
        partial(_bars, markers),
    )


def _bars(markers: list[Marker], figure: Figure) -> None:
    names, (left, right) = [m["feature"] for m in markers], figure.subplots(1, 2, sharey=True)
    relevances, chosen = zip(
        *((m["relevance"], m["selection_frequency"]) for m in markers), strict=True
    )
    features.share_bars(left, names, relevances, "Relevance in the final model")
    features.share_bars(right, names, chosen, "Folds that chose it", GREY)
    right.set(xlim=(0, 1.15), xticks=[0, 0.5, 1])


SECTION = Section[Results](
    "panel", "The markers", _TEMPLATE, lambda r: r.summary["signal"], _charts
)
