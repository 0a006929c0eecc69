"""Train one fold under the paper's protocol."""

from job import running

from sgmlvq.config.l0 import TippingTest
from sgmlvq.config.paper import PaperOptions
from sgmlvq.evaluation.paper.records import PathFiles
from sgmlvq.evaluation.paper.training import train_fold

with running(snakemake) as job:
    training = job.params.training
    train_fold(
        job.table(),
        job.input.splits,
        int(job.wildcards.fold),
        PathFiles(**vars(job.output)),
        PaperOptions(**training["paper"]),
        training["stand_in"],
        training["stop"] and TippingTest(**training["stop"]),
    )
