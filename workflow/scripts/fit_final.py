"""Fit the final model."""

from job import running

from sgmlvq.config.study import StudyOptions
from sgmlvq.evaluation.folder import Study
from sgmlvq.evaluation.nested.fits import fit_final

with running(snakemake):
    study, params = Study.around(snakemake.input[0]), snakemake.params
    fit_final(study, StudyOptions(**params.options), params.seed, params.positive)
