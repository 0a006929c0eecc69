"""Imported first by every script: gives it this workflow's sgmlvq, and a log.

Snakemake appends all of the launcher's packages to a script's search path. A job in an environment
of its own must not find them, so sgmlvq alone is loaded from where the workflow lies.
"""

import importlib.util
import os
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any


def _forget_the_launcher() -> None:
    if sys.modules["__main__"].snakemake.config["_prefix"] != sys.prefix:
        first_appended = str(Path(sys.modules["snakemake"].__file__).parents[1])
        del sys.path[sys.path.index(first_appended) :]


def _load_library() -> None:
    home = Path(__file__).resolve().parents[2]
    package = home / "src" / "sgmlvq" if (home / "src").is_dir() else home.parent
    spec = importlib.util.spec_from_file_location("sgmlvq", package / "__init__.py")
    sys.modules["sgmlvq"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["sgmlvq"])


def running(snakemake: Any) -> AbstractContextManager[None]:
    """Return the context in which a script does its work."""
    from sgmlvq.running.logs import logged

    return logged(Path(snakemake.log[0]))


# Snakemake limits the threads of BLAS, but not those of numba.
os.environ["NUMBA_NUM_THREADS"] = str(sys.modules["__main__"].snakemake.threads)
_forget_the_launcher()
_load_library()
