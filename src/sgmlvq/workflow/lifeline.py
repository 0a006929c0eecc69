"""Ends a process when the one that it works for is killed, so that no stray job writes results."""

import os
import threading
import time
from contextlib import suppress


def follow(leader: int) -> None:
    """End this process as soon as `leader`, its parent or the parent of its shell, is gone."""
    if os.name != "posix":  # elsewhere, signal 0 is more than a question
        return
    parent = os.getppid()

    def watch() -> None:
        with suppress(OSError):
            while os.getppid() == parent:
                os.kill(leader, 0)
                time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
