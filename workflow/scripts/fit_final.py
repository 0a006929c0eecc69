"""Fit the final model."""

from job import running

from sgmlvq.fitting.options import FitOptions
from sgmlvq.study.folder import Study
from sgmlvq.study.nested.fits import fit_final

with running(snakemake):
    study, params = Study.around(snakemake.input[0]), snakemake.params
    fit_final(study, FitOptions(**params.options), params.seed, params.positive)
