"""Write one row for each data set."""

from job import running

from sgmlvq.evaluation.nested.overview import overview
from sgmlvq.io.files import write_csv

with running(snakemake) as job:
    write_csv(job.output.table, overview(job.input.summaries))
