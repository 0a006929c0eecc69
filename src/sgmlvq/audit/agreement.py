"""Whether a stored result is the one that was just computed again."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from math import isclose
from pathlib import Path
from typing import Any

from sgmlvq.errors import InputError
from sgmlvq.io.files import csv_text, read_csv

#: These keys hold sentences, which a later version may word differently.
_WORDING = ("notes", "warnings")
_NUMBER = re.compile(r"(?<![\w.])(-?\d+\.?\d*(?:e[-+]?\d+)?)(?![\w])")


class DisagreementError(InputError):
    """A file of a run says something that its sources do not."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}.")


def _same(stored: Any, fresh: Any) -> bool:
    """Compare two plain values. Numbers count as numbers, also where they stand in a text."""
    if isinstance(stored, bool) or isinstance(fresh, bool):
        return stored is fresh
    if stored == fresh:
        return True
    if isinstance(stored, str) and isinstance(fresh, str):
        ours, theirs = _NUMBER.split(stored), _NUMBER.split(fresh)
        numbers = (map(float, parts[1::2]) for parts in (ours, theirs))
        return ours[::2] == theirs[::2] and all(map(_same, *numbers))
    try:
        return isclose(float(stored), float(fresh), rel_tol=1e-7, abs_tol=1e-9)
    except (TypeError, ValueError):
        return False


def _differences(stored: Any, fresh: Any, place: str) -> Iterator[str]:
    """Describe each difference. `place` says which keys and entries lead here."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in fresh:
            if key not in stored:
                yield f"{place or 'it'} has no {key!r}"
        for key in stored:
            if key not in fresh:
                yield f"{place or 'it'} has {key!r}, which recomputing does not give"
            elif place or key not in _WORDING:
                yield from _differences(stored[key], fresh[key], f"{place} {key}")
    elif isinstance(stored, list) and isinstance(fresh, list):
        if len(stored) != len(fresh):
            yield f"{place or 'it'} has {len(stored)} entries, and should have {len(fresh)}"
        for number, both in enumerate(zip(stored, fresh, strict=False), 1):
            yield from _differences(*both, f"{place} entry {number}")
    elif not _same(stored, fresh):
        yield f"{place} is {stored!r:.60}, but recomputing gives {fresh!r:.60}"


def expect(path: Path, stored: Any, fresh: Any) -> None:
    """Raise `DisagreementError` unless both are the same, up to rounding."""
    stored, fresh = json.loads(json.dumps([stored, fresh]))
    for difference in _differences(stored, fresh, ""):
        raise DisagreementError(path, difference.strip())


def expect_rows(path: Path, fresh: Iterable[Mapping[str, Any]]) -> None:
    """Check that a CSV file holds these rows."""
    rows = list(csv.DictReader(io.StringIO(csv_text(fresh), newline="")))
    expect(path, read_csv(path), rows)
