"""How the table was read, and whose data it is."""

from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.names import annotated, listed
from sgmlvq.report.canvas import lacking_glyphs
from sgmlvq.report.section import Results, Section


def _values(results: Results) -> dict[str, str | None]:
    study, summary = results.study, results.summary
    drawn = [
        annotated(name, summary["annotations"]) for name in summary["panel"] if summary["signal"]
    ]
    return {
        "undrawable": listed(lacking_glyphs([*summary["classes"], *drawn])),
        "credit": None if study.name in study.settings.tables else CATALOGUE[study.name].credit,
    }


SECTION = Section(
    "reading", "How the table was read", "study/reading.html", values=_values, folded=True
)
