"""Fit one outer fold."""

from job import running

from sgmlvq.config.study import StudyOptions
from sgmlvq.evaluation.folder import Study
from sgmlvq.evaluation.nested.fits import fit_fold

with running(snakemake):
    study = Study.around(snakemake.input[0])
    repeat, fold = int(snakemake.wildcards.repeat), int(snakemake.wildcards.fold)
    fit_fold(study, repeat, fold, StudyOptions(**snakemake.params.options))
