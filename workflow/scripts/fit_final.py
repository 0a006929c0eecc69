"""Fit the final model."""

from job import running

from sgmlvq.config.checking import check
from sgmlvq.config.study import StudyOptions
from sgmlvq.study.fits import write_final_fit
from sgmlvq.study.records import FitFiles

with running(snakemake) as job:
    files = FitFiles(job.output.model, job.output.path)
    write_final_fit(job.table(), check(StudyOptions, job.params.options), job.params.seed, files)
