"""The default `snakemake --cores 8`, beside the same graph of jobs with empty scripts."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sgmlvq.core.compiling import kernels

ROOT = Path(__file__).parents[1]
EMPTY = """
import os

for output in snakemake.output:
    os.makedirs(output) if "figures" in output else open(output, "w").close()
"""


def seconds(home: Path, *flags: str) -> float:
    """Return the wall time of a fresh run of the workflow in `home`."""
    command = [sys.executable, "-m", "snakemake", "-s", str(home / "Snakefile"), "--cores", "8"]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run([*command, *flags], cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start


def main() -> None:
    """Print both times, and their ratio."""
    kernels()
    with tempfile.TemporaryDirectory() as scratch:
        hollow = Path(scratch)
        for name in "workflow", "envs":
            shutil.copytree(ROOT / name, hollow / name)
        for name in "Snakefile", "config.yaml":
            shutil.copy(ROOT / name, hollow)
        for script in (hollow / "workflow" / "scripts").glob("*.py"):
            script.write_text(EMPTY)
        empty = seconds(hollow, "--no-hooks")
    real = seconds(ROOT)
    print(f"real {real:.0f} s, empty scripts {empty:.0f} s: {real / empty:.1f} times as long")


if __name__ == "__main__":
    main()
