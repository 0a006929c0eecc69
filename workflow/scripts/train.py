"""Train one fold under the paper's protocol."""

from job import running

from sgmlvq.study.folder import Study
from sgmlvq.study.paper.training import train_fold

with running(snakemake):
    repeat, fold = int(snakemake.wildcards.repeat), int(snakemake.wildcards.fold)
    train_fold(Study.around(snakemake.input[0]), repeat, fold, **snakemake.params.training)
