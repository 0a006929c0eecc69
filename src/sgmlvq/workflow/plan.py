"""A run's checked settings, its folders and files, and what its jobs ask of a cluster."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from importlib import metadata
from math import ceil
from pathlib import Path
from typing import Any

from sgmlvq.catalogue import CATALOGUE
from sgmlvq.errors import InputError
from sgmlvq.files import checksum
from sgmlvq.names import listed
from sgmlvq.options import plain
from sgmlvq.settings import Settings
from sgmlvq.store.folder import table_files, without_folders

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *from sgmlvq([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def workflow_home() -> Path:
    """Return the folder of the Snakefile: the checkout's, or else the copy in the wheel."""
    checkout = PACKAGE.parents[1]
    in_checkout = PACKAGE.parent.name == "src" and (checkout / "Snakefile").is_file()
    return checkout if in_checkout else PACKAGE / "pipeline"


@cache
def _imported(source: Path) -> list[Path]:
    """Return the library's files that a file imports, and the templates that lie beside it."""
    found = sorted(path for path in source.parent.glob("templates/**/*") if path.is_file())
    text = source.read_text("utf-8")
    for module, names in _IMPORT.findall(text):
        base = PACKAGE.joinpath(*module.split("."))
        submodules = re.findall(r"\w+", names) if base.is_dir() else []
        # The top-level package imports the estimators only on demand, and no job asks for them.
        for path in (base, *(base / name for name in submodules)):
            if path != PACKAGE:
                found += filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py"))
    return found


def code_hashes() -> dict[str, str]:
    """Return the hash of each of the workflow's scripts."""
    scripts = sorted((workflow_home() / "workflow" / "scripts").glob("*.py"))
    return {path.stem: code_hash(path) for path in scripts}


@cache
def code_hash(script: Path) -> str:
    """Hash a script with all that it imports, so that Snakemake notices an edit to the library."""
    used, waiting = set[Path](), [script]
    while waiting:
        if (path := waiting.pop()) not in used:
            used.add(path)
            waiting += _imported(path) if path.suffix == ".py" else []
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in used)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


#: The key of `config` under which `sgmlvq run` and `sgmlvq reproduce` pass their process id
#: (`pid`), and the `checksums` and `cells` of each table that they have `read` already.
LAUNCHED = "_launched"
#: Where those tables wait for the rule `preprocess`, since a pipe can be read only once.
READ = Path(".snakemake", "read")
#: The settings of a fit on which the table's features and design depend.
_DESIGN_KEYS = ("required", "normalize", "references", "ratios", "correct_batches")


def checked(config: Mapping[str, Any]) -> Settings:
    """Return the settings of a configuration, all of whose data sets must be known."""
    given = Settings.of(config)
    if taken := [name for name in given.tables if name in CATALOGUE]:
        raise InputError(f"Bad setting tables: {listed(taken)} is one of the paper's; rename it.")
    known = [*CATALOGUE, *given.tables]
    if unknown := [name for name in given.datasets if name not in known]:
        raise InputError(f"Bad setting datasets: {listed(unknown)} is none of {listed(known, 40)}.")
    return given


