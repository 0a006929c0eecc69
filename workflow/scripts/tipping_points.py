"""Find one fold's tipping points."""

from pathlib import Path

from job import running

from sgmlvq.core.schedule import Test
from sgmlvq.study.paper.points import write_points

with running(snakemake):
    write_points(Path(snakemake.output[0]).parent, Test(**snakemake.params.test))
