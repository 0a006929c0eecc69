"""Fit one outer fold, or all outer folds of a repeat."""

from job import running

from sgmlvq.study.tasks import Task

with running(snakemake) as job:
    for fold in job.params.folds:
        job.perform(Task("fit_fold", (int(job.wildcards.repeat), fold)))
