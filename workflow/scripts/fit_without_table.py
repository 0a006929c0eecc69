"""Fit the final model without one of several tables."""

from job import running

from sgmlvq.study.fits import write_final_fit

with running(snakemake) as job:
    folder = job.output.model.parent
    write_final_fit(job.table(), job.options(), job.params.seed, folder, job.wildcards.table)
