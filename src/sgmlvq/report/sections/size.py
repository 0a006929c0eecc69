"""Held-out scores against the panel's size, and against its cost."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from sgmlvq.evaluation.baselines import ALL_FEATURES, title_of
from sgmlvq.evaluation.nested.schema import Summary
from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts import curves
from sgmlvq.report.charts.style import GREY, colour, dashes, shape, size_axis
from sgmlvq.report.section import Chart, Results, Section

_TEMPLATE = """
<h2>{{ "How many markers are needed?" if summary.signal else "Scores by panel size" }}</h2>
<p class="how">
  {% if summary.signal %}Where the blue curve flattens, more markers add little.
  {% elif summary.mcc_interval[0] > 0 %}These scores mix the batches, and may measure nothing else.
  {% else %}A size whose band includes zero cannot be told from chance.{% endif %}
  Each point scores every fold's own panel of that size, so it can differ from the score above
  {{- "" if options.max_features else ", for which each fold chose its size" }}.
  A size that is picked from this curve will look somewhat better than it is.
</p>
{% set start = (summary.curve|map(attribute="size")|list).index(summary.size) %}
{% call(point) parts.size_control(pictures.size, summary.curve, start) %}
  <p>
    <strong>{{ point.size|counted("marker") }}: MCC {{ verdict.with_interval(point, "mcc") }}
    {{- "" }}</strong>{{ ", at a cost of %g"|format(point.cost) if "cost" in charts }}.
    {% if not summary.signal %}These features are not a finding.
    {% elif point.size == summary.size %}This is the chosen panel.
    {% else %}Members of the chosen panel are shaded.{% endif %}
  </p>
  {{ parts.names(point.panel, 60, summary.panel if summary.signal else ()) }}
{% endcall %}
{{ charts.cost if "cost" in charts }}
"""


def _charts(results: Results) -> Iterator[Chart]:
    options, draw = results.outcome.data.options, partial(_curve, results.summary)
    caption = "Held-out MCC by panel size. Where the curve flattens, more markers add little."
    yield Chart("size", "Scores by panel size", caption, (WIDE, 3.1), partial(draw, "size"))
    if options.costs or options.budget is not None:
        caption = "Held-out MCC by the panel's cost. The baselines choose without regard to cost."
        yield Chart("cost", "Scores by cost", caption, (WIDE, 3.1), partial(draw, "mean_cost"))


def _curve(summary: Summary, key: str, figure: Figure) -> None:
    """Draw MCC against the points' `size` or `mean_cost`."""
    points, ax = sorted(summary["curve"], key=lambda point: point[key]), figure.subplots()
    places, mcc = ([point[each] for point in points] for each in (key, "mcc"))
    low, high = np.array([point["mcc_interval"] for point in points]).T
    curves.mcc_curve(ax, places, mcc, (low, high), ("sparse GMLVQ", "its 95% interval"))
    for number, (name, score) in enumerate(summary["baselines"].items()):
        if name == ALL_FEATURES:
            ax.axhline(score, color=GREY, linewidth=1.1, label=title_of(name))
            continue
        line = sorted((p[key if key == "size" else f"{name}_{key}"], p[name]) for p in points)
        look = {"color": colour(number), "marker": shape(number), "linestyle": dashes(number)}
        ax.plot(*np.transpose(line), lw=1.1, ms=3.5, label=title_of(name), **look)
    if key == "size":
        size_axis(ax, places[0], places[-1])
    if low.min() < 0.1:
        ax.axhline(0, color=GREY, linewidth=0.9, linestyle="--", label="chance")
    if summary["signal"]:
        chosen = next(point[key] for point in points if point["size"] == summary["size"])
        curves.mark_choice(ax, chosen, f"chosen panel of {summary['size']}")
    across = "Markers in the panel" if key == "size" else "Cost of the panel (mean over the folds)"
    ax.set(xlabel=across, ylabel="MCC on unseen samples")
    figure.legend(loc="outside right upper")


SECTION = Section("size", "Panel size", _TEMPLATE, charts=_charts)
