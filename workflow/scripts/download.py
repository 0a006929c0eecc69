"""Fetch one file of a data set."""

from pathlib import Path

from job import running

from sgmlvq.catalogue import CATALOGUE
from sgmlvq.read.datasets import copy_from, download
from sgmlvq.settings import Settings

with running(snakemake) as job:
    # The mirror is not a parameter, because a change of mirror is no reason to fetch a file again.
    if mirror := Settings.of({"mirror": snakemake.config.get("mirror")}).mirror:
        copy_from(Path(mirror).expanduser(), job.params.checksum, job.output.file)
    else:
        download(CATALOGUE[job.wildcards.dataset].address, job.params.checksum, job.output.file)
