"""Store one data set as a table."""

from pathlib import Path

from job import running

from sgmlvq.config.checking import check
from sgmlvq.config.reading import ReadOptions
from sgmlvq.io.datasets import load_dataset
from sgmlvq.io.reading.reader import read_table
from sgmlvq.io.store import save_table

with running(snakemake) as job:
    if source := job.params.source:
        options = check(ReadOptions, source["reading"])
        table = read_table(Path(source["data"]), options, source["required"])
    else:
        files = {file.name: file for file in job.input.downloads}
        table = load_dataset(job.wildcards.dataset, files)
    save_table(table, job.output.table[0].parent)
