# Sparse GMLVQ: the paper's experiment, or a nested study. `config.yaml` has the settings.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.20")

# A checkout runs its own library, whichever one is installed.
HOME = Path(workflow.current_basedir.get_path_or_uri(secret_free=True))
sys.path.insert(0, str(HOME / "src"))

from sgmlvq.config.checking import plain
from sgmlvq.evaluation.settings import settings_text, title
from sgmlvq.workflow import hooks
from sgmlvq.workflow.plan import LAUNCHED, NESTED_FIT, NESTED_FOLD, PAPER_FOLD

if LAUNCHED not in config:

    configfile: HOME / "config.yaml"


plan = hooks.prepare(workflow, config, HOME)
settings = plan.settings
FOLD = plan.study().fold("{repeat}", "{fold}")


report: "workflow/captions/workflow.rst"


wildcard_constraints:
    dataset=r"[\w.-]+",
    repeat=r"\d+",
    fold=r"\d+",


rule all:
    input:
        plan.targets,
    localrule: True


include: "workflow/rules/data.smk"
include: f"workflow/rules/{settings.protocol}.smk"
include: "workflow/rules/record.smk"


onstart:
    hooks.on_start(workflow, plan)


onsuccess:
    hooks.on_success(plan)


onerror:
    hooks.on_error(plan)
