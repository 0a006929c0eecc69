"""Fit a model without each batch."""

from job import running

from sgmlvq.config.study import StudyOptions
from sgmlvq.evaluation.folder import Study
from sgmlvq.evaluation.nested.fits import fit_without_batches

with running(snakemake):
    study = Study.around(snakemake.input[0])
    fit_without_batches(study, StudyOptions(**snakemake.params.options), snakemake.params.seed)
