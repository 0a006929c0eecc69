"""What a finished run was made from, and a checksum of each file that it made."""

import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from sgmlvq import __version__
from sgmlvq.errors import InputError
from sgmlvq.formats import VERSION
from sgmlvq.io.files import checksum, read_json, reading, write_json
from sgmlvq.io.store import NAMES
from sgmlvq.runs.folder import optional_files
from sgmlvq.runs.settings import load_settings

FILE = "provenance.json"
_PACKAGES = ("matplotlib", "numba", "numpy", "pandas", "scikit-learn", "scipy")


def write_provenance(
    settings: Path, results: Iterable[Path], origin: Mapping[str, Any], target: Path
) -> None:
    """Record a run's settings, software and results. `origin` is what only Snakemake knows."""
    from sgmlvq.runs.written import written

    used, root = load_settings(settings), target.parent
    optional = written(root).intersection(optional_files(root))
    results = [*results, *filter(Path.exists, optional)]
    tables = [path for path in results if path.name == NAMES]
    versions = {"python": platform.python_version(), "sgmlvq": __version__}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    content = {
        "format_version": VERSION,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "platform": platform.platform(),
        "versions": versions,
        **origin,
        "seeds": list(used.seeds),
        "settings": yaml.safe_load(settings.read_bytes()),
        "design": {
            name: read_json(path).get("design", [])
            for name, path in zip(used.datasets, tables, strict=False)
        },
        "checksums": {
            path.relative_to(root).as_posix(): checksum(path) for path in sorted(set(results))
        },
    }
    write_json(target, content)


def recorded_checksums(root: Path) -> dict[Path, str]:
    """Return the checksum of each file, as it was when the run finished."""
    stored = read_json(root / FILE)
    with reading(root / FILE):
        if stored["format_version"] > VERSION:
            raise InputError(f"{root} was made by a later sgmlvq: upgrade to open it.")
        return {root / name: digest for name, digest in stored["checksums"].items()}


def is_continued(root: Path, settings: str, origin: Mapping[str, Any]) -> bool:
    """Return whether a run would repeat the one in `root`, or only add repeats or permutations."""
    stored, new = read_json(root / FILE), yaml.safe_load(settings)
    with suppress(KeyError):  # An earlier release recorded less.
        old = stored["settings"]
        new["repeats"] = min(new["repeats"], old["repeats"])
        if nested := new.get("nested"):
            nested["permutations"] = min(nested["permutations"], old["nested"]["permutations"])
        before, now = ([[*f.values()] for f in run["inputs"].values()] for run in (stored, origin))
        made_by = stored["versions"]["sgmlvq"], stored["code"]
        return (old, before, made_by) == (new, now, (__version__, origin["code"]))
    return False


def is_whole(root: Path, settings: str) -> bool:
    """Return whether `root` holds a finished run with these settings, and lacks no file."""
    if not (root / FILE).exists() or not all(map(Path.exists, recorded_checksums(root))):
        return False
    return bool(read_json(root / FILE)["settings"] == yaml.safe_load(settings))


def changed(checksums: Mapping[Path, str]) -> list[Path]:
    """Return the files that are there, but differ from their record."""
    return [path for path, kept in checksums.items() if path.is_file() and checksum(path) != kept]


def recorded_inputs(root: Path) -> dict[str, str]:
    """Return the checksum of each file that the run read, by the path that it had then."""
    stored = read_json(root / FILE)
    with reading(root / FILE):
        return {path: kept for files in stored["inputs"].values() for path, kept in files.items()}
