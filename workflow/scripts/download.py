"""Fetch one file of a data set."""

from pathlib import Path

from job import running

from sgmlvq.config.run import Settings
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.io.download import copy_from, download

with running(snakemake) as job:
    # The mirror is not a parameter, because a change of mirror is no reason to fetch a file again.
    if mirror := Settings.of({"mirror": snakemake.config.get("mirror")}).mirror:
        copy_from(Path(mirror).expanduser(), job.params.checksum, job.output.file)
    else:
        download(CATALOGUE[job.wildcards.dataset].address, job.params.checksum, job.output.file)
