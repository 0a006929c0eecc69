"""Find the tipping points of a repeat's folds."""

from job import running

from sgmlvq.files import write_json
from sgmlvq.options import TippingTest
from sgmlvq.paper.records import PathFiles, find_points

with running(snakemake) as job:
    given, test = job.input, TippingTest(**job.params.test)
    folds = map(PathFiles, given.split, given.preprocessing, given.trace, given.path)
    for files, target in zip(folds, job.output.points, strict=True):
        write_json(target, find_points(files, test))
