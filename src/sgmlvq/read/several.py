"""Read each of several tables as it would be read alone, and join them by sample name."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.errors import AbsentColumnsError, AbsentTablesError, InputError
from sgmlvq.names import (
    Index,
    counted,
    listed,
    names_patient,
    split_lists,
    subgroup_cuts,
    table_name,
    tell_apart,
)
from sgmlvq.options import FitOptions, ReadOptions
from sgmlvq.read.cells import level_key
from sgmlvq.read.formats import load
from sgmlvq.read.grid import Grid, Reason, from_rows
from sgmlvq.read.layout import arrange
from sgmlvq.read.long import long_columns
from sgmlvq.read.roles import column_of, find_identifier
from sgmlvq.read.sheets import match_names
from sgmlvq.read.single import panel_table, read_annotations, training_table
from sgmlvq.read.source import Origin
from sgmlvq.table import Column, Table


class Part(NamedTuple):
    """One of several tables.

    Attributes
    ----------
    listed : every sample of its file, also those that reading left out.
    listed_as : the name that a sample sheet has for each of them.
    of_sheet : the columns that came from a sample sheet, which all tables share.
    where : the conditions of --where whose columns it has.
    """

    name: str
    table: Table
    listed: Sequence[str]
    listed_as: Mapping[str, str]
    of_sheet: Collection[str]
    where: Collection[str]


def join_tables(parts: Sequence[Part], training: bool) -> Table:
    """Return one table of all samples. Where a table lacks a sample, its values are missing."""
    samples, places = _all_samples(parts)
    rows = [
        np.array([place[name] for name in part.table.samples])
        for part, place in zip(parts, places, strict=True)
    ]
    tables = [part.table for part in parts]
    own = {
        part.name: [name for name in part.table.features if name not in part.of_sheet]
        for part in parts
    }
    shared = [
        part.table.take(None, [name for name in part.table.features if name in part.of_sheet])
        for part in parts
    ]
    sheet = _side_table(shared, rows, samples)
    features = [f"{name}:{feature}" for name in own for feature in own[name]]
    values = np.full((len(samples), len(features) + (len(sheet.features) if sheet else 0)), np.nan)
    start = 0
    for part, at in zip(parts, rows, strict=True):
        columns = part.table.positions_of(own[part.name])
        values[at, start : start + len(columns)] = part.table.block(None, columns)
        start += len(columns)
    if sheet:
        values[:, start:] = sheet.values

    def named(part: Part, feature: str) -> str:
        return feature if feature in part.of_sheet else f"{part.name}:{feature}"

    def texts(kind: str) -> tuple[str, ...] | None:
        return _texts(kind, [getattr(table, kind) for table in tables], rows, samples)

    levels = {named(p, name): known for p in parts for name, known in p.table.levels.items()}
    joined = Table(
        (*features, *(sheet.features if sheet else ())),
        values,
        levels | dict(sheet.levels if sheet else {}),
        tuple(samples),
        texts("labels"),
        texts("groups"),
        texts("batches"),
        folds=texts("folds"),
        covariates=_side_table([table.covariates for table in tables], rows, samples),
        subgroups=_side_table([table.subgroups for table in tables], rows, samples),
        asides=_asides(parts, rows, len(samples)),
        kept=tuple(named(p, name) for p in parts for name in p.table.kept),
        design=tuple({each["reason"]: each for table in tables for each in table.design}.values()),
        annotations={named(p, k): text for p in parts for k, text in p.table.annotations.items()},
        clinical=tuple(dict.fromkeys(named(p, name) for p in parts for name in p.table.clinical)),
        assayed=tuple(named(p, name) for p in parts for name in p.table.assayed),
        tables=tuple(name for name in own if own[name]),
        paired=any(table.paired for table in tables),
        notes=_messages(parts, "notes"),
        warnings=_messages(parts, "warnings"),
    )
    # A sample that one table's reader left out, as --where does, is left out of all.
    read, chosen = np.ones((2, len(samples)), bool)
    for place, at in zip(places, rows, strict=True):
        read[np.setdiff1d(list(place.values()), at)] = False
    # A sample that is in no table with a condition's column is not known to meet it.
    for condition in {condition for part in parts for condition in part.where}:
        met = [at for part, at in zip(parts, rows, strict=True) if condition in part.where]
        chosen &= np.isin(np.arange(len(samples)), np.concatenate(met))
    kept = read & chosen
    if training and joined.labels:
        kept &= np.array(joined.labels) != ""
        _refuse_gaps(joined, kept)
    if not kept.any():
        raise InputError("No sample is left once the tables are joined.")
    lacking = {
        part.name: [samples[row] for row in np.setdiff1d(np.flatnonzero(kept), at).tolist()]
        for part, at in zip(parts, rows, strict=True)
        if own[part.name]
    }
    notes = [
        f"The table {name!r} lacks {counted(len(absent), 'sample')}, whose values there count as "
        f"missing: {listed(absent, 20)}."
        for name, absent in lacking.items()
        if absent
    ]
    if unknown := [samples[row] for row in np.flatnonzero(read & ~chosen).tolist()]:
        notes.append(
            f"Left out {counted(len(unknown), 'sample')} that no table with the column of --where "
            f"holds: {listed(unknown)}."
        )
    return replace(
        joined if kept.all() else joined.take(np.flatnonzero(kept)),
        lacking=lacking,
        left_out=_left_out(tables, int((~kept).sum())),
        notes=(*joined.notes, *notes),
    )


def _all_samples(parts: Sequence[Part]) -> tuple[list[str], list[dict[str, int]]]:
    """Return the samples of all tables, and for each table its samples' places among them."""
    samples: list[str] = []
    places = []
    for part in parts:
        names = [part.listed_as.get(name, name) for name in part.listed]
        if repeated := tell_apart(names)[1]:
            raise InputError(
                f"The table {part.name!r} has the samples {listed(repeated)} more than once, so it "
                "cannot be joined to the others. Give each row a name of its own."
            )
        found = match_names(names, samples)
        if samples and (found < 0).all():
            raise InputError(
                f"The table {part.name!r} ({listed(names, 3)}) shares no sample name with the "
                f"tables before it ({listed(samples, 3)}). Make the names agree. If the files "
                "hold the same features for different samples, stack them into one table."
            )
        new = np.flatnonzero(found < 0)
        found[new] = len(samples) + np.arange(len(new))
        samples += [names[row] for row in new.tolist()]
        places.append(dict(zip(part.listed, found.tolist(), strict=True)))
    return samples, places


