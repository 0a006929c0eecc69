"""Write the effective settings."""

from pathlib import Path

from job import running

from sgmlvq.io.files import write_text

with running(snakemake):
    write_text(Path(snakemake.output[0]), snakemake.params.text)
