"""Fit a model without each batch."""

from job import running

from sgmlvq.config.checking import check
from sgmlvq.config.study import StudyOptions
from sgmlvq.study.fits import write_batch_fits

with running(snakemake) as job:
    options = check(StudyOptions, job.params.options)
    write_batch_fits(job.table(), options, job.params.seed, job.output.fits)
