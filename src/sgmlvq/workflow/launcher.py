"""Run the workflow for `sgmlvq run` and `sgmlvq reproduce`, in a folder of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from joblib import cpu_count

from sgmlvq.errors import InputError
from sgmlvq.io.files import write_text
from sgmlvq.io.store import holds, save_table
from sgmlvq.runs import provenance
from sgmlvq.runs.settings import FILE, settings_text
from sgmlvq.table import Table
from sgmlvq.workflow import cluster, guard, jobs
from sgmlvq.workflow.conclusion import conclusion
from sgmlvq.workflow.plan import LAUNCHED, Plan
from sgmlvq.workflow.sources import workflow_home
from sgmlvq.workflow.splits import changed_splits

_CONFIG = Path(".snakemake", "given.json")
_STANDARD_ERROR = 2


def _find_profile(name: str) -> Path:
    """Return the folder of a profile: the user's own, or one that comes with the workflow."""
    for folder in (Path(name), workflow_home() / "workflow" / "profiles" / name):
        if any(folder.glob("config*.yaml")) or (folder / "profile.yaml").is_file():
            return folder.resolve()
    raise InputError(f"--profile takes `slurm` or a folder with a config.yaml, not {name!r}.")


def _arguments(cores: int | None, profile: str | None) -> list[str]:
    words = ["--snakefile", str(workflow_home() / "Snakefile"), "--configfile", str(_CONFIG)]
    words += ["--logger", "sgmlvq", "--workflow-profile", "none", "--nolock", "--rerun-incomplete"]
    if profile:  # On a cluster, Snakemake's --cores would be those of each submission.
        limit = ["--jobs", str(cores)] if cores else []
        return [*words, "--profile", str(_find_profile(profile)), *limit]
    return [*words, "--scheduler", "greedy", "--cores", str(cores or cpu_count())]


def launch(
    config: Mapping[str, Any],
    out: Path,
    cores: int | None,
    profile: str | None,
    table: Table | None = None,
    inputs: Mapping[str, str] | None = None,
) -> str:
    """Run the workflow in `out`, and return its conclusion.

    `sgmlvq run` gives the `table` that it has read, and the checksums of its files as `inputs`.
    """
    config = {**config, "out": ".", LAUNCHED: {"pid": os.getpid(), "inputs": inputs}}
    plan, arguments = Plan(config, workflow_home()), _arguments(cores, profile)
    plan.out = out
    guard.claim(out, "run" if plan.nested else "reproduce")
    with guard.locked(out):
        try:
            cluster.cancel(out)
            guard.verify(out)
            _announce_replacement(plan)
            if table is not None:
                _store(table, plan)
            write_text(out / _CONFIG, json.dumps(config))
            _run_snakemake(arguments, plan)
            return conclusion(plan)
        except OSError:
            if full := guard.lack_of_space(out):
                raise InputError(full) from None
            raise
        finally:
            cluster.cancel(out)
            guard.remove_unfinished(out)


def _announce_replacement(plan: Plan) -> None:
    """Say so if a finished run with other settings is about to be replaced."""
    stored, text = plan.out / FILE, settings_text(plan.settings, plan.settings.datasets)
    finished = (plan.out / provenance.FILE).exists() and stored.exists()
    if finished and stored.read_text("utf-8") != text:
        print(f"Note: The run in {plan.out} had other settings, and is replaced.", file=sys.stderr)


def _store(table: Table, plan: Plan) -> None:
    """Store the table and its splits. What is there already is left alone, and reruns nothing."""
    out, settings = plan.out, plan.settings
    splits = changed_splits(table, settings.folds, settings.seeds, out)
    if (new := not holds(out / "data", table)) or splits:
        (out / provenance.FILE).unlink(missing_ok=True)
    if new:
        save_table(table, out / "data")
    for path, text in splits.items():
        write_text(path, text)


def _run_snakemake(arguments: list[str], plan: Plan) -> None:
    """Show Snakemake's progress, keep its log, and raise `InputError` with any failure's cause."""
    own_logs, log = plan.out / ".snakemake" / "log", plan.out / "logs" / "snakemake.log"
    earlier_logs = set(own_logs.glob("*.log"))
    for path in jobs.failed_logs(plan.logs):
        path.unlink()  # Otherwise it would be blamed if Snakemake stops before `onstart`.
    with subprocess.Popen(
        [sys.executable, "-m", "snakemake", *arguments],
        cwd=plan.out,
        env={name: value for name, value in os.environ.items() if name != "SNAKEMAKE_PROFILE"},
        stdin=subprocess.DEVNULL,
        stdout=_STANDARD_ERROR,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    ) as process:
        try:
            errors = process.communicate()[1]
        except BaseException:  # On Ctrl-C, Snakemake would wait for its jobs.
            _kill_tree(process.pid)
            raise
    if process.returncode and (full := guard.lack_of_space(plan.out, [errors])):
        raise InputError(full)
    new_logs = sorted(set(own_logs.glob("*.log")) - earlier_logs)
    write_text(log, "".join(path.read_text(errors="replace") for path in new_logs) + errors)
    if process.returncode:
        killed = f"Snakemake was killed by signal {-process.returncode}."
        cause = killed if process.returncode < 0 else errors.strip()
        stopped = f"The workflow stopped early.\n{cause}\nLog: {log}"
        raise InputError("\n".join(jobs.failures(plan.logs)) or stopped)


def _kill_tree(pid: int) -> None:
    """Kill a process and its descendants. Each is suspended first, so that it starts no more."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        process.suspend()
        for child in process.children():
            _kill_tree(child.pid)
        process.kill()
