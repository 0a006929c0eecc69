"""Run the workflow for the command line: in a folder of its own, quietly, with progress."""

import json
import os
import re
import shutil
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import psutil

from sgmlvq.core.compiling import kernels
from sgmlvq.data.files import write_text
from sgmlvq.data.store import holds, save_table
from sgmlvq.data.table import Table
from sgmlvq.errors import InputError
from sgmlvq.running import guard, hooks, logs
from sgmlvq.running.plan import LAUNCHED, Plan
from sgmlvq.running.sources import workflow_home
from sgmlvq.study import provenance

_STEPS = re.compile(rb"(\d+) of (\d+) steps")
_NEARLY_FULL = 1 << 20


def make_plan(config: Mapping[str, Any], out: Path = Path()) -> Plan:
    """Check the settings, and return the plan of a run in `out`."""
    plan = Plan({**config, LAUNCHED: True}, workflow_home())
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
    plan, log = make_plan(config, out), out / "logs" / "snakemake.log"
    arguments = [
        "--snakefile",
        str(plan.home / "Snakefile"),
        "--configfile",
        ".snakemake/given.json",
    ]
    arguments += ["--profile", str(find_profile(profile))] if profile else []
    arguments += ["--cores", str(cores or _usable_cores())] if cores or not profile else []
    guard.claim(out, "run" if plan.nested else "reproduce")
    held = guard.lock(out)
    try:
        guard.verify(out)
        if table is not None and not holds(plan.study().data, table):
            (out / provenance.FILE).unlink(missing_ok=True)
            save_table(table, plan.study().data)
        given = {**config, "out": ".", LAUNCHED: True}
        write_text(out / ".snakemake" / "given.json", json.dumps(given))
        kernels()
        with (
            _stoppable(),
            _output_to(log) as terminal,
            _progress(log.resolve(), terminal),
            chdir(out),
        ):
            succeeded = _snakemake(arguments)
        if not succeeded:
            raise InputError(_cause(plan, log))
        return hooks.conclusion(plan)
    finally:
        guard.sweep(out)
        held.release(force=True)


def _usable_cores() -> int:
    from joblib import cpu_count  # it heeds containers and schedulers

    return int(cpu_count())


def _snakemake(arguments: list[str]) -> bool:
    """Run Snakemake in this process, so that no scheduler outlives a killed command."""
    from snakemake.cli import main

    try:
        main(arguments)
    except SystemExit as end:
        if isinstance(end.code, str):
            raise InputError(end.code.removeprefix("Error: ")) from None
        return not end.code
    return True


def _cause(plan: Plan, log: Path) -> str:
    if shutil.disk_usage(plan.out).free < _NEARLY_FULL:
        return f"No space left on the disk of {plan.out}: free some, and run again to resume."
    if failed := logs.failures_in_words(plan.out / "logs" / plan.settings.protocol):
        return "\n".join(
            [*failed[:3], *([f"{len(failed) - 3} more failed."] if failed[3:] else [])]
        )
    return f"The workflow stopped before it was finished: see {log}."


def _end_descendants() -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()


@contextmanager
def _stoppable() -> Iterator[None]:
    """On Ctrl-C, end every job at once. Snakemake alone would wait for them."""
    interrupted = threading.Event()

    def stop(number: int, frame: object) -> None:
        interrupted.set()
        _end_descendants()
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if interrupted.is_set():
            _end_descendants()
            raise KeyboardInterrupt


@contextmanager
def _output_to(log: Path) -> Iterator[TextIO]:
    """Send the output of this process and its children to `log`; yield the real standard error."""
    streams = (sys.stdout, sys.stderr)
    for stream in streams:
        stream.flush()
    with log.open("wb") as file, open(os.dup(1), "w") as out, open(os.dup(2), "w") as terminal:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
        try:
            yield terminal
        finally:
            for stream in streams:
                with suppress(OSError):
                    stream.flush()
            os.dup2(out.fileno(), 1)
            os.dup2(terminal.fileno(), 2)


@contextmanager
def _progress(log: Path, terminal: TextIO) -> Iterator[None]:
    """Count the finished jobs: in place on a terminal, and elsewhere at each fifth."""
    over, live = threading.Event(), terminal.isatty()

    def watch() -> None:
        shown = -1
        with log.open("rb") as file:
            while not over.wait(0.3):
                for done, total in _STEPS.findall(file.read())[-1:]:
                    if (stage := int(done) if live else 5 * int(done) // int(total)) != shown:
                        shown, line = stage, f"{int(done)} of {int(total)} jobs done"
                        print(
                            f"\r{line}" if live else f"{line}\n", end="", file=terminal, flush=True
                        )
        if live and shown >= 0:
            print("\r" + " " * len(line) + "\r", end="", file=terminal, flush=True)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
