"""The classes in each batch, scores on unseen batches, and the markers that track the batch."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts.samples import marker_grid
from sgmlvq.report.section import Chart, Results, Section

_MOST_BATCHES = 20


def _charts(results: Results) -> Iterator[Chart]:
    table, batches = results.study.table, results.summary["batches"]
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


SECTION = Section[Results](
    "batches", "Batches", "study/batches.html", lambda r: r.summary["batches"], _charts
)
