"""What the rules need to know: each file's place, each job's settings, and its resources."""

from collections.abc import Callable, Mapping
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from sgmlvq.config.checking import part, plain
from sgmlvq.config.l0 import TippingTest
from sgmlvq.config.run import Settings
from sgmlvq.errors import InputError
from sgmlvq.evaluation import provenance, settings
from sgmlvq.evaluation.folder import Study
from sgmlvq.io import store
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.io.files import checksum
from sgmlvq.names import listed
from sgmlvq.workflow import guard
from sgmlvq.workflow.resources import NEEDS, SHORT
from sgmlvq.workflow.sources import code_hash

#: Set in `config` by the command line, which passes complete settings: its process id.
LAUNCHED = "_launched"
#: Set in `config` for the jobs: the `sys.prefix` and process id of the Snakemake that starts them.
PARENT = "_parent"
PAPER_FOLD = ("split.json", "preprocessing.json", "trace.csv", "path.npz")
NESTED_FIT = ("model.json", "path.json")
NESTED_FOLD = ("split.json", *NESTED_FIT, "predictions.csv", "baselines.json")
ANY = "{dataset}"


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
    """A run's files. A method that takes a data set's name gives a pattern for `ANY`.

    A *root* is a folder with its own settings, report and provenance: the whole run under the
    paper's protocol, and each data set under the nested one.
    """

    def __init__(self, config: Mapping[str, Any], home: Path) -> None:
        public = {key: value for key, value in config.items() if key not in (LAUNCHED, PARENT)}
        self.home, self.settings = home, checked(public)
        self.out, self.nested = Path(self.settings.out), self.settings.protocol == "nested"
        #: `sgmlvq run` has stored its one table already, and wants the results beside it.
        self.flat = self.nested and LAUNCHED in config

    def name(self, wildcards: Any) -> str:
        """Return a job's data set."""
        return str(wildcards.get("dataset") or self.settings.datasets[0])

    def names(self, wildcards: Any) -> tuple[str, ...]:
        """Return the data sets of a job's root."""
        return (self.name(wildcards),) if self.nested else self.settings.datasets

    def label(self) -> str:
        """Return what Snakemake's own report calls a root."""
        return ANY if self.nested and not self.flat else self.settings.protocol

    def study(self, name: str = ANY) -> Study:
        """Return a data set's folder."""
        return Study(self.out if self.flat else self.out / self.settings.protocol / name)

    def root(self, name: str = ANY) -> Path:
        """Return the root that a data set belongs to."""
        return self.study(name).root if self.nested else self.out

    def roots(self) -> list[Path]:
        """Return every root."""
        return list(dict.fromkeys(map(self.root, self.settings.datasets)))

    def figures(self, name: str = ANY) -> Path:
        """Return the folder of a data set's figures."""
        return self.root(name) / guard.FIGURES / ("" if self.nested else name)

    def table(self, name: str = ANY) -> list[Path]:
        """Return the files of the stored table."""
        return [self.study(name).data / file for file in (store.NAMES, store.VALUES)]

    def log(self, job: str, by_dataset: bool = True, ending: str = "log") -> Path:
        """Return a job's log. Its timings lie beside it, ending in `tsv`."""
        folder = "" if self.flat or not by_dataset else ANY
        return self.out / "logs" / self.settings.protocol / folder / f"{job}.{ending}"

    def fold_files(self, name: str) -> list[Path]:
        """Return the table, the splits and every fold's files."""
        study, used = self.study(name), self.settings
        files = NESTED_FOLD if self.nested else (*PAPER_FOLD, "tipping.json")
        folders = [folder for _, _, folder in study.folds(used.n_repeats, used.folds)]
        paths = [*self.table(name), *map(study.splits, range(used.n_repeats))]
        return paths + [folder / file for folder in folders for file in files]

    def fits(self, wildcards: Any) -> list[Path]:
        """Return all that the tables or the summary of a job's root are computed from."""
        name = self.name(wildcards)
        paths = [path for each in self.names(wildcards) for path in self.fold_files(each)]
        if self.nested:
            paths += [self.root(name) / file for file in NESTED_FIT]
            if name in self.settings.tables and self.settings.tables[name].batch:
                paths.append(self.study(name).batch_fits)
        return [self.root(name) / settings.FILE, *paths]

    def conclusions(self) -> tuple[str, ...]:
        """Return the names of a root's tables."""
        # A cluster reads the plan again for each fold, and the nested summary imports scipy.stats.
        module = "nested.summary" if self.nested else "paper.publishing"
        return tuple(import_module(f"sgmlvq.evaluation.{module}").FILES)

    def findings(self, wildcards: Any) -> list[Path]:
        """Return the fits of a job's root, with its tables and figures."""
        root, files = self.root(self.name(wildcards)), self.conclusions()
        figures = map(self.figures, self.names(wildcards))
        return [*self.fits(wildcards), *(root / file for file in files), *figures]

    def artifacts(self, wildcards: Any) -> list[Path]:
        """Return everything that a root's provenance vouches for."""
        return [*self.findings(wildcards), self.root(self.name(wildcards)) / "report.html"]

    def targets(self, wildcards: Any) -> list[Path]:
        """Return every file of the run, so that any that is deleted is rebuilt."""
        names = self.settings.datasets if self.nested else self.settings.datasets[:1]
        paths = [path for name in names for path in self.artifacts({"dataset": name})]
        paths += [root / provenance.FILE for root in self.roots()]
        return paths + ([self.overview()] if self.nested and not self.flat else [])

    def overview(self) -> Path:
        """Return the table of all data sets of a nested run."""
        return self.out / "nested" / "overview.csv"

    def downloads(self, wildcards: Any) -> list[Path]:
        """Return the files that must be fetched for a job's data set."""
        name = self.name(wildcards)
        files = CATALOGUE[name].files if name in CATALOGUE else ()
        return [self.out / "downloads" / name / file for file in files]

    def pinned(self, wildcards: Any) -> str:
        """Return the checksum of the file that a job downloads."""
        return CATALOGUE[wildcards.dataset].files[wildcards.file]

    def inputs(self, name: str) -> dict[str, str]:
        """Return the checksum of each file that a data set is read from."""
        if name in CATALOGUE:
            return dict(CATALOGUE[name].files)
        table = plain(self.settings.tables[name])
        paths = {key: Path(table[key]) for key in ("data", "samples") if table.get(key)}
        for key, path in paths.items():
            if not path.is_file():
                raise InputError(f"Bad setting tables.{name}.{key}: there is no file {path}.")
        return {str(path): checksum(path) for path in paths.values()}

    def source(self, wildcards: Any) -> dict[str, Any] | None:
        """Return how to read a user's table. Its checksum, not its date, says if it has changed."""
        if (name := self.name(wildcards)) in CATALOGUE:
            return None
        data, reading = self.settings.tables[name].data, plain(self.settings.reading(name))
        return {"data": data, "reading": reading, "checksums": self.inputs(name)}

    def origin(self, wildcards: Any) -> dict[str, Any]:
        """Return the part of a root's provenance that its jobs cannot know."""
        scripts = sorted((self.home / "workflow" / "scripts").glob("*.py"))
        return {
            "snakemake": metadata.version("snakemake"),
            "code": {script.stem: code_hash(script) for script in scripts},
            "inputs": {name: self.inputs(name) for name in self.names(wildcards)},
        }

    def training(self, wildcards: Any) -> dict[str, Any]:
        """Return the settings of a fold under the paper's protocol."""
        name, test, stop = (
            self.name(wildcards),
            self.test(),
            self.settings.tipping.stop_at,
        )
        return {
            "paper": plain(self.settings.paper),
            "stand_in": CATALOGUE[name].stand_in if name in CATALOGUE else None,
            "stop": None if stop is None else {**test, "levels": [stop]},
        }

    def test(self) -> dict[str, Any]:
        """Return the settings of the test for tipping points."""
        return plain(part(TippingTest, self.settings.tipping))

    def code(self, script: str) -> str:
        """Return a hash of the code that a script runs."""
        return code_hash(self.home / "workflow" / "scripts" / f"{script}.py")

    def _cells(self, name: str) -> int:
        if name in CATALOGUE:
            samples, features = CATALOGUE[name].shape
            return samples * features
        if self.flat:
            return self.table(name)[1].stat().st_size // 8
        path = Path(self.settings.tables[name].data)  # a cell takes two bytes, or less if packed
        return path.stat().st_size * (1 if path.suffix in (".csv", ".tsv", ".txt") else 4) // 2

    def needs(self, kind: str) -> dict[str, Callable[[Any, int], int]]:
        """Return the resources of a kind of job, for the largest table that it touches."""

        def cells(wildcards: Any) -> int:
            own = wildcards.get("dataset")
            return max(map(self._cells, [own] if own else self.settings.datasets))

        return {
            "mem_mb": lambda wildcards, attempt: NEEDS[kind].mem_mb(cells(wildcards), attempt),
            "runtime": lambda wildcards, attempt: NEEDS[kind].runtime(cells(wildcards), attempt),
        }

    def group(self, wildcards: Any) -> str:
        """Return the group in which a fold goes to a cluster: `short` ones are packed together."""
        name = self.name(wildcards)
        narrowed = not self.nested and name in CATALOGUE and CATALOGUE[name].stand_in
        return "short" if narrowed or self._cells(name) <= SHORT else "long"