def _texts(
    kind: str, columns: Sequence[Sequence[str] | None], rows: Sequence[Array], samples: list[str]
) -> tuple[str, ...] | None:
    """Merge a column that several tables may have. They must agree."""
    if all(column is None for column in columns):
        return None
    merged, spellings = [""] * len(samples), dict[str, str]()
    for column, at in zip(columns, rows, strict=True):
        for row, text in zip(at.tolist(), column or (), strict=False):
            if merged[row] and text and level_key(merged[row]) != level_key(text):
                raise InputError(
                    f"The tables disagree on the {kind} of the sample {samples[row]!r}: "
                    f"{merged[row]!r} and {text!r}. Correct one of them."
                )
            merged[row] = merged[row] or spellings.get(level_key(text), text)
        spellings = {level_key(text): text for text in merged}
    return tuple(merged)


def _side_table(
    sides: Sequence[Table | None], rows: Sequence[Array], samples: list[str]
) -> Table | None:
    """Merge columns that any of the tables may have, such as covariates. The first value counts."""
    present = [(side, at) for side, at in zip(sides, rows, strict=True) if side and side.features]
    names = list(dict.fromkeys(name for side, _ in present for name in side.features))
    levels = {
        name: tuple(sorted({level for side, _ in present for level in side.levels.get(name, ())}))
        for name in names
    }
    levels = {name: known for name, known in levels.items() if known}
    values = np.full((len(samples), len(names)), np.nan)
    for side, at in present:
        if mixed := [name for name in side.features if name in levels and name not in side.levels]:
            raise InputError(f"{listed(mixed)} holds numbers in one table and words in another.")
        cells = np.ix_(at, np.array([names.index(name) for name in side.features], int))
        known = side.coded_as(side.features, levels, None)
        values[cells] = np.where(np.isnan(values[cells]), known, values[cells])
    return Table(tuple(names), values, levels, tuple(samples)) if names else None


def _asides(parts: Sequence[Part], rows: Sequence[Array], count: int) -> tuple[Column, ...]:
    """Join the columns that are no features. Each assay has its own plates, but not subjects."""
    found: dict[str, Column] = {}
    for part, at in zip(parts, rows, strict=True):
        places = np.full(count, -1)
        places[at] = np.arange(len(at))
        for column in (each.take(places) for each in part.table.asides):
            is_shared = column.name in part.of_sheet or names_patient(column.name)
            name = column.name if is_shared else f"{part.name}:{column.name}"
            if (earlier := found.get(name)) is not None:
                gaps, numbers = earlier.cells == "", earlier.numbers
                if numbers is not None and column.numbers is not None:
                    numbers = np.where(gaps, column.numbers, numbers)
                cells = np.where(gaps, column.cells, earlier.cells)
                column = replace(earlier, cells=cells, numbers=numbers)
            found[name] = replace(column, name=name)
    return tuple(found.values())


