"""Record the run's provenance."""

from job import running

from sgmlvq.runs.folder import STUDY_FIGURES, figure_files
from sgmlvq.runs.provenance import write_provenance

with running(snakemake) as job:
    target = job.output.provenance
    # Snakemake knows only the figures that every study has.
    figures = [
        file for file in figure_files(target.parent / "figures", STUDY_FIGURES) if file.exists()
    ]
    write_provenance(job.input.settings, [*job.input.results, *figures], job.params.origin, target)
