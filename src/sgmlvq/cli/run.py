"""`sgmlvq run` and `sgmlvq reproduce`: the workflow, from any folder."""

import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from sgmlvq.cli.pairs import numbers, pairs
from sgmlvq.cli.reading_options import reading_options
from sgmlvq.data.catalogue import CATALOGUE
from sgmlvq.data.reading.options import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.fitting.options import IMPUTATIONS, TRANSFORMS, FitOptions
from sgmlvq.names import counted

_DESIGN = ("repeats", "folds", "seed")
_BY_NAME = "Repeat it, or give a table of names and numbers."


def _workflow_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for flag in (
        click.option("--profile", metavar="NAME", help="`slurm`, or a Snakemake profile's folder."),
        click.option("--cores", metavar="N", type=click.IntRange(1), help="Default: all."),
        click.option("--seed", metavar="S", type=int, help="Repeat r splits with seed S + r."),
        click.option("--folds", metavar="F", type=int, help="The folds of cross-validation."),
        click.option("--repeats", metavar="R", type=int, help="Its repeats."),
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
@reading_options
@_workflow_options
@click.option(
    "--max-features", metavar="K", type=int, help="The panel's size. Default: by the data."
)
@click.option(
    "--tolerance", type=float, help="Choose the size that loses at most this share of MCC."
)
@click.option("--positive", metavar="CLASS", help="Report sensitivity and specificity for it.")
@click.option("--class-weight", type=click.Choice(["balanced"]), help="Weigh all classes alike.")
@click.option("--transform", type=click.Choice(TRANSFORMS), help="Take logarithms of intensities.")
@click.option(
    "--impute", type=click.Choice(IMPUTATIONS), help="What stands in for a missing value."
)
@click.option(
    "--max-missing",
    metavar="SHARE",
    type=float,
    help="Leave out features that miss more than this in every class. "
    f"Default: {FitOptions.max_missing}.",
)
@click.option("--required", metavar="NAME", multiple=True, help="A feature that must be in.")
@click.option("--costs", metavar="NAME=COST", multiple=True, help=f"A feature's cost. {_BY_NAME}")
@click.option("--budget", type=float, help="What the panel may cost.")
@click.option("--bundles", metavar="NAME=A,B", multiple=True, help="Features that come together.")
@click.option("--priors", metavar="NAME=S0", multiple=True, help=f"Prior importance. {_BY_NAME}")
def run(
    data: Path,
    reading: ReadOptions,
    out: Path,
    cores: int | None,
    profile: str | None,
    **given: Any,
) -> None:
    """Find a panel in your table, estimate how well it will do, and fit a model."""
    from sgmlvq.data.reading.reader import read_table
    from sgmlvq.running.launcher import launch, make_plan
    from sgmlvq.study.nested.feasibility import check_study

    if reading.label is None:
        raise InputError("Name the column of classes with --label; `sgmlvq inspect` suggests some.")
    design = {key: value for key in _DESIGN if (value := given.pop(key)) is not None}
    given["bundles"] = {name: [rest] for name, rest in pairs(given["bundles"], "--bundles")}
    given |= {key: numbers(given[key], f"--{key}") for key in ("costs", "priors")}
    name = _dataset_name(data)
    sheet = reading.samples and str(Path(reading.samples).resolve())
    config = {
        "protocol": "nested",
        "datasets": [name],
        "nested": {key: value for key, value in given.items() if value is not None},
        "tables": {name: {**asdict(reading), "data": str(data.resolve()), "samples": sheet}},
        **design,
    }
    settings = make_plan(config).settings
    table = read_table(data, reading)
    check_study(table, settings, name)
    for note in table.notes:
        click.echo(f"Note: {note}", err=True)
    click.echo(
        f"{counted(len(table.samples), 'sample')}, {counted(len(table.features), 'feature')}: "
        f"{settings.repeats} × {settings.folds}-fold nested cross-validation.",
        err=True,
    )
    click.echo(launch(config, out, table, cores, profile))


def _dataset_name(data: Path) -> str:
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", data.name).lstrip("_.-")[:80]
    return name if name and name not in CATALOGUE else "table"


@click.command()
@_workflow_options
@click.option(
    "--datasets",
    metavar="A,B",
    default="wdbc,wine",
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
    out: Path, cores: int | None, profile: str | None, datasets: str, **given: Any
) -> None:
    """Run the paper's experiment: Table 1 and Figure 1."""
    from sgmlvq.running.launcher import launch

    names = [name.strip() for name in datasets.split(",")]
    for name in names:
        if name in CATALOGUE and CATALOGUE[name].notice:
            click.echo(CATALOGUE[name].notice, err=True)
    config = {"datasets": names} | {k: value for k, value in given.items() if value is not None}
    click.echo(launch(config, out, None, cores, profile))
