"""Fit one outer fold, or all outer folds of a repeat."""

from functools import partial

from job import running

from sgmlvq.config.checking import check
from sgmlvq.config.study import StudyOptions
from sgmlvq.study.fits import write_fold_fit
from sgmlvq.study.records import FoldFiles
from sgmlvq.workflow.checkpoints import write_in_turn

with running(snakemake) as job:
    options, out = check(StudyOptions, job.params.options), job.output
    fit = partial(write_fold_fit, job.table(), options, job.input.splits)
    folds = list(map(FoldFiles, out.model, out.path, out.split, out.predictions, out.baselines))
    if fold := job.wildcards.get("fold"):
        fit(int(fold), folds[0])
    else:
        write_in_turn(fit, folds, [*job.input.table, job.input.splits, job.input.stamp])
