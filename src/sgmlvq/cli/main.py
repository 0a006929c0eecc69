"""The `sgmlvq` command. Heavy imports wait inside the subcommands, so help answers at once."""

from typing import Any

import click

from sgmlvq import __version__
from sgmlvq.cli.inspect import inspect
from sgmlvq.errors import InputError


class _Commands(click.Group):
    """Turns a user's mistake, or a refusal by the file system, into one sentence."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="sgmlvq")
def main() -> None:
    """Find the few measurements that tell classes apart, and how well they will do."""


main.add_command(inspect)
