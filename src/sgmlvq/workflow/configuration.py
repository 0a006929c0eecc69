"""From a configuration, with flags or keywords laid over it, to tables that are ready to study."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from sgmlvq.errors import InputError, UndecidedError
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.io.files import checksum
from sgmlvq.io.reading.formats.streams import as_file
from sgmlvq.io.reading.study import read_study
from sgmlvq.io.store import fingerprint
from sgmlvq.model.folds import fixed_design
from sgmlvq.names import name_and_file
from sgmlvq.report.words import decision_in_words
from sgmlvq.runs.settings import table_files, with_absolute_paths
from sgmlvq.study.feasibility import check_study
from sgmlvq.table import Table
from sgmlvq.workflow.plan import checked


def load(file: Path | None) -> dict[str, Any]:
    """Return the settings in a YAML file, unchecked."""
    try:
        return _mapping(yaml.safe_load(file.read_bytes()) if file else None, str(file))
    except yaml.YAMLError as error:
        raise InputError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None


def _mapping(given: Any, place: str) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"{place} must hold keys and their values, as config.yaml does.")
    return dict(given or {})


def tables(config: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the configuration's tables with absolute paths, since the workflow runs elsewhere."""
    given = _mapping(config.get("tables"), "The setting tables")
    return {
        name: with_absolute_paths(_mapping(table, f"The setting tables.{name}"))
        for name, table in given.items()
    }


def of_study(
    config: Mapping[str, Any], data: tuple[str, ...], reading: dict[str, Any], study: dict[str, Any]
) -> dict[str, Any]:
    """Return the configuration of `sgmlvq run`, with only the tables that are to be studied.

    `data` takes the settings of the file's table of that name, or of its only table.
    """
    known = tables(config)
    if not data:
        names = config.get("datasets") or list(known)
        names = names if isinstance(names, list) else [names]
    else:
        names = [_dataset_name(data)]
        own = next(iter(known.values())) if len(known) == 1 else known.get(names[0], {})
        known = {names[0]: own | {"data": list(data) if data[1:] else data[0]}}
    if not names:
        raise InputError("Give a table as DATA, or name one under `tables` in --config.")
    chosen = {name: known[name] | reading | study for name in known if name in names}
    if not all("label" in table for table in chosen.values()):
        raise InputError("Name the column of classes with --label; `sgmlvq inspect` suggests some.")
    return {
        **config,
        "protocol": "nested",
        "datasets": names,
        "nested": _mapping(config.get("nested"), "The setting nested") | study,
        "tables": tables({"tables": chosen}),
    }


class Ready(NamedTuple):
    """A table that was read and fits its settings.

    Attributes
    ----------
    inputs : the checksum of each file that it was read from.
    notes : what reading and preprocessing did with it.
    """

    table: Table
    inputs: dict[str, str]
    notes: list[str]


def read_all(
    config: dict[str, Any], in_memory: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Ready]]:
    """Read and check each table of a configuration, before any job.

    Parameters
    ----------
    config : dict
        From `of_study`.
    in_memory : mapping
        What stands in for the files under `data`, `samples` or `annotations`.

    Returns
    -------
    config : dict
        With the number of folds that a column of folds sets.
    tables : dict of Ready
    """
    found = {}
    for name, given in config["tables"].items():
        settings, own = checked(config), dict(in_memory)
        data = own.pop("data", given["data"])
        table = read_study(data, replace(settings.reading(name), **own), settings.study(name))
        config = fixed_design(table) | config
        try:
            notes = check_study(table, checked(config), name)
        except UndecidedError:
            raise
        except InputError as error:  # The cause may be a group that the user did not ask for.
            decisions = map(decision_in_words, table.design)
            raise InputError("\nDesign: ".join([str(error), *decisions])) from None
        files = [path for key, path in table_files(given) if key not in in_memory]
        inputs = {str(path): checksum(as_file(path)) for path in files}
        inputs |= {"in memory": fingerprint(table)} if in_memory else {}
        found[name] = Ready(table, inputs, [*table.notes, *notes])
    return config, found


def _dataset_name(data: tuple[str, ...]) -> str:
    names = (name or Path(file).name for name, file in map(name_and_file, data))
    joined = "_".join(name.partition(".")[0] if data[1:] else name for name in names)
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", joined).lstrip("_.-")[:80]
    return name if name and name not in CATALOGUE else "table"
