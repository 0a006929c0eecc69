"""Find one fold's tipping points."""

from job import running

from sgmlvq.config.l0 import TippingTest
from sgmlvq.evaluation.paper.points import find_points
from sgmlvq.evaluation.paper.records import PathFiles
from sgmlvq.io.files import write_json

with running(snakemake) as job:
    given = job.input
    files = PathFiles(given.split, given.preprocessing, given.trace, given.path)
    write_json(job.output.points, find_points(files, TippingTest(**job.params.test)))
