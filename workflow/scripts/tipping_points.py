"""Find one fold's tipping points."""

from job import running

from sgmlvq.config.l0 import TippingTest
from sgmlvq.evaluation.paper.points import points_in
from sgmlvq.io.files import write_json

with running(snakemake) as job:
    given, test = job.input, TippingTest(**job.params.test)
    write_json(job.output.points, points_in(given.trace, given.path, given.preprocessing, test))
