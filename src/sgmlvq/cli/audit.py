"""`sgmlvq audit`: recompute a finished run from its fold folders."""

from pathlib import Path

import click

from sgmlvq.names import counted

_SHOWN = 30


@click.command()
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
def audit(folder: Path) -> None:
    """Recompute a finished run's figures from its fold folders."""
    from sgmlvq.audit import runs

    result = runs.audit(folder)
    if result.problems:
        lines = [f"The audit found {counted(len(result.problems), 'problem')}."]
        raise click.ClickException("\n".join([*lines, *result.problems[:_SHOWN]]))
    click.echo("\n".join([*result.checked, "The audit passed."]))
