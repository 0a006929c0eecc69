"""Find the tipping points of a repeat's folds."""

from job import running

from sgmlvq.config.l0 import TippingTest
from sgmlvq.io.files import write_json
from sgmlvq.paper.points import find_points
from sgmlvq.paper.records import PathFiles

with running(snakemake) as job:
    given, test = job.input, TippingTest(**job.params.test)
    folds = map(PathFiles, given.split, given.preprocessing, given.trace, given.path)
    for files, target in zip(folds, job.output.points, strict=True):
        write_json(target, find_points(files, test))
