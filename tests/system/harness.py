"""Real runs that a test can catch at a known point, disturb, and clean up after."""

import os
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import psutil
from packaging.requirements import Requirement
from support import ROOT, launched

PATIENCE = 600
_STREAMS = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


def reproduce(out, *flags, repeats=1):
    """The words for the smallest run of the paper's experiment."""
    design = "--datasets", "wine", "--repeats", repeats, "--folds", 2
    return launched("reproduce", "--out", out, *design, *flags)


def workflow(*flags, home=ROOT):
    """The words for the same run through Snakemake itself. More settings may follow them."""
    small = "--config", "datasets=[wine]", "repeats=1", "folds=2"
    return [sys.executable, "-m", "snakemake", "-s", home / "Snakefile", *flags, *small]


def copy_of_the_project(home):
    for name in "src", "workflow", "profiles", "envs", "results/reference":
        shutil.copytree(ROOT / name, home / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "Snakefile", "config.yaml", "pyproject.toml", "README.md", "LICENSE", ".gitignore":
        shutil.copy2(ROOT / name, home)
    return home


def declared(extra=None):
    """The dependencies in pyproject.toml, by name."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    texts = project["optional-dependencies"][extra] if extra else project["dependencies"]
    return {needed.name: needed for needed in map(Requirement, texts)}


def attempt(words, **options):
    return subprocess.run(words, timeout=PATIENCE, check=False, **_STREAMS, **options)


def succeed(words, **options):
    run = attempt(words, **options)
    assert run.returncode == 0, run.stdout
    return run.stdout


def wait_for(condition, process=None):
    """Return the condition's first true value. Fail if `process` ends before that."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert process is None or process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


def stamps(folder, pattern):
    """When each matching file was written."""
    return {path: path.stat().st_mtime_ns for path in folder.rglob(pattern)}


def _as_in_a_terminal():
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it


class Trap:
    """Starts runs in which the job that writes `file` can be held there, or made to fail."""

    def __init__(self, folder):
        self.folder, self.file = folder, "repeat-0/fold-1/trace.csv"

    def start(self, words, env=os.environ, **options):
        path = filter(None, [str(Path(__file__).with_name("trap")), env.get("PYTHONPATH")])
        hook = {"PYTHONPATH": os.pathsep.join(path), "TRAP_FILE": self.file}
        env = {**env, **hook, "TRAP": str(self.folder)}
        return subprocess.Popen(words, env=env, preexec_fn=_as_in_a_terminal, **_STREAMS, **options)

    def fail(self, words, **options):
        (self.folder / "fail").touch()
        return self.start(words, **options)

    def hold(self, words, **options):
        (self.folder / "hold").touch()
        process = self.start(words, **options)
        wait_for((self.folder / "caught").exists, process)
        return process

    def release(self):
        for name in "hold", "caught":
            (self.folder / name).unlink(missing_ok=True)

    def processes(self):
        """The living processes that stem from this trap's runs."""
        everyone = psutil.process_iter(["environ", "cmdline"], ad_value=None)
        return [p for p in everyone if (p.info["environ"] or {}).get("TRAP") == str(self.folder)]

    def end(self):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
