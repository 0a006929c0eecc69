"""What happens around a run of the Snakefile: before the jobs, at their start, and at the end."""

import os
import sys
from pathlib import Path
from typing import Any

from sgmlvq.core.compiling import kernels
from sgmlvq.data.catalogue import CATALOGUE
from sgmlvq.data.files import read_json
from sgmlvq.errors import InputError, refusal
from sgmlvq.running import guard, logs
from sgmlvq.running.plan import PREFIX, Plan
from sgmlvq.study import provenance
from sgmlvq.study.nested.verdict import verdict


def prepare(workflow: Any, config: dict[str, Any], home: Path) -> Plan:
    """Check the settings and the folder, and return the plan. Ends the run if either is bad."""
    config[PREFIX] = sys.prefix
    if " " in sys.executable:  # Snakemake starts scripts with this path, unquoted
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = folder + os.pathsep + os.environ["PATH"]
    try:
        plan = Plan(config, home)
        if workflow.is_main_process and workflow.execution_settings is not None:
            _secure(workflow, plan)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {refusal(error)}")
    return plan


def _secure(workflow: Any, plan: Plan) -> None:
    for name in () if plan.flat else plan.settings.datasets:
        plan.inputs(name)
    # Outputs appear whole or not at all, and this lock dies with its process. So after a crash
    # the same command can simply be run again.
    workflow.dag_settings.force_incomplete = True
    if workflow.output_settings.dryrun:
        return
    workflow.execution_settings.lock = False
    workflow.sgmlvq_lock = guard.lock(plan.out)
    if not (workflow.dag_settings.forceall or plan.flat):
        for root in plan.roots():
            guard.verify(root)


def on_start(workflow: Any, plan: Plan) -> None:
    """Clear away what an earlier run left, and compile the kernels before the jobs fan out."""
    for folder in {*plan.roots(), plan.out / "downloads"}:
        guard.sweep(folder)
    for path in logs.failures(plan.out / "logs" / plan.settings.protocol):
        path.unlink()
    planned = {Path(file) for job in workflow.dag.needrun_jobs() for file in job.output}
    for root in plan.roots():  # until it is finished again, nothing vouches for this folder
        if any(file.is_relative_to(root) for file in planned):
            (root / provenance.FILE).unlink(missing_ok=True)
    for name, dataset in CATALOGUE.items():
        if dataset.notice and planned.intersection(plan.downloads({"dataset": name})):
            print(dataset.notice, file=sys.stderr)
    if not workflow.deployment_settings.deployment_method:  # else the jobs have their own numba
        kernels()


def conclusion(plan: Plan) -> str:
    """Return the last lines of a run: Table 1, or each data set's verdict."""
    parts = []
    for name in plan.settings.datasets if plan.nested else plan.settings.datasets[:1]:
        root = plan.root(name)
        if (root / provenance.FILE).exists():  # a run may have been asked for single files
            if plan.nested:
                text = "\n".join(
                    [*([] if plan.flat else [name]), *verdict(read_json(root / "summary.json")), ""]
                )
            else:
                text = (root / "table1.md").read_text("utf-8")
            parts.append(f"{text}Report: {root / 'report.html'}")
    return "\n\n".join(parts)


def on_success(plan: Plan) -> None:
    """Show the results."""
    print(f"\n{conclusion(plan)}\n", flush=True)


def on_error(plan: Plan) -> None:
    """Name the jobs that failed, with their logs."""
    for line in logs.failures_in_words(plan.out / "logs" / plan.settings.protocol):
        print(f"Error: {line}", file=sys.stderr)
