"""Atomic, reproducible writing of text, JSON, CSV and arrays, and reading them back."""

import csv
import hashlib
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np

from sgmlvq.errors import InputError

#: The ending of a file that is still being written.
UNFINISHED = ".unfinished"
_FORMULA = re.compile(r"[\t\r]|\s*[=@+-]")
_SIGNS_OR_NUMBER = re.compile(r"[-+/ ]+|[-+](\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")


class DamagedError(InputError):
    """A file that sgmlvq wrote is no longer what it was."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged: {cause}.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn an error in parsing `path` into a `DamagedError` that names the file."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise DamagedError(path, f"it has no {error}") from None
    except (
        ValueError, TypeError, AttributeError, IndexError, EOFError, RecursionError,
        csv.Error, zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        raise DamagedError(path, error) from None


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once it is complete."""
    temporary = path.with_name(f".{path.name[:100]}.{os.getpid()}{UNFINISHED}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as file:
                yield file
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, f"cannot write: {error.strerror or error}", str(path)) from None


def write_text(path: Path, text: str) -> None:
    """Write UTF-8, with the same line ends on every system."""
    with atomic(path) as file:
        file.write(text.encode())


def json_text(content: Any) -> str:
    """Return indented JSON, with each list of numbers on one line."""
    text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)
    numbers = r"\[\n[-+.,e\d\s]+\]"  # no text can match, since JSON escapes its line breaks
    return re.sub(numbers, lambda found: "".join(found[0].split()).replace(",", ", "), text) + "\n"


def write_json(path: Path, content: Any) -> None:
    """Write JSON, which keeps every name exactly."""
    write_text(path, json_text(content))


def read_json(path: Path) -> Any:
    """Undo `write_json`."""
    with reading(path):
        return json.loads(path.read_bytes())


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and _FORMULA.match(value) and not _SIGNS_OR_NUMBER.fullmatch(value):
        return "'" + value
    return value


def csv_text(rows: Iterable[Mapping[str, Any]]) -> str:
    """Return CSV. A text that a spreadsheet would run as a formula gets a leading apostrophe."""
    lines: list[str] = []
    # csv quotes only the characters of its own terminator, so use CRLF and replace it afterwards.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(map(_cell, row))
        writer.writerow(map(_cell, row.values()))
    return "".join(line[:-2] + "\n" for line in lines)


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows that all have the same keys."""
    write_text(path, csv_text(rows))


def read_csv(path: Path) -> list[dict[str, str]]:
    """Return the rows as texts. Names are never read from CSV, since they may be escaped."""
    with reading(path), path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write a compressed `.npz`."""
    with atomic(path) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> dict[str, Any]:
    """Undo `write_arrays`."""
    with reading(path), path.open("rb") as file, np.load(file) as archive:
        return dict(archive)


def checksum(path: Path) -> str:
    """Return the file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
