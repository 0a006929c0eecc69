"""Score a nested study, draw its figures and write its report."""

from job import running

from sgmlvq.report.study import study_page, summary_of
from sgmlvq.store.records import open_study, write_report, write_summary

with running(snakemake) as job:
    study = open_study(root := job.output.summary.parent)
    write_summary(root, study, summary := summary_of(study))
    write_report(root, lambda figures: study_page(study, summary, figures))
