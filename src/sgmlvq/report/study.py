"""The figures and the page of a nested study."""

from pathlib import Path

from sgmlvq.io.files import read_json
from sgmlvq.report import verdict
from sgmlvq.report.page import draw_sections, write_sections
from sgmlvq.report.section import Results, Section
from sgmlvq.report.sections import (
    added_value,
    answer,
    baselines,
    batches,
    equation,
    errors,
    folds,
    methods,
    missing,
    model,
    operating_point,
    panel,
    reading,
    size,
)
from sgmlvq.runs.settings import title
from sgmlvq.study.outcome import Outcome

#: The sections, in the order of the page. The first one is its first screen.
SECTIONS: tuple[Section[Results], ...] = (
    answer.SECTION,
    added_value.SECTION,
    size.SECTION,
    baselines.SECTION,
    panel.SECTION,
    model.SECTION,
    equation.SECTION,
    errors.SECTION,
    operating_point.SECTION,
    batches.SECTION,
    missing.SECTION,
    folds.SECTION,
    reading.SECTION,
    methods.SECTION,
)


def draw_figures(outcome: Outcome, summary: Path, target: Path) -> None:
    """Draw a study's figures into the folder `target`."""
    draw_sections(SECTIONS, Results(outcome, read_json(summary)), target)


def write_report(outcome: Outcome, summary: Path, figures: Path, target: Path) -> None:
    """Write a study's report, from its `summary.json` and its folder of figures."""
    results = Results(outcome, read_json(summary))
    shared = {
        "title": title(outcome.settings, outcome.name),
        "summary": results.summary,
        "options": outcome.data.options,
        "annotations": outcome.table.annotations,
        "verdict": verdict,
    }
    write_sections(SECTIONS, results, figures, target, shared)
