"""Train one fold under the paper's protocol."""

from job import running

from sgmlvq.paper.records import PathFiles
from sgmlvq.paper.training import Training, train_fold

with running(snakemake) as job:
    training, files = Training(**job.params.training), PathFiles(**vars(job.output))
    train_fold(job.table(), training, job.input.splits, int(job.wildcards.fold), files)
