"""`sgmlvq predict`: apply a saved model to new samples, and score it where they have labels."""

import sys
from pathlib import Path
from typing import Any

import click

from sgmlvq.cli.flags import flags
from sgmlvq.cli.pairs import numbers
from sgmlvq.config.checking import check
from sgmlvq.config.reading import CohortOptions
from sgmlvq.errors import InputError
from sgmlvq.names import counted

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("data", type=click.Path(path_type=Path))
@flags(CohortOptions, "how_to_read")
@click.option("--out", metavar="FILE", type=_FILE, help="The CSV. Default: standard output.")
@click.option("--summary", metavar="FILE", type=_FILE, help="Write scores and shifts as JSON.")
@click.option("--positive", metavar="CLASS", help="Default: the one that training was given.")
@click.option(
    "--prevalence",
    metavar="[CLASS=]SHARE",
    multiple=True,
    help="A class's share where the model is used; by default the positive class's.",
)
@click.option("--explain", is_flag=True, help="Add the markers that drove each decision.")
def predict(
    model: Path,
    data: Path,
    how_to_read: dict[str, Any],
    out: Path | None,
    summary: Path | None,
    positive: str | None,
    prevalence: tuple[str, ...],
    explain: bool,
) -> None:
    """Predict new samples with a run's model.json. With --label, score the model on them."""
    from sgmlvq.evaluation.new_cohort import validate
    from sgmlvq.io.files import csv_text, json_text
    from sgmlvq.io.reading.reader import read_panel
    from sgmlvq.prediction.predicting import class_named
    from sgmlvq.prediction.saved import SavedModel

    reading = check(CohortOptions, how_to_read)
    model = model / "model.json" if model.is_dir() else model
    sources = {Path(path).resolve() for path in (model, data, reading.samples) if path}
    for target in filter(None, (out, summary)):
        if target.resolve() in sources:
            raise InputError(f"{target} is already in use here: write to another file.")
        sources.add(target.resolve())
    saved = SavedModel.read(model)
    positive = class_named(saved.model.classes, positive or saved.positive)
    shares = _shares(prevalence, positive)
    levels = saved.model.preprocessing.levels
    table = read_panel(
        data, reading, {name: levels.get(name) for name in saved.model.preprocessing.inputs}
    )
    result = validate(saved, table, shares, positive, explain)
    _write(out, csv_text(result.rows))
    if summary:
        _write(summary, json_text(result.summary))
    # Standard output carries either the CSV or the findings, never both.
    click.echo("\n".join(_findings(result.summary)), err=out is None)


def _shares(entries: tuple[str, ...], positive: str | None) -> dict[str, float]:
    if positive is None and not all("=" in entry for entry in entries):
        raise InputError("Say whose prevalence that is: --prevalence CLASS=SHARE, or --positive.")
    return numbers((e if "=" in e else f"{positive}={e}" for e in entries), "--prevalence")


def _write(path: Path | None, text: str) -> None:
    from sgmlvq.io.files import write_text

    if path is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(text.encode())
    else:
        write_text(path.resolve() if path.is_symlink() else path, text)


def _findings(summary: dict[str, Any]) -> list[str]:
    from sgmlvq.evaluation.nested.verdict import scores_in_words, shares

    lines = [f"Note: {note}" for note in summary["notes"]]
    lines.append(
        f"Predicted {counted(summary['samples'], 'sample')}, {summary['flagged']:,} flagged."
        f" Probabilities assume the class balance {shares(summary['class_balance'])}."
    )
    if "scored" in summary:
        lines.append(f"Scored on {counted(summary['scored'], 'sample')}, with 95% intervals:")
        lines += [f"  {line}" for line in scores_in_words(summary, summary["positive"])]
        recalls = (
            "{}: {:.2f} ({:.2f} to {:.2f})".format(name, recall, *summary["recall_interval"][name])
            for name, recall in summary["recall"].items()
        )
        lines += [f"  Recall: {', '.join(recalls)}.", "Markers against training:"]
        for marker in summary["markers"]:
            shift = "unknown" if marker["shift"] is None else f"{marker['shift']:+.2f} SD"
            lines.append(
                f"  {marker['feature']!r}: shift {shift}, missing {marker['missing']:.0%} "
                f"(training {marker['missing_in_training']:.0%})"
            )
    return lines + [f"Warning: {warning}" for warning in summary["warnings"]]
