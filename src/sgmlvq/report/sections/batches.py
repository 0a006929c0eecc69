"""The classes in each batch, scores on unseen batches, and the markers that track the batch."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts.samples import marker_grid
from sgmlvq.report.section import Chart, Results, Section

_MOST_BATCHES = 20
_TEMPLATE = """
{% macro scored(counts, mcc) %}
{{ parts.cells(counts.values()) }}
{{ parts.cells(["cannot be scored" if mcc is none else mcc|two]) }}
{% endmacro %}
{% set batches = summary.batches %}
<h2>Batches</h2>
<p class="how">
  Where a class lies mostly in one batch, a batch effect can look like a marker. The last column
  scores each batch with a model that never saw it, which is the better guide to another laboratory.
</p>
<table class="compact">
  <thead><tr>
    <th>Batch</th>{{ parts.cells(summary.classes, "th") }}<th class="n">MCC when left out</th>
  </tr></thead>
  {% for batch, counts in batches.classes.items() %}
  <tr><th>{{ batch }}</th>{{ scored(counts, batches.mcc_by_batch[batch]) }}</tr>
  {% endfor %}
  <tr class="total"><th>All</th>{{ scored(summary.classes, batches.leave_one_out_mcc) }}</tr>
</table>
<p>
  {% for name, share in batches.tracking.items() %}
  {{ "Within a class, the batch explains" if loop.first }} {{ share|percent }} of the variance of
  <bdi>{{ name|named }}</bdi>{{ "." if loop.last else ";" }}
  {% else %}
  Within a class, no selected feature was found to differ between batches.
  {% endfor %}
</p>
{{ charts.values()|join }}
"""


def _charts(results: Results) -> Iterator[Chart]:
    table, batches = results.outcome.table, results.summary["batches"]
    names, members = np.unique(table.batches or (), return_inverse=True)
    if (
        results.summary["signal"]
        and batches
        and batches["tracking"]
        and len(names) <= _MOST_BATCHES
    ):
        yield Chart(
            "batches",
            "Markers that track the batch",
            "Their values by batch. A shift between batches can move new samples across the "
            "decision boundary.",
            (WIDE, 3),
            partial(marker_grid, table, list(batches["tracking"]), members, names.tolist()),
        )


SECTION = Section[Results]("batches", "Batches", _TEMPLATE, lambda r: r.summary["batches"], _charts)
