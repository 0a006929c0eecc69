"""How the table was read, and whose data it is."""

from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.report.section import Results, Section

_TEMPLATE = """
<h2>How the table was read</h2>
{{ parts.reading(summary.classes, summary.features, summary.notes) }}
{% if credit %}<p>Data credit: {{ credit }}</p>{% endif %}
"""


def _values(results: Results) -> dict[str, str | None]:
    name = results.outcome.name
    return {"credit": None if name in results.outcome.settings.tables else CATALOGUE[name].credit}


SECTION = Section("reading", "The table", _TEMPLATE, values=_values)
