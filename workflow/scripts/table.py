"""Write Table 1."""

from pathlib import Path

from job import running

from sgmlvq.evaluation.paper.publishing import publish

with running(snakemake):
    results = Path(snakemake.output[0]).parent
    publish(results, results)
