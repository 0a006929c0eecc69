"""Print to a console that may lack some letters, or that may have been closed."""

import os
import sys


def say(text: str) -> None:
    """Print a line. A letter that the console lacks is escaped, and a closed pipe is ignored."""
    if sys.stdout is None:
        return
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError:
        # Python flushes once more when it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
