"""Write the effective settings."""

from job import running

from sgmlvq.files import write_text

with running(snakemake) as job:
    write_text(job.output.settings, job.params.text)
