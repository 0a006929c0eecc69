"""Write one row for each data set."""

from job import running

from sgmlvq.io.files import write_csv
from sgmlvq.runs.stored import overview

with running(snakemake) as job:
    write_csv(job.output.table, overview(job.input.summaries))
