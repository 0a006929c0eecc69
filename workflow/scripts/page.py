"""Write the report of the paper's protocol."""

from job import running

from sgmlvq.report.page import write_page

with running(snakemake) as job:
    write_page(job.output.page)
