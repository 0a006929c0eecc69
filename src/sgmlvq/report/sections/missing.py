"""Missing values, by marker and by class."""

from sgmlvq.report.section import Results, Section


def _applies(results: Results) -> object:
    return results.summary["missing"] or results.summary["missingness"]["below_detection"]


SECTION = Section("missing", "Missing values", "study/missing.html", _applies)
