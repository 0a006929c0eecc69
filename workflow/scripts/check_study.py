"""Refuse settings that do not fit a data set, and check its table."""

import yaml
from job import running

from sgmlvq.checks.registry import write_findings
from sgmlvq.config.run import Settings
from sgmlvq.study.feasibility import check_study

with running(snakemake) as job:
    table, settings = job.table(), Settings.of(yaml.safe_load(job.params.settings))
    check_study(table, settings, settings.datasets[0])
    write_findings(table, settings.study(settings.datasets[0]), job.output.checked)
