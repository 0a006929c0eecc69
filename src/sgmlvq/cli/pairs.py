"""Flags that give a value by name: as `NAME=VALUE`, or as a file of two columns."""

import csv
from collections.abc import Iterable
from pathlib import Path

from sgmlvq.errors import InputError


def _number(text: str) -> float | None:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def _rows(path: Path, flag: str) -> list[tuple[str, str]]:
    """Return a file's rows. The first is a header if its second cell is no number."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
        separator = next(mark for mark in "\t;," if mark in lines[0])
        rows = [row for row in csv.reader(lines, delimiter=separator) if "".join(row).strip()]
        pairs = [(name.strip(), value) for name, value, *_ in rows]
        return pairs[_number(pairs[0][1]) is None :]
    except (ValueError, IndexError, StopIteration, csv.Error):
        raise InputError(f"{flag} {path} must be UTF-8 CSV: a name and a number a row.") from None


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
    found = {}
    for entry in entries:
        parts = entry.split(",")
        if "=" not in entry and not Path(entry).is_file():
            raise InputError(f"{flag} takes NAME=NUMBER or a file, and there is no file {entry!r}.")
        if "=" not in entry:
            given = _rows(Path(entry), flag)
        else:
            given = pairs(parts if all("=" in part for part in parts) else [entry], flag)
        for name, text in given:
            if (value := _number(text)) is None:
                raise InputError(f"{flag} needs a number for {name!r}, not {text!r}.")
            found[name] = value
    return found
