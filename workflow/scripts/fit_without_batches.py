"""Fit a model without each batch."""

from job import running

from sgmlvq.study.fits import write_batch_fits

with running(snakemake) as job:
    write_batch_fits(job.table(), job.options(), job.params.seed, job.output.fits)
