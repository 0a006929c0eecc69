"""Run the workflow for the command line: in a folder of its own, quietly, with progress."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from sgmlvq.errors import InputError
from sgmlvq.evaluation import provenance
from sgmlvq.io.files import write_text
from sgmlvq.io.store import holds, save_table
from sgmlvq.table import Table
from sgmlvq.workflow import cluster, guard, hooks
from sgmlvq.workflow.plan import LAUNCHED, Plan
from sgmlvq.workflow.progress import Progress
from sgmlvq.workflow.sources import workflow_home

_GIVEN = Path(".snakemake", "given.json")


def make_plan(config: Mapping[str, Any], out: Path = Path()) -> Plan:
    """Check the settings, and return the plan of a run in `out`."""
    plan = Plan({**config, LAUNCHED: os.getpid()}, workflow_home())
    plan.out = out
    return plan


def find_profile(name: str) -> Path:
    """Return the folder of a profile: the user's own, or one that the workflow carries."""
    for folder in (Path(name), workflow_home() / "workflow" / "profiles" / name):
        if any(folder.glob("config*.yaml")) or (folder / "profile.yaml").is_file():
            return folder.resolve()
    raise InputError(f"--profile takes `slurm` or a folder with a config.yaml, not {name!r}.")


def launch(
    config: Mapping[str, Any],
    out: Path,
    table: Table | None,
    cores: int | None,
    profile: str | None,
) -> str:
    """Run the workflow in `out`, on `table` if one is given; return its conclusion."""
    plan = make_plan(config, out)
    arguments = ["--snakefile", str(plan.home / "Snakefile"), "--configfile", str(_GIVEN)]
    if profile:  # on a cluster, Snakemake's --cores would be those of each submission
        arguments += ["--profile", str(find_profile(profile))]
        arguments += ["--jobs", str(cores)] if cores else []
    else:
        arguments += ["--scheduler", "greedy", "--cores", str(cores or _usable_cores())]
    guard.claim(out, "run" if plan.nested else "reproduce")
    held = guard.lock(out)
    try:
        cluster.cancel(out)
        guard.verify(out)
        if table is not None and not holds(plan.study().data, table):
            (out / provenance.FILE).unlink(missing_ok=True)
            save_table(table, plan.study().data)
        write_text(out / _GIVEN, json.dumps({**config, "out": ".", LAUNCHED: os.getpid()}))
        _snakemake(arguments, plan)
        return hooks.conclusion(plan)
    except OSError:
        if full := guard.want_of_space(out):
            raise InputError(full) from None
        raise
    finally:
        cluster.cancel(out)
        guard.sweep(out)
        held.release()


def _usable_cores() -> int:
    from joblib import cpu_count  # it heeds containers and schedulers

    return int(cpu_count())


def _snakemake(arguments: list[str], plan: Plan) -> None:
    """Run Snakemake with its output in a log, and raise what it failed from."""
    path, said = plan.out / "logs" / "snakemake.log", []
    with (
        path.open("w", 1, "utf-8") as log,
        Progress() as progress,
        subprocess.Popen(
            [sys.executable, "-m", "snakemake", *arguments],
            cwd=plan.out,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                log.write(line)
                progress.read(line)
                said.append(line.strip())
        except BaseException:  # on Ctrl-C, Snakemake would wait for its jobs
            _end(process.pid)
            raise
    if process.returncode:
        raise InputError(_cause(plan, said) or f"The workflow stopped early: see {path}.")


def _cause(plan: Plan, said: list[str]) -> str:
    errors = [line.removeprefix("Error: ") for line in said if line.startswith("Error: ")]
    failed = hooks.failed(plan)
    return guard.want_of_space(plan.out, said + failed) or "\n".join(failed or errors)


def _end(pid: int) -> None:
    """Kill a process with its descendants. Each is halted first, so that it starts no more."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        process.suspend()
        for child in process.children():
            _end(child.pid)
        process.kill()
