"""Write one row for each data set."""

from pathlib import Path

from job import running

from sgmlvq.evaluation.nested.overview import overview
from sgmlvq.io.files import write_csv

with running(snakemake):
    write_csv(Path(snakemake.output[0]), overview(map(Path, snakemake.input)))
