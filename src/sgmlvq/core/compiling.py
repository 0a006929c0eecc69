"""Compile the kernels once for an installation, in a process of their own.

A process that has just compiled a kernel can round differently from one that loads it from the
cache. So no process that computes results ever compiles. numba picks the cache's folder: beside
the source, or in the user's cache where that is read-only.
"""

import os
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

_ONE_THREAD = threading.Lock()
# A job in its own environment has this package, but not the folder around it, on its search path.
_CHILD = (
    "import runpy, sys; sys.path.insert(0, sys.argv[1]); import sgmlvq; del sys.path[0]; "
    f"runpy.run_module({__name__!r}, run_name='__main__')"
)


def _signatures() -> dict[str, tuple[Any, ...]]:
    from numba import boolean, float32, float64, int32, int64

    reals, matrix, indices = float32[::1], float32[:, ::1], int32[::1]
    return {
        "run_epochs": (
            matrix, indices, reals, int32[:, ::1], int64, indices, indices, reals, indices,
            matrix, reals, matrix, reals, reals, int64, float64[:, ::1],
            float64, float64, float64, boolean, float64, boolean, boolean, float64,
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
    except _NotCachedError:
        return False
    return True


def _compile(module: ModuleType) -> None:
    for name, signature in _signatures().items():
        getattr(module, name).compile(signature)


@cache
def kernels() -> Any:
    """Return the module of kernels, ready to run."""
    from sgmlvq.core import kernels as module

    with _ONE_THREAD:
        if not _load(module):
            from filelock import FileLock

            with FileLock(Path(module.run_epochs.stats.cache_path) / "compiling.lock"):  # type: ignore[attr-defined]
                if not _load(module):
                    print("sgmlvq: compiling its kernels, once (about 20 s)", file=sys.stderr)
                    path = os.pathsep.join(sys.path)
                    command = [sys.executable, "-c", _CHILD, str(Path(__file__).parents[2])]
                    subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, check=False)
                    _compile(module)  # from the cache, unless that could not be written
    return module


if __name__ == "__main__":
    from sgmlvq.core import kernels as uncompiled

    _compile(uncompiled)
