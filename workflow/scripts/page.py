"""Write the report of the paper's protocol."""

from job import running

from sgmlvq.evaluation.paper.records import RunFiles
from sgmlvq.evaluation.settings import load_settings
from sgmlvq.io.store import load_table
from sgmlvq.report.paper_content import write_page

with running(snakemake) as job:
    given = job.input
    write_page(
        load_settings(given.settings),
        [load_table(file.parent) for file in given.names],
        RunFiles.listed(vars(given)),
        given.figures,
        given.sensitivity,
        job.output.page,
    )
