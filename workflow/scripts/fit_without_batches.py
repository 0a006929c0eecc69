"""Fit a model without each batch."""

from job import running

from sgmlvq.fitting.options import FitOptions
from sgmlvq.study.folder import Study
from sgmlvq.study.nested.fits import fit_without_batches

with running(snakemake):
    study = Study.around(snakemake.input[0])
    fit_without_batches(study, FitOptions(**snakemake.params.options), snakemake.params.seed)
