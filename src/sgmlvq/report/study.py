"""The figures and the page of a nested study."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from sgmlvq.io.files import csv_text, read_json, write_csv, write_json, write_text
from sgmlvq.preprocessing.pipeline import step_notes
from sgmlvq.report import verdict
from sgmlvq.report.canvas import save_charts
from sgmlvq.report.page import page
from sgmlvq.report.privacy import shareable
from sgmlvq.report.section import Chart, Results, Section
from sgmlvq.report.sections import (
    batches,
    cohort,
    equation,
    errors,
    folds,
    further,
    methods,
    model,
    operating_point,
    panel,
    reading,
    size,
)
from sgmlvq.runs.folder import ALWAYS_DRAWN, STUDY_FIGURES, figure_files
from sgmlvq.runs.settings import title
from sgmlvq.runs.written import replacing
from sgmlvq.study.baselines import title_of
from sgmlvq.study.outcome import Outcome
from sgmlvq.study.summary import panel_rows, prediction_rows, summarise

#: The sections that a void study shows.
_WITHOUT_SCORES = ("answer", "cohort", "methods", "missing", "reading")
_EMPTY_PANEL = "feature,relevance,selection_frequency,required,confirmed\n"


def _has(key: str) -> Callable[[Results], object]:
    """Return a test for a key of the summary."""
    return lambda results: results.summary[key]


def _has_gaps(results: Results) -> object:
    return results.summary["missing"] or results.summary["missingness"]["below_detection"]


#: The sections, in the order of the page. The first one is its first screen.
SECTIONS: tuple[Section[Results], ...] = (
    Section("answer", "The answer", "study/answer.html"),
    panel.SECTION,
    Section("tables", "Tables", "study/tables.html", _has("tables")),
    Section("added-value", "Added value", "study/added_value.html", _has("added_value")),
    size.SECTION,
    Section(
        "penalty",
        "The penalty",
        "study/penalty.html",
        lambda results: results.summary["selector"] == "l0",
        further.penalty_charts,
    ),
    errors.SECTION,
    operating_point.SECTION,
    Section("subgroups", "Subgroups", "subgroups.html", _has("subgroups")),
    Section(
        "permutation",
        "Chance",
        "study/permutation.html",
        _has("permutation"),
        further.permutation_charts,
    ),
    Section(
        "learning-curve",
        "More samples",
        "study/learning_curve.html",
        _has("learning_curve"),
        further.learning_charts,
    ),
    batches.SECTION,
    equation.SECTION,
    cohort.SECTION,
    methods.SECTION,
    Section(
        "baselines",
        "Comparison with other methods",
        "study/baselines.html",
        _has("comparisons"),
        values=lambda results: {"title_of": title_of},
        folded=True,
    ),
    model.SECTION,
    Section("missing", "Missing values", "study/missing.html", _has_gaps, folded=True),
    folds.SECTION,
    reading.SECTION,
)


def _notes_and_warnings(outcome: Outcome, summary: dict[str, Any]) -> dict[str, list[str]]:
    """Return the sentences of `summary.json`. Only a warning can change the conclusion."""
    notes = [*outcome.table.notes, *step_notes(outcome.prepared.steps or ())]
    notes += verdict.notes(summary)
    warnings = list[str]()
    for finding in outcome.findings:  # Those that void the study come first.
        (notes if finding.level == "note" else warnings).append(finding.text)
    warnings += [*outcome.table.warnings, *verdict.warnings(summary)]
    return {"notes": notes, "warnings": warnings}


def write_summary(outcome: Outcome) -> dict[str, Any]:
    """Score a study; write `summary.json`, `panel.csv` and `predictions.csv` into its folder."""
    root, summary = outcome.study.root, summarise(outcome)
    summary |= _notes_and_warnings(outcome, summary)
    write_csv(root / "predictions.csv", prediction_rows(outcome))
    write_text(root / "panel.csv", csv_text(panel_rows(outcome, summary)) or _EMPTY_PANEL)
    write_json(root / "summary.json", summary)
    return dict(read_json(root / "summary.json"))


def _blank(name: str) -> Chart:
    text = "This study has no panel and no score."

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.set_title(text)
        axes.set_axis_off()

    return Chart(name, "No figure", text, (3, 0.5), draw)


def write_report(outcome: Outcome, summary: dict[str, Any]) -> None:
    """Draw a study's figures, and write its page."""
    table = outcome.table
    columns = [table.reading.get(role) or "" for role in ("label", "batch")]
    columns += (table.decision("batch") or "").split(" + ")
    summary = shareable(summary, [*table.features, *table.tables, *summary["classes"], *columns])
    root, results = outcome.study.root, Results(outcome, summary)
    shared = {
        "title": title(outcome.settings, outcome.name),
        "summary": summary,
        "options": outcome.options,
        "annotations": outcome.table.annotations,
        "verdict": verdict,
    }
    sections = SECTIONS
    with replacing(root, figure_files(root / "figures", STUDY_FIGURES)) as new:
        if verdict.is_void(summary):
            sections = tuple(section for section in SECTIONS if section.name in _WITHOUT_SCORES)
            # The workflow expects these files of every run.
            save_charts(map(_blank, STUDY_FIGURES[:ALWAYS_DRAWN]), new / "figures")
        text = page(sections, results, shared, new / "figures")
    write_text(root / "report.html", text)
