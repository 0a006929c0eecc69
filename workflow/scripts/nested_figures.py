"""Draw a nested study's figures."""

from pathlib import Path

from job import running

from sgmlvq.report.nested_figures import draw

with running(snakemake):
    figures = Path(snakemake.output[0])
    draw(figures.parent, figures)
