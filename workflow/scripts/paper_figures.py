"""Draw one data set's figures under the paper's protocol."""

from pathlib import Path

from job import running

from sgmlvq.evaluation.folder import Study
from sgmlvq.report.paper_figures import draw

with running(snakemake):
    draw(Study.around(snakemake.input[0]), Path(snakemake.output[0]), **snakemake.params.design)
