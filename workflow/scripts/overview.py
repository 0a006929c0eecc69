"""Write one row for each data set."""

from pathlib import Path

from job import running

from sgmlvq.data.files import write_csv
from sgmlvq.study.nested.overview import overview

with running(snakemake):
    write_csv(Path(snakemake.output[0]), overview(map(Path, snakemake.input)))
