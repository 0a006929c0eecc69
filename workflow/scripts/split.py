"""Assign the samples to the folds of one repeat."""

from job import running

from sgmlvq.evaluation.folder import Study
from sgmlvq.evaluation.splitting import write_splits

with running(snakemake):
    study = Study.around(snakemake.input[0])
    write_splits(study, int(snakemake.wildcards.repeat), **snakemake.params.design)
