"""Fit one outer fold, or all outer folds of a repeat."""

from job import running

from sgmlvq.config.checking import check
from sgmlvq.config.study import StudyOptions
from sgmlvq.study.fits import write_fold_fit

with running(snakemake) as job:
    table, options, splits = job.table(), check(StudyOptions, job.params.options), job.input.splits
    for fold in job.params.folds:
        write_fold_fit(table, options, splits, fold, splits.parent / f"fold-{fold}")
