"""Fit the final model without one of several tables."""

from job import running

from sgmlvq.study.tasks import Task

with running(snakemake) as job:
    job.perform(Task("fit_without_table", (job.wildcards.table,)))
