"""The figures and the page of a nested study."""

from typing import Any

from sgmlvq.io.files import read_json, write_csv, write_json, write_text
from sgmlvq.preprocessing.pipeline import step_notes
from sgmlvq.report import verdict
from sgmlvq.report.page import page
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
from sgmlvq.runs.folder import STUDY_FIGURES, figure_files
from sgmlvq.runs.settings import title
from sgmlvq.study.outcome import Outcome
from sgmlvq.study.summary import panel_rows, prediction_rows, summarise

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


def _notes_and_warnings(outcome: Outcome, summary: dict[str, Any]) -> dict[str, list[str]]:
    """Return the sentences of `summary.json`. Only a warning can change the conclusion."""
    notes = [*outcome.table.notes, *step_notes(outcome.prepared.steps or ())]
    warnings, panel = list(outcome.table.warnings), set(summary["panel"] * summary["signal"])
    for finding in outcome.findings:
        aside = finding.features and panel.isdisjoint(finding.features)
        (notes if aside or finding.level == "note" else warnings).append(finding.text)
    return {"notes": notes, "warnings": warnings + verdict.warnings(summary)}


def write_summary(outcome: Outcome) -> dict[str, Any]:
    """Score a study; write `summary.json`, `panel.csv` and `predictions.csv` into its folder."""
    root, summary = outcome.study.root, summarise(outcome)
    summary |= _notes_and_warnings(outcome, summary)
    write_csv(root / "predictions.csv", prediction_rows(outcome))
    write_csv(root / "panel.csv", panel_rows(outcome, summary))
    write_json(root / "summary.json", summary)
    return dict(read_json(root / "summary.json"))


def write_report(outcome: Outcome, summary: dict[str, Any]) -> None:
    """Draw a study's figures, and write its page."""
    root, results = outcome.study.root, Results(outcome, summary)
    shared = {
        "title": title(outcome.settings, outcome.name),
        "summary": summary,
        "options": outcome.options,
        "annotations": outcome.table.annotations,
        "verdict": verdict,
    }
    for file in figure_files(root / "figures", STUDY_FIGURES):
        file.unlink(missing_ok=True)  # An earlier run may have had a figure that this one has not.
    write_text(root / "report.html", page(SECTIONS, results, shared, root / "figures"))
