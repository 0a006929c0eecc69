"""Train the folds of one repeat under a scenario."""

from job import running

from sgmlvq.paper.records import PathFiles
from sgmlvq.paper.training import Training, train_fold

with running(snakemake) as job:
    table, training, out = job.table(), Training(**job.params.training), job.output
    for fold, files in enumerate(map(PathFiles, out.split, out.preprocessing, out.trace, out.path)):
        train_fold(table, training, job.input.splits, fold, files)
