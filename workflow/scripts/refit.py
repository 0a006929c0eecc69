"""Fit one repeat's folds on fewer samples, or on fewer tables."""

from job import running

from sgmlvq.study.tasks import Task

with running(snakemake) as job:
    job.perform(Task("refit", (int(job.wildcards.repeat), job.wildcards.kind)))
