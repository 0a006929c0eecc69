"""Fetch one file of a data set."""

from pathlib import Path

from job import running

from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.io.download import copy_from, download

with running(snakemake):
    target, checksum = Path(snakemake.output[0]), snakemake.params.checksum
    # Not a parameter: where a file came from is no reason to fetch it again.
    if mirror := snakemake.config.get("mirror"):
        copy_from(Path(str(mirror)).expanduser(), checksum, target)
    else:
        download(CATALOGUE[snakemake.wildcards.dataset].address, checksum, target)
