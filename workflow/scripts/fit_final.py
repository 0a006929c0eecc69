"""Fit the final model."""

from job import running

from sgmlvq.study.tasks import Task

with running(snakemake) as job:
    job.perform(Task("fit_final"))
