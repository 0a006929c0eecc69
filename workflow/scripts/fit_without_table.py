"""Fit the final model without one of several tables."""

from job import running

from sgmlvq.study.fits import write_fit_without

with running(snakemake) as job:
    folder = job.output.model.parent
    write_fit_without(job.table(), job.options(), job.params.seed, job.wildcards.table, folder)
