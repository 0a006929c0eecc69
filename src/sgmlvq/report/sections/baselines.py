"""The paired comparison of our panels with each baseline."""

from sgmlvq.report.section import Results, Section
from sgmlvq.study.baselines import title_of

SECTION = Section[Results](
    "baselines",
    "Baselines",
    "study/baselines.html",
    applies=lambda results: results.summary["comparisons"],
    values=lambda results: {"title_of": title_of},
)
