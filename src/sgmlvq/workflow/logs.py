"""A job's log, whose last line says how the job ended."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

from sgmlvq.errors import InputError, refusal

_STARTED, _DONE, _FAILED = "started", "done", "failed: "


@contextmanager
def logged(path: Path) -> Iterator[None]:
    """Send all output to the log. An error ends the process, with its cause as the last line."""
    with path.open("w", 1, "utf-8") as log, redirect_stdout(log), redirect_stderr(log):
        print(_STARTED)
        try:
            yield
        except (InputError, OSError) as error:
            cause = refusal(error)
        except Exception as error:
            traceback.print_exc()
            cause = f"{type(error).__name__}: {error}"
        else:
            print(_DONE)
            return
        print(_FAILED + " ".join(cause.splitlines()))
    sys.exit(cause)


def failures(logs: Path) -> dict[Path, str]:
    """Return each log under `logs` whose job did not finish, with the cause."""
    found = {}
    for path in sorted(logs.rglob("*.log")):
        last = ["", *path.read_text("utf-8", "replace").splitlines()][-1]
        if last.startswith(_FAILED):
            found[path] = last.removeprefix(_FAILED)
        elif last != _DONE:
            found[path] = "It ended early, perhaps killed for want of memory or time."
    return found


def failures_in_words(logs: Path) -> list[str]:
    """Name each failed job with its cause and its log."""
    return [
        f"{' '.join(path.relative_to(logs).with_suffix('').parts)} failed. {cause} Log: {path}"
        for path, cause in failures(logs).items()
    ]
