"""Loaded by every Python of a `Trap`: holds or fails the job that is about to finish one file."""

import os
import sys
import time
from pathlib import Path

FOLDER = Path(os.environ["TRAP"])


def spring(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith(os.environ["TRAP_FILE"]):
        if (FOLDER / "fail").exists():
            raise ArithmeticError("planted fault")
        (FOLDER / "caught").touch()
        while (FOLDER / "hold").exists():
            time.sleep(0.05)


sys.addaudithook(spring)
