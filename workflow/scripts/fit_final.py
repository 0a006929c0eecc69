"""Fit the final model."""

from job import running

from sgmlvq.config.checking import check
from sgmlvq.config.study import StudyOptions
from sgmlvq.study.fits import write_final_fit

with running(snakemake) as job:
    options = check(StudyOptions, job.params.options)
    write_final_fit(job.table(), options, job.params.seed, job.output.model.parent)
