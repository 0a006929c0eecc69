"""Fit one outer fold, or all outer folds of a repeat."""

from job import running

from sgmlvq.study.fits import write_fold_fit

with running(snakemake) as job:
    table, options, splits = job.table(), job.options(), job.input.splits
    for fold in job.params.folds:
        write_fold_fit(table, options, splits, fold, splits.parent / f"fold-{fold}")
