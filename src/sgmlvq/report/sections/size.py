"""Held-out scores against the panel's size, and against its cost."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sgmlvq.evaluation.baselines import ALL_FEATURES, title_of
from sgmlvq.evaluation.nested.schema import Summary
from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts import curves
from sgmlvq.report.charts.style import GREY, colour, dashes, shape, size_axis
from sgmlvq.report.section import Chart, Results, Section

_TEMPLATE = """
<h2>{{ "How many markers are needed?" if summary.signal else "Scores by panel size" }}</h2>
{% if summary.signal %}<p>{{ verdict.compact_panel(summary) }}</p>{% endif %}
<p class="how">
  {% if summary.signal %}Where the blue curves flatten, more markers add little.
  {% elif summary.batches %}
  These scores pool the batches, so they may only reflect batch effects.
  {% else %}A size whose band includes the dashed line cannot be told from chance.{% endif %}
  Each point scores the folds' panels of that size, so it can differ from the headline score
  {{- "" if options.max_features else ", for which each fold chose its size" }}.
  A size that is picked from this curve will look somewhat better than it is.
</p>
{% set start = (summary.curve|map(attribute="size")|list).index(summary.size) %}
{% call(point) parts.size_control(pictures.size, summary.curve, start) %}
  <p>
    <strong>{{ point.size|counted("marker") }}: MCC {{ verdict.with_interval(point, "mcc") }},
    AUC {{ verdict.with_interval(point, "auc") }}</strong>
    {{- ", at a cost of %g"|format(point.cost) if "cost" in charts }}.
    {% if point.scored_sizes != [point.size] * 2 %}
    The folds' nearest panels had {{ point.scored_sizes|unique|join(" to ") }} markers.
    {% endif %}
    {% if not summary.signal %}These features are not a finding.
    {% elif point.size == summary.size %}This is the chosen panel.
    {% else %}Members of the chosen panel are shaded.{% endif %}
  </p>
  {{ parts.names(point.panel, 60, summary.panel if summary.signal else ()) }}
{% endcall %}
{{ charts.cost if "cost" in charts }}
"""


def _charts(results: Results) -> Iterator[Chart]:
    options, draw = results.outcome.data.options, partial(_curves, results.summary)
    caption = "Held-out MCC and AUC by panel size. Where they flatten, more markers add little."
    yield Chart("size", "Scores by panel size", caption, (WIDE, 3.3), partial(draw, "size"))
    if options.costs or options.budget is not None:
        caption = "Held-out MCC and AUC by cost. The baselines choose without regard to cost."
        yield Chart("cost", "Scores by cost", caption, (WIDE, 3.3), partial(draw, "mean_cost"))


def _curves(summary: Summary, across: str, figure: Figure) -> None:
    """Draw MCC and AUC against the points' `size` or `mean_cost`."""
    left, right = figure.subplots(1, 2)
    _curve(left, summary, across, "mcc", 0)
    _curve(right, summary, across, "auc", 0.5)
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4)


def _curve(ax: Axes, summary: Summary, across: str, score: str, chance: float) -> None:
    points = sorted(summary["curve"], key=lambda point: point[across])
    places, ours = ([point[key] for point in points] for key in (across, score))
    low, high = np.array([point[f"{score}_interval"] for point in points]).T
    names = "sparse GMLVQ", "its 95% interval"
    curves.mcc_curve(ax, places, ours, (low, high), names, numbered=score == "mcc")
    comparisons: Mapping[str, Any] = summary["comparisons"]
    for number, name in enumerate(name for name in comparisons if name != ALL_FEATURES):
        keys = (
            across if across == "size" else f"{name}_{across}",
            f"{name}_{score}".removesuffix("_mcc"),
        )
        line = sorted([point[key] for key in keys] for point in points)
        look = {"color": colour(number + 1), "marker": shape(number + 1), "ls": dashes(number + 1)}
        ax.plot(*np.transpose(line), lw=1, ms=2.5, label=title_of(name), **look)
    if ALL_FEATURES in comparisons:
        ax.axhline(
            comparisons[ALL_FEATURES][score], color=GREY, lw=1.1, label=title_of(ALL_FEATURES)
        )
    if across == "size":
        size_axis(ax, places[0], places[-1])
    if min(point["mcc_interval"][0] for point in points) < 0.1:
        ax.axhline(chance, color=GREY, linewidth=0.9, linestyle="--", label="chance")
    if summary["signal"]:
        chosen = next(point[across] for point in points if point["size"] == summary["size"])
        curves.mark_choice(ax, chosen, f"chosen panel of {summary['size']}")
    ax.set_xlabel("Markers in the panel" if across == "size" else "Cost (mean over the folds)")
    ax.set_ylabel(f"{score.upper()} on unseen samples")


SECTION = Section("size", "Panel size", _TEMPLATE, charts=_charts)
