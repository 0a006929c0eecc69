"""Fit one outer fold."""

from job import running

from sgmlvq.fitting.options import FitOptions
from sgmlvq.study.folder import Study
from sgmlvq.study.nested.fits import fit_fold

with running(snakemake):
    study = Study.around(snakemake.input[0])
    repeat, fold = int(snakemake.wildcards.repeat), int(snakemake.wildcards.fold)
    fit_fold(study, repeat, fold, FitOptions(**snakemake.params.options))
