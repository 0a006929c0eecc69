"""Train the folds of one repeat under a scenario."""

from functools import partial

from job import running

from sgmlvq.paper.records import PathFiles
from sgmlvq.paper.training import Training, train_fold
from sgmlvq.workflow.checkpoints import write_in_turn

with running(snakemake) as job:
    given, out = job.input, job.output
    train = partial(train_fold, job.table(), Training(**job.params.training), given.splits)
    folds = list(map(PathFiles, out.split, out.preprocessing, out.trace, out.path))
    write_in_turn(train, folds, [*given.table, given.splits, given.stamp])
