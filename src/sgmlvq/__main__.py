"""`python -m sgmlvq` is the `sgmlvq` command."""

from sgmlvq.cli.main import main

main(prog_name="sgmlvq")
