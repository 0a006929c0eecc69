"""Find the tipping points of a scenario's folds on one data set."""

from job import running

from sgmlvq.files import write_json
from sgmlvq.options import TippingTest
from sgmlvq.paper.records import RunFiles, find_points

with running(snakemake) as job:
    test, unseen = TippingTest(**job.params.test), job.table() if job.params.unseen else None
    for run in RunFiles.listed(vars(job.input) | vars(job.output)):
        write_json(run.points, find_points(run.training, test, unseen))
