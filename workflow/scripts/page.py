"""Write the report."""

from pathlib import Path

from job import running

from sgmlvq.report.page import write_page

with running(snakemake):
    write_page(Path(snakemake.output[0]))
