"""Record the run's provenance."""

from job import running

from sgmlvq.runs.provenance import write_provenance

with running(snakemake) as job:
    given = job.input
    write_provenance(given.settings, given.results, job.params.origin, job.output.provenance)
