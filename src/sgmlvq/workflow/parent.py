"""End a process when the one that it works for is killed, so that no stray job writes results."""

import os
import threading
import time
from contextlib import suppress

#: The environment variable in which Snakemake gives its process id to the jobs that it starts.
PARENT = "SGMLVQ_PARENT"


def exit_with_parent(pid: int) -> None:
    """End this process as soon as `pid` is gone. That is its parent, or its shell's parent."""
    if os.name != "posix":  # On Windows, `os.kill` cannot be used to ask if a process is alive.
        return
    parent = os.getppid()

    def watch() -> None:
        with suppress(OSError):
            while os.getppid() == parent:
                os.kill(pid, 0)
                time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
