"""What happens around a run of the Snakefile: before the jobs, at their start, and at the end."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sgmlvq.core.compiling import kernels
from sgmlvq.errors import InputError, refusal
from sgmlvq.evaluation import provenance
from sgmlvq.evaluation.nested.verdict import verdict
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.io.files import read_json
from sgmlvq.workflow import cluster, guard, lifeline, logs
from sgmlvq.workflow.plan import LAUNCHED, PARENT, Plan

_NEEDS_QUOTES = re.compile(r"[^\w.:/\\@+-]")
_NAMED = 5


def prepare(workflow: Any, config: dict[str, Any], home: Path) -> Plan:
    """Check the settings and the folder, and return the plan. Ends the run if either is bad."""
    config[PARENT] = {"prefix": sys.prefix, "pid": os.getpid()}
    if _NEEDS_QUOTES.search(sys.executable):  # Snakemake starts scripts with this path, unquoted
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = folder + os.pathsep + os.environ["PATH"]
    with _refusing():
        plan = Plan(config, home)
    execute = workflow.execute

    # Snakemake settles how to run after it has read the Snakefile, and `onstart` comes too late.
    def execute_securely(*arguments: Any, **options: Any) -> Any:
        with _refusing():
            _secure(workflow, plan, config.get(LAUNCHED))
        return execute(*arguments, **options)

    if workflow.is_main_process:
        workflow.execute = execute_securely
    return plan


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {refusal(error)}")


def _secure(workflow: Any, plan: Plan, launcher: int | None) -> None:
    for name in () if plan.flat else plan.settings.datasets:
        plan.inputs(name)
    # Outputs appear whole or not at all, and this lock dies with its process. So after a crash
    # the same command can simply be run again.
    workflow.dag_settings.force_incomplete = True
    if workflow.output_settings.dryrun:
        return
    workflow.execution_settings.lock = False
    if launcher:  # it holds the lock, and has checked the folder
        lifeline.follow(launcher)
    else:
        workflow.sgmlvq_lock = guard.lock(plan.out)
        cluster.cancel(plan.out)
        for root in () if workflow.dag_settings.forceall else plan.roots():
            guard.verify(root)
    for name in plan.settings.datasets:
        guard.discard_unfinished(plan.figures(name))
    for path in logs.failures(plan.out / "logs" / plan.settings.protocol):
        path.unlink()  # else it would be blamed for whatever stops this run


def on_start(workflow: Any, plan: Plan) -> None:
    """Clear away what an earlier run left, and compile the kernels before the jobs fan out."""
    cluster.remember(workflow, plan.out)
    roots = set(plan.roots())
    for folder in {*roots, plan.out / "downloads"}:
        guard.sweep(folder)
    planned = {Path(file) for job in workflow.dag.needrun_jobs() for file in job.output}
    # Should the run fail, no old table, report or provenance stays beside new folds.
    for root in roots & {folder for file in planned for folder in file.parents}:
        (root / provenance.FILE).unlink(missing_ok=True)
    for file in planned:
        if file.parent in roots and file.is_file():
            file.unlink()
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
    cluster.forget(plan.out)
    print(f"\n{conclusion(plan)}\n", flush=True)


def failed(plan: Plan) -> list[str]:
    """Name the first jobs that failed, with their causes and logs."""
    lines = logs.failures_in_words(plan.out / "logs" / plan.settings.protocol)
    return lines[:_NAMED] + ([f"{len(lines) - _NAMED} more failed."] if lines[_NAMED:] else [])


def on_error(plan: Plan) -> None:
    """Leave nothing in a cluster's queue, and say what went wrong."""
    cluster.cancel(plan.out)
    lines = failed(plan)
    for line in [full] if (full := guard.want_of_space(plan.out, lines)) else lines:
        print(f"Error: {line}", file=sys.stderr)
