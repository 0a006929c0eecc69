"""The flags that say how to read a table, shared by every command that reads one."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from sgmlvq.data.reading.options import ReadOptions

_LIST = "Repeat it, or separate names by commas."
_FLAGS = (
    click.option("--label", metavar="COL", help="The column that holds the classes."),
    click.option(
        "--samples",
        metavar="SHEET",
        type=click.Path(dir_okay=False),
        help="A sample sheet, joined to the table by sample name.",
    ),
    click.option(
        "--group", metavar="COL", help="Samples that belong together, such as one patient's."
    ),
    click.option("--batch", metavar="COL", help="The batch, plate or site of each sample."),
    click.option("--id", metavar="COL", help="The column that names the samples."),
    click.option("--drop", metavar="COL", multiple=True, help=f"Leave a column out. {_LIST}"),
    click.option(
        "--keep",
        metavar="COL",
        multiple=True,
        help=f"Use a column that was set aside, or one of the sample sheet. {_LIST}",
    ),
    click.option("--classes", metavar="CLASS", multiple=True, help=f"Use only these. {_LIST}"),
    click.option(
        "--worksheet", metavar="NAME", help="The worksheet. Default: the one with the label."
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark, where the file leaves it open.",
    ),
    click.option(
        "--encoding", metavar="NAME", help="The encoding, if neither Unicode nor Windows-1252."
    ),
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add a flag for each field of `ReadOptions`, and pass them on as one argument, `reading`."""

    @functools.wraps(command)
    def gather(*args: Any, **given: Any) -> Any:
        reading = ReadOptions(**{f.name: given.pop(f.name) for f in fields(ReadOptions)})
        return command(*args, reading=reading, **given)

    decorated: Callable[..., Any] = gather
    for flag in reversed(_FLAGS):
        decorated = flag(decorated)
    return decorated
