"""Find one fold's tipping points."""

from pathlib import Path

from job import running

from sgmlvq.config.l0 import TippingTest
from sgmlvq.evaluation.paper.points import write_points

with running(snakemake):
    write_points(Path(snakemake.output[0]).parent, TippingTest(**snakemake.params.test))
