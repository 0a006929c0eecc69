"""`sgmlvq run` and `sgmlvq reproduce`: the workflow, from any folder."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sgmlvq.cli.flags import flags
from sgmlvq.config.checking import check
from sgmlvq.config.reading import ReadOptions
from sgmlvq.config.run import Settings
from sgmlvq.config.study import StudyOptions
from sgmlvq.errors import InputError
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.names import counted
from sgmlvq.workflow.console import say


def _workflow_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for flag in (
        click.option("--profile", metavar="NAME", help="`slurm`, or a Snakemake profile's folder."),
        click.option("--cores", metavar="N", type=click.IntRange(1), help="Default: all."),
        flags(Settings, "design"),
        click.option(
            "--out",
            metavar="DIR",
            required=True,
            type=click.Path(path_type=Path),
            help="A new folder, or that of a run to resume.",
        ),
    ):
        command = flag(command)
    return command


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@flags(ReadOptions, "how_to_read")
@_workflow_options
@flags(StudyOptions, "study")
def run(
    data: Path,
    how_to_read: dict[str, Any],
    out: Path,
    cores: int | None,
    profile: str | None,
    design: dict[str, Any],
    study: dict[str, Any],
) -> None:
    """Find a panel in your table, estimate how well it will do, and fit a model."""
    from sgmlvq.evaluation.nested.feasibility import check_study
    from sgmlvq.evaluation.settings import table_files
    from sgmlvq.io.files import checksum
    from sgmlvq.io.reading.reader import read_table
    from sgmlvq.workflow.launcher import launch
    from sgmlvq.workflow.plan import checked

    reading = check(ReadOptions, how_to_read)
    if reading.label is None:
        raise InputError("Name the column of classes with --label; `sgmlvq inspect` suggests some.")
    name = _dataset_name(data)
    sheet = reading.samples and str(Path(reading.samples).resolve())
    config: dict[str, Any] = {
        "protocol": "nested",
        "datasets": [name],
        "nested": study,
        "tables": {name: {**how_to_read, "data": str(data.resolve()), "samples": sheet}},
        **design,
    }
    settings = checked(config)
    table = read_table(data, reading)
    check_study(table, settings, name)
    for note in table.notes:
        click.echo(f"Note: {note}", err=True)
    click.echo(
        f"{counted(len(table.samples), 'sample')}, {counted(len(table.features), 'feature')}: "
        f"{settings.n_repeats} × {settings.folds}-fold nested cross-validation.",
        err=True,
    )
    inputs = {str(path): checksum(path) for path in table_files(config["tables"][name]).values()}
    say(launch(config, out, cores, profile, table, inputs))


def _dataset_name(data: Path) -> str:
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", data.name).lstrip("_.-")[:80]
    return name if name and name not in CATALOGUE else "table"


@click.command()
@_workflow_options
@click.option(
    "--datasets",
    metavar="A,B",
    default=",".join(Settings.datasets),
    show_default=True,
    help=f"Any of {', '.join(CATALOGUE)}. The last two are downloaded.",
)
@click.option(
    "--mirror",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="Take the downloads from this folder.",
)
def reproduce(
    out: Path,
    cores: int | None,
    profile: str | None,
    datasets: str,
    mirror: str | None,
    design: dict[str, Any],
) -> None:
    """Run the paper's experiment: Table 1 and Figure 1."""
    from sgmlvq.workflow.launcher import launch

    names = [name.strip() for name in datasets.split(",")]
    config = {"datasets": names, "mirror": mirror, **design}
    say(launch(config, out, cores, profile))
