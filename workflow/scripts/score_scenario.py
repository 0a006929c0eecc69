"""Find the tipping points of a scenario's folds on one data set."""

from job import running

from sgmlvq.config.l0 import TippingTest
from sgmlvq.io.files import write_json
from sgmlvq.paper.points import find_points
from sgmlvq.paper.records import RunFiles

with running(snakemake) as job:
    test, unseen = TippingTest(**job.params.test), job.table() if job.params.unseen else None
    for run in RunFiles.listed(vars(job.input) | vars(job.output)):
        write_json(run.points, find_points(run.training, test, unseen))
