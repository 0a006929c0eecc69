"""Imported first by every script: gives it this workflow's sgmlvq, and a log.

Snakemake appends all of the launcher's packages to a script's search path. A job in an environment
of its own must not find them, so sgmlvq alone is loaded from where the workflow lies.
"""

import atexit
import gc
import importlib.util
import os
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any


def _forget_the_launcher() -> None:
    first_appended = str(Path(sys.modules["snakemake"].__file__).parents[1])
    del sys.path[sys.path.index(first_appended) :]
    # Two versions of numba would overwrite each other's kernels beside the source.
    os.environ["NUMBA_CACHE_DIR"] = str(Path(sys.prefix, "var", "numba"))


def _load_library() -> None:
    home = Path(__file__).resolve().parents[2]
    package = home / "src" / "sgmlvq" if (home / "src").is_dir() else home.parent
    spec = importlib.util.spec_from_file_location("sgmlvq", package / "__init__.py")
    sys.modules["sgmlvq"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["sgmlvq"])


def running(snakemake: Any) -> AbstractContextManager[None]:
    """Return the context in which a script does its work."""
    from sgmlvq.workflow.lifeline import follow
    from sgmlvq.workflow.logs import logged

    follow(snakemake.config["_parent"]["pid"])
    return logged(Path(snakemake.log[0]))


def _log_failed_import(kind: type[BaseException], error: BaseException, trace: Any) -> None:
    if not isinstance(error, ImportError):
        return sys.__excepthook__(kind, error, trace)
    with running(_job):
        raise error


# A short job would spend a third of its time collecting garbage, during imports and at its exit.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
_job = sys.modules["__main__"].snakemake
# Snakemake limits the threads of BLAS, but not those of numba.
os.environ["NUMBA_NUM_THREADS"] = str(_job.threads)
if _job.config["_parent"]["prefix"] != sys.prefix:
    _forget_the_launcher()
_load_library()
sys.excepthook = _log_failed_import
