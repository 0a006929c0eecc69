"""Assign the samples to the folds of one repeat."""

from job import running

from sgmlvq.evaluation.splitting import write_outer_folds

with running(snakemake) as job:
    write_outer_folds(job.table(), job.params.folds, job.params.seed, job.output.splits)
