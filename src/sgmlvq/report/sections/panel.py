"""The panel's markers: their values, their relevance, and their substitutes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from sgmlvq.names import annotated
from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts import features, samples
from sgmlvq.report.charts.style import GREY
from sgmlvq.report.section import Chart, Results, Section

_MOST_BARS = 25


def _charts(results: Results) -> Iterator[Chart]:
    summary, data = results.summary, results.study.data
    paired = data.table.paired
    table = results.study.prepared.table if paired else data.table
    yield Chart(
        "markers",
        "Values by class",
        "A dot is a measured sample, and a box spans the quartiles, with a line at the median. A "
        "marker whose classes overlap can still help in combination with others."
        + " The values are not normalised, so they also reflect each sample's depth or dilution."
        * (results.normalised and not paired)
        + " Each value is shown after preprocessing, as its difference from its subject's mean."
        * paired,
        (WIDE, 3),
        partial(samples.marker_grid, table, summary["panel"], data.labels, data.classes),
    )
    markers = summary["markers"][:_MOST_BARS]
    if len(markers) == 1:
        return
    # The first screen has these numbers, so this one is only written to its files.
    yield Chart(
        "panel",
        "Relevance and selection frequency",
        "The most trustworthy markers have two long bars. One that few folds selected may have a "
        "substitute, or may have been selected by chance.",
        (WIDE, 0.6 + 0.2 * len(markers)),
        partial(_bars, markers, data.table.annotations),
    )


def _bars(markers: list[dict[str, Any]], annotations: dict[str, str], figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    names = [annotated(marker["feature"], annotations) for marker in markers]
    relevances = [marker["relevance"] for marker in markers]
    chosen = [marker["selection_frequency"] for marker in markers]
    features.share_bars(left, names, relevances, "Relevance in the final model")
    features.share_bars(right, names, chosen, "Folds that chose it", GREY)
    right.set(xlim=(0, 1.15), xticks=[0, 0.5, 1])


SECTION = Section[Results](
    "panel", "The markers", "study/panel.html", lambda r: r.summary["signal"], _charts
)