class Plan:
    """What the rules and the hooks share. `home` is the folder of the Snakefile.

    A *root* is a folder with its own settings, report and provenance: the whole run under the
    paper's protocol, and each data set under the nested one.
    """

    def __init__(self, config: Mapping[str, Any], home: Path) -> None:
        self.settings = checked({key: config[key] for key in config if key != LAUNCHED})
        self.launched: Mapping[str, Any] = config.get(LAUNCHED, {})
        self.out, self.scripts = Path(self.settings.out), home / "workflow" / "scripts"
        self.nested = self.settings.protocol == "nested"
        self.read: Mapping[str, Any] = self.launched.get("read", {})
        #: `sgmlvq run` wants the results of a single table in `out` itself.
        self.flat = self.nested and LAUNCHED in config and len(self.settings.datasets) == 1
        self._checksum = cache(checksum)

    @property
    def logs(self) -> Path:
        """The folder of the jobs' logs."""
        return self.out / "logs" / self.settings.protocol

    def dataset(self, wildcards: Any) -> str:
        """Return a job's data set. The paths of `sgmlvq run` do not name it."""
        return str(getattr(wildcards, "dataset", self.settings.datasets[0]))

    def datasets(self, wildcards: Any) -> tuple[str, ...]:
        """Return the data sets of a job's root."""
        return (self.dataset(wildcards),) if self.nested else self.settings.datasets

    def root(self, name: str) -> Path:
        """Return the root that a data set belongs to."""
        return self.out / "nested" / name if self.nested and not self.flat else self.out

    def roots(self) -> list[Path]:
        """Return every root."""
        return list(dict.fromkeys(map(self.root, self.settings.datasets)))

    def downloads(self, name: str) -> list[str]:
        """Return the names of the files that must be fetched for a data set."""
        return list(CATALOGUE[name].files) if name in CATALOGUE else []

    def input_files(self, name: str) -> list[Path]:
        """Return the files that one of the user's tables is read from. They must exist."""
        files = table_files(plain(self.settings.tables[name]))
        for key, path in files:
            if not path.is_file():
                raise InputError(f"Bad setting tables.{name}.{key}: there is no file {path}.")
        return [path for _, path in files]

    def checksums(self, name: str) -> dict[str, str]:
        """Return the checksum of each file that a data set is read from."""
        if name in CATALOGUE:
            return dict(CATALOGUE[name].files)
        if name in self.read:
            return dict(self.read[name]["checksums"])
        return {str(path): self._checksum(path) for path in self.input_files(name)}

    def source(self, wildcards: Any) -> dict[str, Any] | None:
        """Return how to read a user's table."""
        if (name := self.dataset(wildcards)) in CATALOGUE:
            return None
        reading, study = self.settings.reading(name), plain(self.settings.study(name))
        if not self.nested and reading.batch == "auto":  # The paper has no score within batches.
            reading = replace(reading, batch=None)
        return {
            "data": self.settings.tables[name].data,
            **plain(reading),
            "fitting": {key: study[key] for key in _DESIGN_KEYS},
            "read": str(READ / name) if name in self.read else None,
        }

    def content(self, wildcards: Any) -> list[Any]:
        """Return what decides a table's content. The places and dates of its files do not."""
        how = without_folders(self.source(wildcards) or {}) | {"read": None}
        return [how, *self.checksums(self.dataset(wildcards)).values()]

    def origin(self, wildcards: Any) -> dict[str, Any]:
        """Return the part of a root's provenance that a job cannot know."""
        return {
            "snakemake": metadata.version("snakemake"),
            "code": code_hashes(),
            "inputs": {name: self.checksums(name) for name in self.datasets(wildcards)},
        }


#: Memory in MB and time in minutes. Each has a fixed part, and a part for each million cells.
_AMOUNTS: dict[str, dict[str, tuple[float, float]]] = {
    "light": {"mem_mb": (400, 10), "runtime": (1, 0.02)},
    "reading": {"mem_mb": (600, 60), "runtime": (5, 0.1)},
    "training": {"mem_mb": (1000, 100), "runtime": (2, 1)},
    "reporting": {"mem_mb": (900, 40), "runtime": (10, 0.5)},
}
#: Up to this many cells, the nested folds of a repeat share a job.
SMALL = 100_000
#: Up to this many cells, a fold takes seconds, and goes to a cluster in a group with others.
SHORT = 2_000_000


class Needs:
    """The resources and the groups of a run's jobs."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._cells = cache(self._count_cells)

    def _count_cells(self, name: str) -> int:
        if name in CATALOGUE:
            samples, features = CATALOGUE[name].shape
            return samples * features
        if name in self._plan.read:
            return int(self._plan.read[name]["cells"])
        # This is an upper estimate: a cell takes two bytes of text, or less if it is compressed.
        files = [
            path
            for key, path in table_files(plain(self._plan.settings.tables[name]))
            if key == "data"
        ]
        return sum(
            path.stat().st_size * (1 if path.suffix in (".csv", ".tsv", ".txt") else 4) // 2
            for path in files
        )

    def of(
        self, kind: str, times: int | Callable[[Any], int] = 1
    ) -> dict[str, Callable[[Any, int], int]]:
        """Return the resources of a job that does this kind of work so many times in a row.

        They fit the largest table that the job touches, and double with each retry.
        """

        def amount(resource: str, wildcards: Any, attempt: int) -> int:
            own = wildcards.get("dataset")
            cells = max(map(self._cells, [own] if own else self._plan.settings.datasets))
            fixed, by_cells = _AMOUNTS[kind][resource]
            return ceil((fixed + by_cells * cells / 1e6) * 2.0 ** (attempt - 1))

        def runtime(wildcards: Any, attempt: int) -> int:
            count = times(wildcards) if callable(times) else times
            return count * amount("runtime", wildcards, attempt)

        return {
            "mem_mb": lambda wildcards, attempt: amount("mem_mb", wildcards, attempt),
            "runtime": runtime,
        }

    def all_small(self) -> bool:
        """Return whether every table of the run is small enough for its folds to share a job."""
        return max(map(self._cells, self._plan.settings.datasets)) <= SMALL

    def group(self, wildcards: Any) -> str:
        """Return the group in which a fold goes to a cluster: `short` ones are packed together."""
        name = self._plan.dataset(wildcards)
        narrowed = not self._plan.nested and name in CATALOGUE and CATALOGUE[name].stand_in
        return "short" if narrowed or self._cells(name) <= SHORT else "long"
