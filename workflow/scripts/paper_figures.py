"""Draw one data set's figures under the paper's protocol."""

from job import running

from sgmlvq.paper.records import RunFiles
from sgmlvq.report.paper import draw

with running(snakemake) as job:
    folder = job.output.figures[0].parent
    draw(job.table(), RunFiles.listed(vars(job.input)), folder, **job.params.design)