def _refuse_gaps(table: Table, kept: Array) -> None:
    for flag, texts in (
        ("group", table.groups),
        ("batch", table.batches),
        ("fold-column", table.folds),
    ):
        if texts and (absent := np.array(table.samples)[kept & (np.array(texts) == "")].tolist()):
            raise InputError(
                f"--{flag} is in a table that lacks {listed(absent)}: put it in the sample sheet."
            )


def _messages(parts: Sequence[Part], kind: str) -> tuple[str, ...]:
    """Return the tables' notes or warnings, each once, after the names of those that gave it."""
    by_text: dict[str, list[str]] = {}
    for part in parts:
        for text in getattr(part.table, kind):
            by_text.setdefault(text, []).append(part.name)
    return tuple(f"{', '.join(names)}: {text}" for text, names in by_text.items())


def _left_out(tables: Sequence[Table], total: int) -> dict[str, int]:
    """Return the reasons of the first table that accounts for all samples that were left out."""
    whole = (table.left_out for table in tables if sum(table.left_out.values()) == total)
    return next(whole, {"without a label, or not chosen": total} if total else {})


#: The bytes that one sample's file may have.
_LARGEST_SAMPLE = 50_000_000
Entries = Sequence[tuple[str, Origin]]
Features = Mapping[str, tuple[str, ...] | None]
#: The settings that name one column, and those that list columns, of any of the tables.
_SINGLE = ("label", "group", "paired", "batch", "fold_column", "id")
_LISTS = ("drop", "keep", "scale", "covariates", "subgroups", "where", "recode")


@contextmanager
def _about(name: str) -> Iterator[None]:
    """Say which table a refusal is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def by_name(entries: Entries) -> dict[str, Origin]:
    """Return each table by the name that it was given, or else by that of its file."""
    paths = {name or table_name(str(path)): path for name, path in entries}
    if len({name.casefold() for name in paths}) < len(entries):
        raise InputError("Two tables have the same name: name each with NAME=FILE.")
    return paths


def _arranged(
    path: Origin,
    options: ReadOptions,
    features: Features | None = None,
    trained: Mapping[str, Any] | None = None,
    sheet: Grid | None = None,
) -> Grid:
    """Return a table with a row for each sample. --long is for those that have its columns."""
    grid = load(path, options, features or (), trained)
    own = options if long_columns(grid, options.long) else replace(options, long=())
    return arrange(grid, own, features, trained, sheet)


def _with_own_values(options: ReadOptions, name: str) -> ReadOptions:
    """Return the options with the kind of values of one of several tables."""
    kinds = options.values
    return replace(options, values=kinds.get(name, "auto")) if isinstance(kinds, dict) else options


def refuse_one_sample_each(entries: Entries, options: ReadOptions) -> None:
    """Refuse files that list the same names beside a few columns, as each sample's counts do."""
    files = [path for _, path in entries if isinstance(path, Path) and path.is_file()]
    if len(files) < 3 or any(file.stat().st_size > _LARGEST_SAMPLE for file in files[:3]):
        return
    try:
        grids = [load(file, ReadOptions(encoding=options.encoding)) for file in files[:3]]
    except InputError:
        return
    is_alike = len({(len(grid.names), *grid.column(0, 10)) for grid in grids}) == 1
    has_label = options.label and any(Index(g.names).matches(options.label) for g in grids)
    if is_alike and len(grids[0].names) <= 10 and not has_label:
        raise InputError(
            "There seems to be one file for each sample, and that layout is not read. Merge the "
            "files into one table with a column for each sample, and give the labels with "
            "--samples."
        ) from None


def _dropped(names: Iterable[str], options: ReadOptions) -> list[str]:
    return [name for name in names if f"{name}:*" in split_lists(options.drop)]


def arrange_each(paths: Mapping[str, Origin], options: ReadOptions) -> dict[str, Grid]:
    """Return each table of a study with a row for each sample."""
    if len(paths) == 1:
        [(name, path)] = paths.items()
        return {name: arrange(load(path, options, is_alone=True), options)}
    if len(_dropped(paths, options)) == len(paths):
        raise InputError("--drop leaves no table.")
    grids = {}
    for name, path in paths.items():
        with _about(name):
            grids[name] = _arranged(path, _with_own_values(options, name))
    if options.long and not any(grid.pivoted for grid in grids.values()):
        raise InputError(f"No table has the columns of --long {listed(options.long)}.")
    for name in filter(split_lists(options.drop).__contains__, paths):
        if not any(Index(grid.names).matches(name) for grid in grids.values()):
            raise InputError(f"{name!r} is a table: leave it out with --drop '{name}:*'.")
    if options.label and not options.sheets:
        _turn_to_the_labels(grids, paths, options)
    return grids


