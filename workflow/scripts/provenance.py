"""Record the run's provenance."""

from pathlib import Path

from job import running

from sgmlvq.runs.folder import optional_files
from sgmlvq.runs.provenance import write_provenance

with running(snakemake) as job:
    target = job.output.provenance
    results = [*job.input.results, *filter(Path.exists, optional_files(target.parent))]
    write_provenance(job.input.settings, results, job.params.origin, target)
