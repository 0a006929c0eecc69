"""Compile the kernels once for an installation, in a process of their own.

A process that has just compiled a kernel can round differently from one that loads it from the
cache. So no process that computes results ever compiles. numba picks the cache's folder: beside
the source, or in the user's cache if that is read-only. If neither can be written, a temporary
folder serves this process and those that it starts.
"""

import atexit
import importlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

_KERNELS = "sgmlvq.core.kernels"
_ONE_THREAD = threading.Lock()


def _signatures() -> dict[str, tuple[Any, ...]]:
    from numba import boolean, float32, float64, int32, int64

    reals, matrix, indices = float32[::1], float32[:, ::1], int32[::1]
    return {
        "run_epoch": (
            matrix, indices, reals, indices, int64, indices, indices, reals, indices,
            matrix, reals, matrix, reals, reals, int64, float64[::1],
            float64, float64, float64, boolean, float64, boolean, float64,
        ),
        "embed": (matrix, indices, matrix, boolean, matrix),
        "cluster": (matrix, indices, reals, matrix, indices, int64),
    }  # fmt: skip


class _NotCachedError(Exception):
    pass


def _load(module: ModuleType) -> bool:
    """Load every kernel from the cache; return false as soon as one would have to be compiled."""
    from numba.core import event

    class Refusal(event.Listener):  # type: ignore[misc]
        def on_start(self, happening: Any) -> None:
            if happening.data["dispatcher"].py_func.__module__ == module.__name__:
                raise _NotCachedError

        def on_end(self, happening: Any) -> None:
            pass

    try:
        with event.install_listener("numba:compile", Refusal()):
            _compile(module)
    except (_NotCachedError, EOFError, pickle.UnpicklingError):  # or a cache file is damaged
        return False
    return True


def _compile(module: ModuleType) -> None:
    for name, signature in _signatures().items():
        getattr(module, name).compile(signature)


def _compile_in_child() -> bool:
    # A job in an environment of its own does not have this package on its search path.
    path = [*sys.path, str(Path(__file__).parents[2])]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(path)}
    command = [sys.executable, "-P", "-m", __name__]
    child = subprocess.run(command, env=env, capture_output=True)
    return child.returncode == 0


def _cached(module: ModuleType) -> ModuleType:
    """Load the kernels, after filling their cache if necessary."""
    if not _load(module):
        from filelock import FileLock

        folder = Path(module.run_epoch.stats.cache_path)
        with FileLock(folder / "compiling.lock"):
            if not _load(module):
                print("sgmlvq: compiling its kernels, once (about 20 s)", file=sys.stderr)
                if not _compile_in_child():
                    # A full disk leaves empty cache files, which numba cannot read or replace.
                    for path in folder.glob("kernels.*.nb?"):
                        path.unlink()
                    _compile_in_child()
                _compile(module)  # This loads the cache, or raises what stopped the child.
    return module


def seems_cached() -> bool:
    """Return whether a cache lies beside the source, without the time that loading it takes."""
    source = Path(__file__).with_name("kernels.py")
    version = f"py{sys.version_info.major}{sys.version_info.minor}"
    files = [path.stat() for path in source.parent.glob(f"__pycache__/kernels.*.{version}.*nb?")]
    usable = os.access(source.parent / "__pycache__", os.W_OK) and all(f.st_size for f in files)
    return usable and any(file.st_mtime >= source.stat().st_mtime for file in files)


@cache
def kernels() -> Any:
    """Return the module of kernels, ready to run."""
    import numba

    with _ONE_THREAD:
        try:
            return _cached(importlib.import_module(_KERNELS))
        except (RuntimeError, OSError):  # numba found no folder to write to, or the disk is full.
            folder = tempfile.mkdtemp(prefix="sgmlvq-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            os.environ["NUMBA_CACHE_DIR"] = numba.config.CACHE_DIR = folder
            sys.modules.pop(_KERNELS, None)
            return _cached(importlib.import_module(_KERNELS))


if __name__ == "__main__":
    _compile(importlib.import_module(_KERNELS))
