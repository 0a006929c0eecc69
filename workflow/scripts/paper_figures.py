"""Draw one data set's figures under the paper's protocol."""

from job import running

from sgmlvq.evaluation.folder import Study
from sgmlvq.report.paper_figures import draw

with running(snakemake) as job:
    draw(Study.around(job.input.table[0]), job.output.figures, **job.params.design)
