"""Whether a stored result is the one that was just computed again."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from math import isclose
from pathlib import Path
from typing import Any

from sgmlvq.errors import InputError
from sgmlvq.io.files import csv_text, read_csv, read_json

#: These keys hold sentences, which a later version may word differently.
_WORDING = ("notes", "warnings")


class DisagreementError(InputError):
    """A file of a run says something that its sources do not."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}.")


def _same(stored: Any, fresh: Any) -> bool:
    try:
        return bool(
            stored == fresh or isclose(float(stored), float(fresh), rel_tol=1e-7, abs_tol=1e-9)
        )
    except (TypeError, ValueError):
        return False


def _difference(stored: Any, fresh: Any, place: str) -> str | None:
    """Describe the first difference, which may be a key that only one side has."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        if lacking := [key for key in fresh if key not in stored]:
            return f"{place or 'it'} has no {lacking[0]!r}"
        if surplus := [key for key in stored if key not in fresh]:
            return f"{place or 'it'} has {surplus[0]!r}, which recomputing does not give"
        keys = (key for key in stored if place or key not in _WORDING)
        found = (_difference(stored[key], fresh[key], f"{place} {key}") for key in keys)
    elif isinstance(stored, list) and isinstance(fresh, list):
        if len(stored) != len(fresh):
            return f"{place or 'it'} has {len(stored)} entries, and should have {len(fresh)}"
        pairs = enumerate(zip(stored, fresh, strict=True), 1)
        found = (_difference(ours, theirs, f"{place} entry {n}") for n, (ours, theirs) in pairs)
    elif _same(stored, fresh):
        return None
    else:
        return f"{place} is {stored!r:.60}, but recomputing gives {fresh!r:.60}"
    return next(filter(None, found), None)


def expect(path: Path, stored: Any, fresh: Any) -> None:
    """Raise `DisagreementError` unless both are the same, up to rounding."""
    stored, fresh = json.loads(json.dumps([stored, fresh]))
    if difference := _difference(stored, fresh, ""):
        raise DisagreementError(path, difference.strip())


def expect_rows(path: Path, fresh: Iterable[Mapping[str, Any]]) -> None:
    """Check that a CSV file holds these rows."""
    expect(path, read_csv(path), list(csv.DictReader(io.StringIO(csv_text(fresh), newline=""))))


def expect_file(path: Path, fresh: Path) -> None:
    """Check a file against a fresh copy. Of Markdown and LaTeX, the table's cells count."""

    def content(file: Path) -> Any:
        if file.suffix in (".csv", ".json"):
            return read_csv(file) if file.suffix == ".csv" else read_json(file)
        lines = file.read_text("utf-8", "replace").splitlines()
        rows = [line for line in lines if line.startswith("|") or line.endswith("\\\\")]
        return [row.split() for row in rows if "±" in row or r"\pm" in row]

    expect(path, content(path), content(fresh))
