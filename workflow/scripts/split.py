"""Assign the samples to the folds of one repeat."""

from job import running

from sgmlvq.files import checksum
from sgmlvq.store.folder import write_repeat

with running(snakemake) as job:
    key = f"{job.input.stamp.name}-{checksum(job.input.table[0])}"
    repeat = int(job.wildcards.repeat)
    write_repeat(job.table(), job.params.folds, job.params.seeds, repeat, key, job.output.splits)
