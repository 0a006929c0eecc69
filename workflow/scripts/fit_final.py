"""Fit the final model."""

from job import running

from sgmlvq.study.fits import write_final_fit

with running(snakemake) as job:
    write_final_fit(job.table(), job.options(), job.params.seed, job.output.model.parent)
