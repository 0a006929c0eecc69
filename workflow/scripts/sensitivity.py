"""Write Table 1 for every scenario, and draw it."""

from job import running

from sgmlvq.evaluation.paper.sensitivity import sensitivity
from sgmlvq.evaluation.settings import load_settings
from sgmlvq.io.files import write_csv
from sgmlvq.report.sensitivity import draw_sensitivity

with running(snakemake) as job:
    settings = load_settings(job.input.settings)
    rows = sensitivity(settings, job.input.points)
    write_csv(job.output.table, rows)
    draw_sensitivity(rows, settings, job.output.png)
