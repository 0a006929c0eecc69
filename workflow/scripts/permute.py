"""Cross-validate on one shuffle of the labels."""

from job import running

from sgmlvq.study.permutation import write_permutation

with running(snakemake) as job:
    design = job.params.folds, job.params.seed, int(job.wildcards.number)
    write_permutation(job.table(), job.options(), *design, job.output.fits)
