"""What the selected markers add to the covariates and the required features."""

from sgmlvq.report.section import Results, Section

SECTION = Section[Results](
    "added-value",
    "Added value",
    "study/added_value.html",
    lambda results: results.summary["added_value"],
)
