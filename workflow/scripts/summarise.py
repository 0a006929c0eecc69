"""Score a nested study, draw its figures and write its report."""

from job import running

from sgmlvq.report.study import write_report, write_summary
from sgmlvq.study.outcome import Outcome

with running(snakemake) as job:
    outcome = Outcome(job.output.summary.parent)
    write_report(outcome, write_summary(outcome))
