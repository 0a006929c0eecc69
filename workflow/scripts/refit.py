"""Fit one repeat's folds on fewer samples, or on fewer tables."""

from job import running

from sgmlvq.study.refits import write_refits

with running(snakemake) as job:
    write_refits(job.table(), job.options(), job.input.splits, job.params.folds, job.output.refits)
