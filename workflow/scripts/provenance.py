"""Record the run's provenance."""

from pathlib import Path

from job import running

from sgmlvq.evaluation.provenance import record

with running(snakemake):
    record(Path(snakemake.output[0]).parent, map(Path, snakemake.input), snakemake.params.origin)
