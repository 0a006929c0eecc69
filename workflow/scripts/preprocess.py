"""Store one data set as a table."""

from pathlib import Path

from job import running

from sgmlvq.config.reading import ReadOptions
from sgmlvq.io.datasets import load_dataset
from sgmlvq.io.reading.reader import read_table
from sgmlvq.io.store import save_table

with running(snakemake):
    if source := snakemake.params.source:
        table = read_table(Path(source["data"]), ReadOptions(**source["reading"]))
    else:
        paths = {Path(file).name: Path(file) for file in snakemake.input}
        table = load_dataset(snakemake.wildcards.dataset, paths)
    save_table(table, Path(snakemake.output[0]).parent)