def joined_study(
    paths: Mapping[str, Origin], grids: dict[str, Grid], options: ReadOptions, fitting: FitOptions
) -> Table:
    """Join the tables of a study. Each grid is taken out of `grids`, to free its memory."""
    if len(paths) == 1:
        name, grid = grids.popitem()
        return training_table(paths[name], grid, options, fitting.required, fitting.references)
    parts, gone = [], _dropped(paths, options)
    for name, own in _divided(options, grids).items():
        grid = grids.pop(name)
        key, sheet = _key(name, grid, own), _sheet_columns(grid)
        listed_samples = grid.column(key)
        own = replace(own, drop=() if name in gone else own.drop, annotations=None)
        with _about(name):
            table = training_table(paths[name], grid, own, fitting.required, fitting.references)
        with suppress(InputError):  # The names may be those of another table's features.
            found = (
                read_annotations(paths[name], grid, table.features, options)
                if options.annotations
                else {}
            )
            table = replace(table, annotations=table.annotations | found)
        if name not in gone and sheet.issuperset(table.features):
            raise InputError(
                f"The table {name!r} has no feature of its own. If it only describes the "
                "samples, give it with --samples."
            )
        if name in gone:  # It may still hold the label, or a covariate.
            table = table.take(None, [each for each in table.features if each in sheet])
        parts.append(Part(name, table, listed_samples, grid.listed_as, sheet, own.where))
    joined = join_tables(parts, training=True)
    if options.annotations and not joined.annotations:
        raise InputError(f"--annotations {options.annotations!r} names no feature of any table.")
    readings = {part.name: part.table.reading for part in parts if part.name not in gone}
    label = next(filter(None, (part.table.reading["label"] for part in parts)), None)
    batch = options.roles.get("batch")
    reading = {"tables": readings, "label": label, "batch": batch, "paired": options.paired}
    return replace(joined, reading=reading)


def joined_cohort(
    entries: Entries, options: ReadOptions, features: Features, reading: Mapping[str, Any] | None
) -> Table:
    """Join a model's features from new tables. A file without a known name is recognised."""
    if not reading or "tables" not in reading:
        if len(entries) > 1:
            raise InputError(
                "The model was trained on one table, so give one. A sample sheet goes with "
                "--samples."
            )
        path = entries[0][1]
        grid = arrange(load(path, options, features, reading, True), options, features, reading)
        return panel_table(path, grid, options, features, reading)
    inferred = {"inferred": reading.get("inferred", {})}
    readings = {name: own | inferred for name, own in reading["tables"].items()}
    wanted: dict[str, dict[str, tuple[str, ...] | None]] = {name: {} for name in readings}
    of_sheet = {}
    for feature, levels in features.items():
        source, _, bare = feature.partition(":")
        if source in wanted:
            wanted[source][bare] = levels
        else:
            of_sheet[feature] = levels
    if unknown := [name for name, _ in entries if name and name not in readings]:
        raise InputError(f"The model knows the tables {listed(readings)}, not {listed(unknown)}.")

    def arranged(name: str, path: Origin) -> Grid:
        return _arranged(path, options, wanted[name], readings[name])

    paths = by_name(entries)
    grids = {name: arranged(name, path) for name, path in paths.items() if name in readings}
    for other in [name for name in paths if name not in readings]:
        candidates = [name for name in wanted if wanted[name] and name not in grids]
        fitting = {name: arranged(name, paths[other]) for name in candidates}
        fitting = {name: grid for name, grid in fitting.items() if _holds(grid, wanted[name])}
        if len(fitting) > 1:
            raise InputError(f"{paths[other]} could be {listed(fitting)}: name it with NAME=FILE.")
        # A table that the model does not need may still hold the label.
        if not fitting:
            fitting[other] = _arranged(paths[other], options)
        name, grid = fitting.popitem()
        grids[name], paths[name] = grid, paths[other]
    if absent := [name for name in wanted if wanted[name] and name not in grids]:
        raise AbsentTablesError(absent)
    parts = []
    for name, own in _divided(options, grids).items():
        grid, index = grids[name], Index(grids[name].names)
        shared = {feature: of_sheet[feature] for feature in of_sheet if index.matches(feature)}
        columns = wanted.get(name, {}) | shared
        if columns or own.roles.keys() - {"id"} or own.subgroups or own.where:
            samples = grid.column(_key(name, grid, own)) if len(grids) > 1 else []
            table = panel_table(paths[name], grid, own, columns, readings.get(name))
            every = samples or table.samples
            parts.append(Part(name, table, every, grid.listed_as, set(shared), own.where))
    if absent := [name for name in of_sheet if not any(name in part.of_sheet for part in parts)]:
        raise AbsentColumnsError(f"No table has {listed(absent)}, which the model needs.", absent)
    return join_tables(parts, training=False)


