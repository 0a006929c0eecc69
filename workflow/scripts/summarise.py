"""Score a nested study, draw its figures and write its report."""

from job import running

from sgmlvq.report.study import draw_figures, write_report
from sgmlvq.runs.settings import load_settings
from sgmlvq.study.outcome import Outcome
from sgmlvq.study.records import FitFiles, FoldFiles
from sgmlvq.study.summary import write_summary

with running(snakemake) as job:
    given, out = job.input, job.output
    outcome = Outcome.load(
        job.table(),
        load_settings(given.settings),
        FitFiles(given.model, given.path),
        list(map(FoldFiles, *(getattr(given, f"fold_{file}") for file in FoldFiles._fields))),
        *given.batch_fits,
    )
    write_summary(outcome, out.summary, out.panel, out.predictions)
    draw_figures(outcome, out.summary, out.figures)
    write_report(outcome, out.summary, out.figures, out.page)
