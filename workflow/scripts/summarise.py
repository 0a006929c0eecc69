"""Score a nested study."""

from pathlib import Path

from job import running

from sgmlvq.evaluation.nested.summary import publish

with running(snakemake):
    root = Path(snakemake.output[0]).parent
    publish(root, root)
