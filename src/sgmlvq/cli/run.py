"""`sgmlvq run` and `sgmlvq reproduce`: the workflow, from any folder."""

import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from sgmlvq.cli.flags import flags
from sgmlvq.config.checking import check
from sgmlvq.config.fitting import FitOptions
from sgmlvq.config.reading import ReadOptions
from sgmlvq.config.run import Settings
from sgmlvq.config.study import StudyOptions
from sgmlvq.errors import InputError
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.names import counted
from sgmlvq.workflow.console import say

_HEADINGS = {
    "Reading the table": ReadOptions,
    "Preparing the values and choosing the panel": FitOptions,
    "Evaluating the panel": StudyOptions,
}


class _HelpInSections(click.Command):
    """Lists each flag under the first heading whose settings include it."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = (flag for flag in self.get_params(ctx) if isinstance(flag, click.Option))
        left = {flag.name: flag.get_help_record(ctx) for flag in options}
        sections = {
            heading: [left.pop(each.name, None) for each in fields(section)]
            for heading, section in _HEADINGS.items()
        }
        for heading, rows in {"The run": list(left.values()), **sections}.items():
            with formatter.section(heading):
                formatter.write_dl([row for row in rows if row])


def _workflow_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for flag in (
        click.option(
            "--profile",
            metavar="NAME",
            help="Run on a cluster: give `slurm`, or the folder of a Snakemake profile.",
        ),
        click.option(
            "--cores",
            metavar="N",
            type=click.IntRange(1),
            help="The most jobs that run at a time. By default, one for each core.",
        ),
        flags(Settings, "design"),
        click.option(
            "--out",
            metavar="DIR",
            required=True,
            type=click.Path(path_type=Path),
            help="The folder for the results. A run that is already there is resumed, or replaced "
            "if the table or the flags have changed.",
        ),
    ):
        command = flag(command)
    return command


@click.command(cls=_HelpInSections, short_help="Find a panel in your table, and evaluate it.")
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
    """Find a panel in your table, estimate how well it will do, and fit a model.

    DATA is a file, or - for standard input. Only --label and --out are needed:

    \b
        sgmlvq run serum.csv --label diagnosis --out study
    """
    from sgmlvq.evaluation.nested.feasibility import check_study
    from sgmlvq.evaluation.settings import table_files, with_files_at
    from sgmlvq.evaluation.splitting import fixed_design
    from sgmlvq.io.files import checksum
    from sgmlvq.io.reading.formats.streams import as_file, is_stream
    from sgmlvq.io.reading.reader import read_table
    from sgmlvq.workflow.launcher import launch
    from sgmlvq.workflow.plan import checked

    if "label" not in how_to_read:
        raise InputError("Name the column of classes with --label; `sgmlvq inspect` suggests some.")
    name, given = _dataset_name(data), {**how_to_read, "data": str(data)}

    def place(path: Path) -> str:
        # The workflow runs in another folder. A stream has no place, and is read only here.
        return str(path if is_stream(path) else path.resolve())

    config = {"protocol": "nested", "datasets": [name], "nested": study, **design}
    config["tables"] = {name: with_files_at(given, place)}
    required = checked(config).study(name).required
    table = read_table(data, check(ReadOptions, how_to_read), required)
    config = fixed_design(table) | config  # A column of folds sets their number.
    settings = checked(config)
    for note in (*table.notes, *check_study(table, settings, name)):
        click.echo(f"Note: {note}", err=True)
    click.echo(
        f"{counted(len(table.samples), 'sample')}, {counted(len(table.features), 'feature')}: "
        f"{settings.n_repeats} × {settings.folds}-fold nested cross-validation.",
        err=True,
    )
    inputs = {place(path): checksum(as_file(path)) for _, path in table_files(given)}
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
