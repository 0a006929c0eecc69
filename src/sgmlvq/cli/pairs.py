"""Flags that give a value by name: as `NAME=VALUE`, or as a file of two columns."""

import os
from collections.abc import Iterable
from pathlib import Path

from sgmlvq.errors import InputError
from sgmlvq.names import listed


def _from_file(path: Path, flag: str) -> dict[str, float]:
    """Return the numbers in a table's second column, by the names in its first."""
    import numpy as np

    from sgmlvq.config.reading import ReadOptions
    from sgmlvq.io.reading.columns.numbers import NumberReader
    from sgmlvq.io.reading.formats.registry import load

    if not path.is_file():
        raise InputError(f"{flag} takes NAME=NUMBER or a file, and there is no file {str(path)!r}.")
    # With these expected names, a first row that holds a number is read as data, not as a header.
    numbered = ["column 1", "column 2"]
    first = load(path, ReadOptions(), numbered).names[0]
    # An identifier column keeps its text, so that the m/z name `200.10` does not become `200.1`.
    grid = load(path, ReadOptions(id=first or None), numbered)
    if len(grid.names) < 2:
        raise InputError(f"{flag} {path} needs two columns: names, and then numbers.")
    reader = NumberReader(grid, None)
    reader.convert(1, force=True)
    reader.report([1], np.arange(len(grid)))  # refuses an ambiguous decimal mark
    rows = list(zip(grid.column(0), grid.numbers[:, 1].tolist(), strict=True))
    found = dict(rows)
    if unread := [name for name, value in found.items() if not np.isfinite(value)]:
        raise InputError(f"{flag} {path} has no plain number for {listed(unread)}.")
    if twice := [name for name, value in rows if value != found[name]]:
        raise InputError(f"{flag} {path} gives different numbers for {listed(twice)}: keep one.")
    return found


def pairs(entries: Iterable[str], flag: str) -> list[tuple[str, str]]:
    """Split each `NAME=VALUE` at its last `=`."""
    found = []
    for entry in entries:
        name, _, value = entry.rpartition("=")
        if not name or not value:
            raise InputError(f"{flag} takes NAME=VALUE, not {entry!r}.")
        found.append((name, value))
    return found


def numbers(entries: Iterable[str], flag: str) -> dict[str, float]:
    """Return a number by name. An entry is a file, a pair, or pairs with commas between."""
    found: dict[str, float] = {}
    for entry in entries:
        if "=" not in entry or os.path.isfile(entry):
            found |= _from_file(Path(entry), flag)
            continue
        parts = entry.split(",")
        for name, text in pairs(parts if all("=" in part for part in parts) else [entry], flag):
            try:
                found[name] = float(text)
            except ValueError:
                raise InputError(f"{flag} needs a number for {name!r}, not {text!r}.") from None
    return found
