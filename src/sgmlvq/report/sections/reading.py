"""How the table was read, and whose data it is."""

from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.names import annotated, listed
from sgmlvq.report.canvas import lacking_glyphs
from sgmlvq.report.section import Results, Section

_TEMPLATE = """
<h2>How the table was read</h2>
{{ parts.reading(summary.classes, summary.features, summary.notes) }}
{% if undrawable %}
<p class="warning">
  No installed font has all the letters of {{ undrawable }}, so the PNG figures show boxes in their
  place. This page and the SVG figures use your own computer's fonts instead. For the PNG figures,
  install a font such as Noto Sans CJK, and draw them again.
</p>
{% endif %}
{% if credit %}<p>Data credit: {{ credit }}</p>{% endif %}
"""


def _values(results: Results) -> dict[str, str | None]:
    outcome, summary = results.outcome, results.summary
    drawn = [
        annotated(name, summary["annotations"]) for name in summary["panel"] if summary["signal"]
    ]
    return {
        "undrawable": listed(lacking_glyphs([*summary["classes"], *drawn])),
        "credit": None
        if outcome.name in outcome.settings.tables
        else CATALOGUE[outcome.name].credit,
    }


SECTION = Section("reading", "The table", _TEMPLATE, values=_values)
