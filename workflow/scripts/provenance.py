"""Record the run's provenance."""

from pathlib import Path

from job import running

from sgmlvq.runs.folder import optional_files
from sgmlvq.runs.provenance import write_provenance
from sgmlvq.runs.written import written

with running(snakemake) as job:
    target = job.output.provenance
    optional = written(target.parent).intersection(optional_files(target.parent))
    results = [*job.input.results, *filter(Path.exists, optional)]
    write_provenance(job.input.settings, results, job.params.origin, target)
