"""The figures and the page of a nested study."""

from sgmlvq.report.nested_figures import draw_figures
from sgmlvq.report.page import write_report

__all__ = ["draw_figures", "write_report"]
