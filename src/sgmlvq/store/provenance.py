"""Which files a run wrote and read, and keeping it whole when another takes its place."""

import platform
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from sgmlvq import __version__
from sgmlvq.errors import InputError
from sgmlvq.files import checksum, read_json, reading, write_json
from sgmlvq.migrations import VERSION
from sgmlvq.store.folder import SETTINGS, load_settings, optional_files
from sgmlvq.study.tasks import L0_FILES
from sgmlvq.table import NAMES

FILE = "provenance.json"
_PACKAGES = ("matplotlib", "numba", "numpy", "pandas", "scikit-learn", "scipy")


def write_provenance(
    settings: Path, results: Iterable[Path], origin: Mapping[str, Any], target: Path
) -> None:
    """Record a run's settings, software and results. `origin` is what only Snakemake knows."""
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


#: Marks a file of the user's whose name a run needed, as in `trace.aside.csv`.
ASIDE = ".aside"
#: Unlike the provenance, this list is there while a run is unfinished too.
_LIST = ".written"


def written(root: Path) -> set[Path]:
    """Return the files that runs in `root` wrote, or were about to write."""
    files = set[Path]()
    with suppress(FileNotFoundError, InputError):
        files |= {root / name for name in read_json(root / _LIST)}
    with suppress(FileNotFoundError, InputError):
        files |= {*recorded_checksums(root), root / FILE}
    return files


def record(root: Path, files: Iterable[Path]) -> None:
    """Note that these are all the files that runs in `root` have written."""
    write_json(root / _LIST, sorted(file.relative_to(root).as_posix() for file in files))


def refuse_as_input(inputs: Iterable[Path], needed: Collection[Path]) -> None:
    """Raise `InputError` if a run reads one of the files that it writes, given by whole paths."""
    if own := [path for path in inputs if path.resolve() in needed]:
        raise InputError(f"The run would replace its own input, {own[0]}: use another --out.")


def course_files(root: Path, selector: str) -> set[Path]:
    """Return the whole paths of the files that only a study by the l0 penalty adds."""
    return {root.resolve() / name for name in L0_FILES if selector == "l0"}


def set_aside(file: Path) -> None:
    """Give a file of the user's a name that is free, in the same folder."""
    target = file
    while target.exists():
        target = target.with_stem(target.stem + ASIDE)
    file.rename(target)


def reserve(root: Path, files: Collection[Path], outdated: Collection[Path] = ()) -> None:
    """Free the names of the `files` to be written, and remove the `outdated` ones of a run's."""
    own = written(root)
    for file in own.intersection(outdated):
        file.unlink(missing_ok=True)
    for file in filter(Path.exists, set(files) - own):
        set_aside(file)
    record(root, own.difference(outdated).union(files))


@contextmanager
def scratch(root: Path) -> Iterator[Path]:
    """Yield an empty folder in `root`. Its name is fixed, so the next use tidies after a kill."""
    shutil.rmtree(folder := root / ".scratch", ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(root: Path, outdated: Collection[Path]) -> Iterator[Path]:
    """Yield a stand-in for `root`, whose files then take the place of the `outdated` ones.

    This is for files that only some runs have, so that their names are not known in advance.
    """
    with scratch(root) as folder:
        yield folder
        new = {root / file.relative_to(folder): file for file in folder.rglob("*.*")}
        reserve(root, new, outdated)
        for target, file in new.items():
            target.parent.mkdir(exist_ok=True)
            file.replace(target)


#: Holds the runs that were replaced, numbered from 1.
EARLIER = "earlier"
#: Holds a finished run while it is being extended, in case other settings come before that ends.
_SPARE = ".finished"
#: Holds a hash of all that the records in a folder were made from, if Snakemake did not make them.
BASIS = ".basis"
_SPLITS = "folds/repeat-0/splits.json"


def make_way(
    root: Path, planned: Collection[Path], settings: str, origin: Mapping[str, Any]
) -> Path | None:
    """Prepare a locked folder for a run, so that no finished run and no file of the user's is lost.

    The outdated tables, report and provenance are removed, so that a run that fails leaves no old
    conclusion beside new folds. Nothing is removed until its copy is whole.

    Parameters
    ----------
    root : Path
        The folder of the run. Call `drop_spare` with it when the run has finished.
    planned : collection of Path
        The files in `root` that the run is going to write.
    settings : str
        The text of the new `settings.yaml`.
    origin : mapping
        The `inputs` and the `code` that the new provenance will record.

    Returns
    -------
    Path or None
        Where the finished run now is, unless there is none or the new run only adds to it.
    """
    if not planned:
        return None
    finished, spare, kept = root / FILE, root / _SPARE, None
    if finished.exists():
        drop_spare(root)
        with scratch(root) as copy:
            for file in filter(Path.is_file, (*recorded_checksums(root), finished)):
                (target := copy / file.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, target)
            copy.rename(spare)
    recomputes = (spare / FILE).exists() and set(planned) != {finished}
    if recomputes and not is_continued(spare, settings, origin):
        kept = _keep(spare, root / EARLIER)
    if not written(root) and any([*root.glob(_SPLITS), *root.glob(f"paper/*/{_SPLITS}")]):
        record(root, planned)  # An unfinished run of release 0.3 has no list of its files.
    reserve(root, planned)
    for file in (finished, *planned):
        if file.parent == root:
            file.unlink(missing_ok=True)
    return kept


def kept_in(folder: Path) -> str:
    """Tell the user where a finished run has gone."""
    return (
        "Note: The finished run here had other settings, another table or other code. "
        f"It is kept in {folder.resolve()}."
    )


def _keep(spare: Path, earlier: Path) -> Path:
    """Move a copy to the next free number, unless a run that was killed has just put it there."""
    for other in earlier.glob(f"*/{FILE}"):
        if other.read_bytes() == (spare / FILE).read_bytes():
            shutil.rmtree(spare)
            return other.parent
    earlier.mkdir(exist_ok=True)
    last = max((int(p.name) for p in earlier.iterdir() if p.name.isdecimal()), default=0)
    return spare.rename(earlier / str(last + 1))


def drop_spare(root: Path) -> None:
    """Remove the copy of a run that was being extended, if `root` holds a finished run."""
    if (root / FILE).exists():
        shutil.rmtree(root / _SPARE, ignore_errors=True)


#: What a run keeps in its folder. An unfinished run has no list of its files yet.
_OWN = (
    "summary.json", "panel.csv", "predictions.csv", "model.json", "path.json", "report.html",
    SETTINGS, FILE, "data", "figures", "folds", "logs", ".sgmlvq",
    "checks.json", "permutations", "without", ".written",
)  # fmt: skip


def run_that_owns(path: Path) -> Path | None:
    """Return the folder of the run that `path` is a file of. A user's own file there is not."""
    path = path.resolve()
    for root in path.parents:
        if not (root / SETTINGS).is_file():
            continue
        top = path.relative_to(root).parts[0].casefold()
        if top in _OWN and (root / "folds").is_dir() and (root / top == path or path.exists()):
            return root
        with suppress(OSError, InputError):
            if path in recorded_checksums(root):
                return root
    return None


def run_that_read(path: Path, model: Path) -> Path | None:
    """Return the folder of the run that made `model`, if that run has read the file `path`.

    A file that was moved since is known by its content, and one that was edited by its place.
    """
    for root in model.resolve().parents if path.is_file() else ():
        with suppress(OSError, InputError):
            inputs = recorded_inputs(root)
            places = {Path(name).resolve() for name in inputs}
            return root if path.resolve() in places or checksum(path) in inputs.values() else None
    return None
