"""Refuse settings that do not fit a data set."""

import yaml
from job import running

from sgmlvq.config.run import Settings
from sgmlvq.study.feasibility import check_study

with running(snakemake) as job:
    settings = Settings.of(yaml.safe_load(job.params.settings))
    check_study(job.table(), settings, job.wildcards.dataset)
