"""`sgmlvq inspect`: show how a table is understood."""

import click


@click.command()
def inspect() -> None:
    """Show how a table is understood."""
