"""Assign the samples to the folds of one repeat."""

from job import running

from sgmlvq.workflow.splits import write_splits

with running(snakemake) as job:
    repeat, inputs = int(job.wildcards.repeat), [*job.input.table, job.input.stamp]
    write_splits(job.table(), job.params.folds, job.params.seeds, repeat, inputs, job.output.splits)
