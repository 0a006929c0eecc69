"""The first screen: the panel, its held-out scores, and the warnings."""

from sgmlvq.report.section import Results, Section

SECTION = Section[Results]("answer", "The answer", "study/answer.html")
