"""What the command line shows of Snakemake's output."""

import re
import sys
from typing import Self

_STEPS = re.compile(r"(\d+) of (\d+) steps")


class Progress:
    """Counts the finished jobs: in place on a terminal, and elsewhere at each fifth."""

    def __init__(self) -> None:
        self._live, self._fifth, self._width = sys.stderr.isatty(), -1, 0

    def read(self, line: str) -> None:
        """Take a line of the output. The library's own notices are passed on."""
        if line.startswith("sgmlvq: "):
            self._overwrite("")
            sys.stderr.write(line)
        elif found := _STEPS.match(line):
            done, total = map(int, found.groups())
            text = f"{done} of {total} jobs done"
            if self._live:
                self._overwrite(text)
            elif (fifth := 5 * done // total) != self._fifth:
                self._fifth = fifth
                print(text, file=sys.stderr)

    def _overwrite(self, text: str) -> None:
        if self._live:
            print(f"\r{' ' * self._width}\r{text}", end="", file=sys.stderr, flush=True)
            self._width = len(text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._overwrite("")