def _holds(grid: Grid, features: Features) -> bool:
    """Whether a grid has most of these columns. Reading it will name any that it lacks."""
    index = Index(grid.names)
    return sum(bool(index.matches(name)) for name in features) > len(features) / 2


def _key(name: str, grid: Grid, options: ReadOptions) -> int:
    """Return the column of sample names, without which a table could be joined only by position."""
    if (key := find_identifier(grid, options)) is None:
        raise InputError(
            f"The table {name!r} has no column with a name of its own for each sample, and tables "
            "are never joined by position. Add one, or name it with --id."
        )
    return key


def _sheet_columns(grid: Grid) -> set[str]:
    return {grid.names[j] for j, reason in grid.aside.items() if reason is Reason.SHEET}


def _turn_to_the_labels(
    grids: dict[str, Grid], paths: Mapping[str, Origin], options: ReadOptions
) -> None:
    """Without a sample sheet, make one of the table with the label, which orients the others."""
    found = {name: Index(grid.names).matches(options.label or "") for name, grid in grids.items()}
    for name in [name for name in grids if found[name]][:1]:
        grid = grids[name]
        columns = grid.column(_key(name, grid, options)), grid.column(found[name][0])
        for other in (other for other in grids if not found[other]):
            sheet = from_rows(
                [options.id or "sample", options.label or ""], list(zip(*columns, strict=True))
            )
            try:
                grids[other] = _arranged(paths[other], options, sheet=sheet)
            except InputError as error:
                raise InputError(
                    f"{other} cannot be joined to {name}, as its sheet. {error}"
                ) from None


def _divided(options: ReadOptions, grids: Mapping[str, Grid]) -> dict[str, ReadOptions]:
    """Give each table the settings whose columns it has. `NAME:column` is for one table alone.

    What no table has goes to the first, whose reader says so.
    """
    indices = {name: Index(grid.names) for name, grid in grids.items()}
    own: dict[str, dict[str, Any]] = {
        name: dict.fromkeys(_SINGLE) | dict.fromkeys(_LISTS, ()) for name in grids
    }

    def takers(entry: str, key: str) -> dict[str, str]:
        table, _, rest = entry.partition(":")
        if rest and (named := Index(list(grids)).select(table)):
            candidates = {list(grids)[place]: rest for place in named}
        else:
            candidates = dict.fromkeys(grids, entry)
        having = {
            name: text for name, text in candidates.items() if _concerns(indices[name], text, key)
        }
        return having or dict(list(candidates.items())[:1])

    for key in _SINGLE:
        for name, text in (
            takers(getattr(options, key), key).items() if getattr(options, key) else ()
        ):
            own[name][key] = text
    for key in _LISTS:
        for entry in _entries_of(options, key, indices):
            for name, text in takers(entry, key).items():
                own[name][key] += (text,)
    return {
        name: replace(
            _with_own_values(options, name),
            **given,
            classes=options.classes if given["label"] else (),
        )
        for name, given in own.items()
    }


def _entries_of(options: ReadOptions, key: str, indices: Mapping[str, Index]) -> list[str]:
    """Return a list's entries with one column in each. Commas separate, unless in a name."""
    given: Sequence[str] = getattr(options, key)
    if key == "subgroups":
        return [
            f"{name}={':'.join(map(str, at))}".rstrip("=")
            for name, at in subgroup_cuts(given).items()
        ]
    entries: list[str] = []
    for entry in given:
        spellings = entry, entry.partition(":")[2]
        whole = key in ("where", "recode") or any(
            index.matches(s) for index in indices.values() for s in spellings if s
        )
        entries += [entry] if whole else filter(str.strip, entry.split(","))
    return entries


def _concerns(index: Index, entry: str, key: str) -> bool:
    """Whether a table has the column that an entry names. A rule without one is for every table."""
    if key in ("where", "subgroups"):
        entry = column_of(entry)
    elif key == "recode":
        entry = entry.rpartition("=")[0].rpartition(":")[0].partition(",")[0] or "*"
    return "(*)" in entry or bool(index.select(entry))
