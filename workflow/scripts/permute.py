"""Cross-validate on one shuffle of the labels."""

from job import running

from sgmlvq.study.tasks import Task

with running(snakemake) as job:
    job.perform(Task("permute", (int(job.wildcards.number),)))
