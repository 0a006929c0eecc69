"""Write one row for each data set."""

from job import running

from sgmlvq.files import write_csv
from sgmlvq.store.records import overview

with running(snakemake) as job:
    write_csv(job.output.table, overview(job.input.summaries))
