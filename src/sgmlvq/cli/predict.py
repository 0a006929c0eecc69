"""`sgmlvq predict`: apply a saved model to new samples, and score it where they have labels."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgmlvq.cli.flags import flags
from sgmlvq.cli.pairs import numbers
from sgmlvq.config.checking import check
from sgmlvq.config.reading import CohortOptions
from sgmlvq.errors import AbsentColumnsError, InputError
from sgmlvq.names import annotated, as_class, counted

if TYPE_CHECKING:
    from sgmlvq.prediction.saved import SavedModel
    from sgmlvq.prediction.validation import Validation

_FILE = click.Path(dir_okay=False, path_type=Path)
#: Endings that promise a format which `predict` does not write.
_NOT_TEXT = (
    ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".feather", ".h5ad", ".sav", ".dta",
    ".rds", ".pdf", ".docx", ".zip", ".gz", ".bz2", ".xz", ".zst",
)  # fmt: skip


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("data", type=click.Path(path_type=Path))
@flags(CohortOptions, "how_to_read")
@click.option("--out", metavar="FILE", type=_FILE, help="Write the predictions to this CSV file.")
@click.option("--summary", metavar="FILE", type=_FILE, help="Write scores and shifts as JSON.")
@click.option(
    "--report", metavar="FILE", type=_FILE, help="With --label, write a validation report as HTML."
)
@click.option(
    "--positive", metavar="CLASS", help="The class to detect. Default: the same as in training."
)
@click.option(
    "--prevalence",
    metavar="[CLASS=]SHARE",
    multiple=True,
    help="A class's prevalence in the population where the model is used. It adjusts the "
    "probabilities and predictive values. CLASS defaults to the positive class.",
)
@click.option("--explain", is_flag=True, help="Add the markers that drove each decision.")
def predict(
    model: Path,
    data: Path,
    how_to_read: dict[str, Any],
    out: Path | None,
    summary: Path | None,
    report: Path | None,
    positive: str | None,
    prevalence: tuple[str, ...],
    explain: bool,
) -> None:
    """Predict new samples with a run's model.json. With --label, score the model on them.

    MODEL is a model.json or its folder. DATA is a file, or - for standard input.
    """
    from sgmlvq.io.files import csv_text, json_text
    from sgmlvq.io.reading.formats.streams import display_name
    from sgmlvq.io.reading.reader import read_panel
    from sgmlvq.prediction.equation import needed_columns
    from sgmlvq.prediction.predicting import class_named
    from sgmlvq.prediction.saved import SavedModel
    from sgmlvq.prediction.validation import validate
    from sgmlvq.runs.ownership import cross_validated

    reading = check(CohortOptions, how_to_read)
    if report and not reading.label:
        raise InputError("--report scores the model, so it needs the true classes: add --label.")
    model = model / "model.json" if model.is_dir() else model
    out = None if str(out) == "-" else out
    _check_targets(model, [data, *reading.sheets], [out, summary, report])
    saved = SavedModel.read(model)
    positive = class_named(saved.model.classes, positive or saved.positive)
    shares, preprocessing = _shares(prevalence, positive), saved.model.preprocessing
    columns = {name: preprocessing.levels.get(name) for name in preprocessing.inputs}
    try:
        table = read_panel(data, reading, columns, saved.how_read)
    except AbsentColumnsError as error:
        sheet = "" if reading.samples else " If they are in a sample sheet, add --samples."
        raise InputError(f"{error}{sheet} {needed_columns(saved.model)}") from None
    study = cross_validated(model, saved)
    result = validate(saved, table, shares, positive, explain, study)
    _write(out, csv_text(result.rows))
    if summary:
        _write(summary, json_text(result.summary))
    if report:
        from sgmlvq.report.validation import Cohort, validation_page

        cohort = Cohort(saved, result, study, reweighted=bool(shares))
        _write(report, validation_page(cohort, display_name(data)))
    # Standard output carries either the CSV or these messages, never both.
    click.echo("\n".join(_findings(result, saved)), err=out is None)


def _check_targets(
    model: Path, sources: list[Path | str | None], targets: list[Path | None]
) -> None:
    """Refuse to write over an input, another output, or a file that a run has read or made."""
    from sgmlvq.runs.ownership import run_that_owns, run_that_read

    taken = [Path("/dev/stdin" if str(path) == "-" else path) for path in (model, *sources) if path]
    for target in filter(None, targets):
        if target.suffix.lower() in _NOT_TEXT:
            raise InputError(
                f"sgmlvq writes plain text, which the name {target.name} would disguise. End the "
                "name of the predictions with .csv, which a spreadsheet opens too."
            )
        if any(_same_file(target, path) for path in taken):
            raise InputError(
                f"{target} is already in use as an input or output: write to another file."
            )
        if root := run_that_owns(target):
            raise InputError(f"{target} belongs to the run in {root}: write to another file.")
        if root := run_that_read(target, model):
            raise InputError(f"{target} is a table of the run in {root}: write to another file.")
        taken.append(target)


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    return first.resolve() == second.resolve()


def _shares(entries: tuple[str, ...], positive: str | None) -> dict[str, float]:
    if positive is None and not all("=" in entry for entry in entries):
        raise InputError(
            "--prevalence needs a class: write --prevalence CLASS=SHARE, or add --positive CLASS."
        )
    return numbers((e if "=" in e else f"{positive}={e}" for e in entries), "--prevalence")


def _write(path: Path | None, text: str) -> None:
    from sgmlvq.io.files import write_text

    if path is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        path.write_bytes(text.encode())
    else:
        write_text(path.resolve() if path.is_symlink() else path, text)


def _findings(result: "Validation", saved: "SavedModel") -> list[str]:
    """Return the lines for the terminal."""
    from sgmlvq.report.verdict import scores_in_words, shares
    from sgmlvq.report.words import clinical_lines, threshold_in_words

    summary = result.summary
    lines = [f"Note: {note}" for note in summary["notes"]]
    lines.append(
        f"Predicted {counted(summary['samples'], 'sample')}, {result.flagged}."
        f" Probabilities assume the class balance {shares(summary['class_balance'])}."
    )
    if summary["operating_point"]:
        lines.append(threshold_in_words(summary["operating_point"], saved.positive))
    if "scored" in summary:
        lines.append(f"Scored on {counted(summary['scored'], 'sample')}, with 95% intervals:")
        scores = scores_in_words(summary, summary["positive"]) + clinical_lines(summary)
        lines += [f"  {line}" for line in scores]
        recalls = (
            "{}: {:.2f} ({:.2f} to {:.2f})".format(as_class(name), summary["recall"][name], *ends)
            for name, ends in summary["recall_interval"].items()
        )
        # Of two classes, the recalls are the sensitivity and the specificity.
        if summary["positive"] is None or len(saved.model.classes) > 2:
            lines.append(f"  Recall of {', '.join(recalls)}.")
        lines.append("Marker shifts from training:")
        for marker in summary["markers"]:
            shift = "unknown" if marker["shift"] is None else f"{marker['shift']:+z.2f} SD"
            name = annotated(marker["feature"], saved.annotations)
            lines.append(
                f"  {name!r}: shift {shift}, missing {marker['missing']:.0%} "
                f"(training {marker['missing_in_training']:.0%})"
            )
    return lines + [f"Warning: {warning}" for warning in summary["warnings"]]
