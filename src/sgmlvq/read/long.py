"""Tables with a row for each measurement, as qPCR machines, Skyline and Olink write them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.names import (
    Index,
    counted,
    flag,
    listed,
    long_triples,
    names_subject,
    split_lists,
    tell_apart,
    words_of,
)
from sgmlvq.options import ReadOptions
from sgmlvq.read import cycles
from sgmlvq.read.cells import ABSENT, is_number, unify
from sgmlvq.read.grid import Grid, GridBuilder, Reason, check_shape
from sgmlvq.read.numbers import NumberReader, recode
from sgmlvq.read.roles import column_of, meeting
from sgmlvq.read.vendors import marked_rows

#: With these headers, a table whose pairs of sample and feature do not repeat needs no flag.
_FEATURE = re.compile(
    r"(assay|analyte|metabolite|compound|protein|gene|target|feature|variable|(bio)?marker"
    r"|parameter|olink)( name| id| symbol)?|name"
)
_VALUES = ("npx", "value", "concentration", "abundance", "intensity", "expression", "cq", "ct")
#: With these, best first, --long is only advised.
_RUNS = ("run", r"(r )?(file|replicate|run) ?name", "replicate")
_PROTEINS = r"(pg )?(protein groups?|genes)"
_PEPTIDES = r"(.* )?(peptide|precursor|molecule|detector|mi rna)( name| id|( modified)? sequence)?"
_AMOUNTS = (
    "pg (max lfq|quantity)",
    r"(.* )?(area|quantity|intensity|result|count)( settings)?|c[tqp\u0442]( mean)?|c t",
)
#: Columns that tell analytes or visits apart even if they hold numbers.
_DISTINCT = re.compile(
    r"\b(visit|timepoint|event|day|week|month|year|dose|charge|(precursor|product) mz)\b|^time\b"
    r"|^bio(logical)? ?rep"
)
#: Columns in which technical replicates differ.
_TECHNICAL = re.compile(
    r"\b(well|pos(ition)?|row|col(umn)?|rep(licate)?|plate|run|file|injection|index|content|omit"
    r"|qc|flags?|warning|status|call|comments?|notes?|acquired)(?![a-z])"
)
_MAX_COLUMNS = 150
_YES = {"true", "yes", "1", "x", "wahr"}


def long_columns(grid: Grid, given: Sequence[str]) -> list[int]:
    """Return the columns of the first `SAMPLE,FEATURE,VALUE` that the grid has, if any."""
    index = Index(grid.names)
    found = (list(map(index.matches, names)) for names in long_triples(given))
    return next(([j for [j] in each] for each in found if set(map(len, each)) == {1}), [])


def pivot(
    grid: Grid, options: ReadOptions, needed: Collection[str], trained: Mapping[str, Any] | None
) -> Grid:
    """Give each sample one row if a row is one measurement; else change nothing.

    The columns are those of --long, or those of training, or else they are found by their headers.
    """
    found = long_columns(grid, options.long) or long_columns(grid, (trained or {}).get("long", ()))
    # A table that has the model's columns is wide already, however the model was trained.
    if not found and not (needed and all(map(Index(grid.names).matches, needed))):
        given = (name for names in long_triples(options.long) for name in names)
        found = [Index(grid.names).find(name, "--long") for name in given] or _guess(grid, options)
    return _widened(grid, found, options, needed, trained) if found else grid


def _guess(grid: Grid, options: ReadOptions) -> list[int]:
    """Return the columns of a table that is plainly long. Refuse one that only seems so."""
    if len(grid.names) > _MAX_COLUMNS or grid.sample_columns is not None:
        return []
    index, words = Index(grid.names), [words_of(name) for name in grid.names]
    asked = filter(None, [options.label, *split_lists(options.keep)])
    spared = {j for name in asked for j in index.matches(name)}
    free = sorted(set(range(len(words))) - spared, key=lambda j: (words[j].endswith(" id"), j))

    def named(*patterns: str) -> list[int]:
        return [j for pattern in patterns for j in free if re.fullmatch(pattern, words[j])]

    features = named(_PROTEINS, _FEATURE.pattern, _PEPTIDES)
    subjects = [j for j in sorted(free) if names_subject(grid.names[j]) and j not in features]
    subjects.sort(key=lambda j: "sample" not in words[j])
    samples = (index.matches(options.id) if options.id else []) + subjects
    advice = []
    for value, feature, sample in product(
        named(*_VALUES, *_AMOUNTS)[:1], features, samples + named(*_RUNS)
    ):
        if feature == sample or not any(map(is_number, grid.column(value, 200))):
            continue
        if words[value].startswith("pg "):  # Only the reports of DIA-NN and Spectronaut have this.
            advice.append((0, (*named(*_RUNS), sample)[0], feature, value))
            break
        rows = _in_order_seen(grid, sample)
        columns, names = pd.factorize(_feature_names(grid, feature, words, ()))
        height, width = int(rows.max()) + 1, len(names)
        pairs = len(np.unique(rows * width + columns))
        crossed = pairs >= 1.5 * height and pairs > height * width / 4
        # A label that changes within a sample shows that the rows are samples after all.
        if not crossed or not all(_follows(grid, j, rows) for j in spared):
            continue
        others = (j for j in free if j != value)
        loose = sum(not _follows(grid, j, rows) and not _follows(grid, j, columns) for j in others)
        usual = words[value] in _VALUES and _FEATURE.fullmatch(words[feature]) and sample in samples
        if usual and (words[value] == "npx" or (loose < width / 2 and pairs >= 0.75 * len(grid))):
            return [sample, feature, value]
        # So do other measurements, if the supposed features are as few as visits would be.
        if loose < width / 2 or width > 4 or words[value] in ("ct", "cq"):
            advice.append((len(grid) - pairs, sample, feature, value))
    if advice:  # The columns with the fewest repeats are best: a peptide, and not its protein.
        chosen = [grid.names[j] for j in min(advice, key=lambda each: each[0])[1:]]
        raise InputError(
            "The table seems to have a row for each measurement: read it with "
            f"{flag('long', ','.join(chosen))}. If each row is a sample, add "
            f"{flag('keep', chosen[2])}."
        )
    return []


def _widened(
    grid: Grid,
    found: list[int],
    options: ReadOptions,
    needed: Collection[str],
    trained: Mapping[str, Any] | None,
) -> Grid:
    """Return the grid with a row for each sample, from the columns of sample, feature and value."""
    grid.names = [
        name and own for name, own in zip(grid.names, tell_apart(grid.names)[0], strict=True)
    ]
    (sample, feature, value), index = found, Index(grid.names)
    grid.pivoted = titles = tuple(grid.names[j] for j in found)
    grid.notes.append(
        f"Each row is one measurement: {titles[0]!r} names the sample, {titles[1]!r} the feature "
        f"and {titles[2]!r} its value."
    )
    _choose_measurements(grid, sample, feature, options, lenient=bool(needed))
    _settle_cycles(grid, value, options, trained)
    words = [words_of(name) for name in grid.names]
    columns, names = pd.factorize(_feature_names(grid, feature, words, needed))
    rows = _in_order_seen(grid, sample)
    if words[value] == "npx" and "plate id" in words:
        # A control that is run on each plate becomes a sample for each plate.
        plates = pd.Series(_in_order_seen(grid, words.index("plate id"))).groupby([rows, columns])
        rows = pd.factorize(rows * len(grid) + plates.rank(method="dense").to_numpy(int))[0]
    height, width = int(rows.max()) + 1, len(names)
    check_shape("The table", height, width)
    varying = [j for j in range(len(words)) if not _follows(grid, j, rows) or j in found[1:]]
    roles = [name for role, name in options.roles.items() if role != "id"]
    for j in (j for name in roles for j in index.matches(name) if j in varying):
        if not options.sheets:
            raise InputError(_different(grid, [j], rows, np.ones(len(grid), bool), "samples"))
    dropped = {j for name in split_lists(options.drop) for j in index.select(name)}
    places = rows * width + columns
    cells = pd.Series(grid.column(value))
    differing = cells.groupby(places).transform("nunique").to_numpy() > 1
    clashing = cells.mask(cells.isin(ABSENT)).groupby(places).transform("nunique").to_numpy() > 1
    suspects = [j for j in varying if j not in (*found, *dropped)]
    _refuse_false_replicates(grid, suspects, places, clashing)
    if others := [grid.names[j] for j in varying if j not in found]:
        grid.notes.append(f"Left out these columns, which vary within a sample: {listed(others)}.")
    first = np.unique(places, return_index=True)[1]
    values = _spread(grid, value, first, places[first], names.tolist(), height)
    if repeated := int((np.bincount(places) > 1).sum()):
        grid.notes.append(
            f"Averaged the technical replicates of {counted(repeated, 'measurement')}."
        )
    values.lines = grid.lines[np.unique(rows, return_index=True)[1]]
    if differing.any():
        _average(grid, value, np.flatnonzero(differing), places, values, options, needed, trained)
    values.aside = {int(columns[row]): why for row, why in marked_rows(grid).items()}
    # Columns that a flag names stay for it to find, although they are never features.
    named = {*dropped, *(j for each in grid.met for j in index.matches(column_of(each)))}
    kept = [j for j in range(len(words)) if j not in varying or j in named]
    wide = replace(grid.part(kept), unfinished=False)
    wide.aside = {k: Reason.WHERE for k, j in enumerate(kept) if j in named - dropped}
    wide.keep_rows(np.unique(rows, return_index=True)[1])
    wide.of_the_sample = set(wide.names)
    constant = (k for k, name in enumerate(wide.names) if name and len(set(wide.column(k))) == 1)
    wide.aside = dict.fromkeys(constant, Reason.CONSTANT) | wide.aside if height > 1 else wide.aside
    wide.add_columns(values)
    wide.key = None if options.id else kept.index(sample)
    return wide


def _settle_cycles(
    grid: Grid, value: int, options: ReadOptions, trained: Mapping[str, Any] | None
) -> None:
    """Mark the wells in which nothing amplified, so that no code enters a mean.

    A well that has a row but no cycle was run too: Bio-Rad writes NaN there, and others nothing.
    """
    own = replace(grid.part([value]), notes=[], warnings=[])
    NumberReader(own, options.decimal).convert(0, force=True)
    if cycles.holds_cycles(numbers := own.numbers[:, 0], options, trained):
        # Whatever a rule of --recode names is left to that rule.
        rules = [rule.rpartition("=")[0].rpartition(":")[2].strip() for rule in options.recode]
        rules += [rule["old"] for rule in (trained or {}).get("recode", ())]
        rules += [""] if ABSENT.intersection(rules) else []
        cells = pd.Series(grid.column(value))
        is_code = cycles.is_undetected(numbers) & (numbers != -np.inf)
        is_empty = cells.isin(ABSENT) & ~cells.isin(rules)
        grid.has_empty_wells = bool(is_empty.any())
        if options.values == "ct" or trained is not None:  # Otherwise the design asks first.
            is_code = is_code | is_empty
        rows = np.flatnonzero(is_code & ~cells.isin(rules))
        if len(rows):
            grid.write(rows * len(grid.names) + value, np.nan, "not detected")
            grid.notes.append(
                f"Read {counted(len(rows), 'well')} without a cycle, or with a code such as 0 or "
                "999, as undetected."
            )


def _choose_measurements(
    grid: Grid, sample: int, feature: int, options: ReadOptions, lenient: bool
) -> None:
    """Leave out empty and omitted wells, and apply any --where that chooses within a sample."""
    for j in Index(grid.names).matches("Omit"):
        omitted = np.array([text.lower() in _YES for text in grid.column(j)])
        if omitted.any() and not omitted.all():
            count = counted(int(omitted.sum()), "well")
            grid.notes.append(f"Left out {count} that the column {grid.names[j]!r} marks.")
            grid.keep_rows(np.flatnonzero(~omitted))
        elif omitted.any():
            raise InputError(f"The column {grid.names[j]!r} marks every well as omitted.")
    pairs = zip(grid.column(sample), grid.column(feature), strict=True)
    named = np.array([s not in ABSENT and f not in ("", grid.names[feature]) for s, f in pairs])
    if not named.any():
        raise InputError(f"No row has both a {grid.names[sample]!r} and a {grid.names[feature]!r}.")
    if not named.all():
        grid.notes.append(
            f"Skipped {counted(int((~named).sum()), 'row')} without a sample or a feature."
        )
        grid.keep_rows(np.flatnonzero(named))
    index, samples = Index(grid.names), _in_order_seen(grid, sample)
    within = (
        w
        for w in options.where
        for j in index.matches(column_of(w))
        if not _follows(grid, j, samples)
    )
    grid.met = tuple(within)
    if grid.met:
        chosen = meeting(grid, grid.met, lenient)[0]
        grid.notes.append(f"Left out {counted(int((~chosen).sum()), 'row')} because of --where.")
        grid.keep_rows(np.flatnonzero(chosen))


def _refuse_false_replicates(
    grid: Grid, varying: list[int], places: Array, differing: Array
) -> None:
    """Refuse rows of one sample and feature that another column shows to be different things."""
    causes, ways = [], []
    for j in varying if differing.any() else ():
        words, texts = words_of(grid.names[j]), set(grid.column(j, 2000)) - ABSENT
        if len(set(grid.column(j))) == len(grid) and words == "id":
            continue  # It names the well.
        distinct = _DISTINCT.search(words)
        telling = distinct or _FEATURE.fullmatch(words) or names_subject(grid.names[j])
        worded = sum(map(is_number, texts)) < len(texts) / 2
        if not distinct and (_TECHNICAL.search(words) or not (telling or worded)):
            continue
        apart = (
            pd.Series(_in_order_seen(grid, j)[differing]).groupby(places[differing]).nunique() > 1
        )
        # A flag of quality differs in a few pairs only.
        if apart.mean() > (0 if telling or re.fullmatch(_PEPTIDES, words) else 0.5):
            causes.append(j)
            ways.append(flag("drop", grid.names[j]))
    if causes:
        cause = _different(grid, causes, places, differing, "analytes or visits")
        raise InputError(f"{cause} To average them, add {' '.join(ways)}.")


def _different(grid: Grid, columns: list[int], sets: Array, among: Array, what: str) -> str:
    """Say that some columns differ within a set of rows that would become one."""
    differences, ways, samples = [], [], grid.column(grid.names.index(grid.pivoted[0]))
    for column in columns:
        name, cells = grid.names[column], pd.Series(grid.column(column))[among]
        firsts = cells.groupby(sets[among]).transform("first")
        row = (cells != firsts).idxmax()
        differences.append(
            f"{samples[row]!r} differ in {name!r} ({firsts[row]!r} and {cells[row]!r})"
        )
        ways.append(flag("where", f"{name}={firsts[row]}"))
    return (
        f"The rows of {', and those of '.join(differences)}, so they seem to be different {what}. "
        f"Give --long columns that tell them apart, or choose one with {' '.join(ways)}."
    )


def _spread(
    grid: Grid, value: int, rows: Array, places: Array, names: list[str], height: int
) -> Grid:
    """Return a grid that has the values of some rows at these flat positions."""
    own, builder = grid.part([value]), GridBuilder(names)
    own.keep_rows(rows)
    numbers, (worded, codes) = np.full(height * len(names), np.nan), own.texts(0)
    numbers[places] = own.numbers[:, 0]
    builder.add(numbers, places[worded], own.words[codes])
    return replace(builder.grid(np.arange(height)), decimal=grid.decimal, pivoted=grid.pivoted)


def _average(
    grid: Grid,
    value: int,
    rows: Array,
    places: Array,
    values: Grid,
    options: ReadOptions,
    needed: Collection[str],
    trained: Mapping[str, Any] | None,
) -> None:
    """Put the mean of these rows' replicates into `values`. Undetected ones count only if all are.

    Each replicate is recoded and read as any cell is, so that no code enters a mean.
    """
    width, places = len(values.names), places[rows]
    turns = pd.Series(places).groupby(places).cumcount().to_numpy()
    most, at = int(turns.max()) + 1, places + turns * values.numbers.size
    check_shape("The table", most * len(values), width)
    cells = _spread(grid, value, rows, at, values.names, most * len(values))
    cells.lines = np.tile(values.lines, most)
    recode(cells, ReadOptions(recode=options.recode), trained)
    cells.warnings.clear()  # A rule may be meant for other cells.
    numbers, index = NumberReader(cells, options.decimal), Index(values.names)
    used = sorted({j for name in needed for j in index.matches(name)}) or list(range(width))
    for j in used:
        numbers.convert(j, force=True)
    numbers.report(used, np.arange(len(cells)))
    read = pd.Series(cells.numbers.flat[at])
    low, high = ((read == end).groupby(places).any() for end in (-np.inf, np.inf))
    means = read.where(np.isfinite(read)).groupby(places).mean()
    values.write(means.index.to_numpy(), np.nan, "")
    values.numbers.flat[means.index] = means
    values.write(means.index[low & means.isna()].to_numpy(), np.nan, "not detected")
    values.write(means.index[high & ~low & means.isna()].to_numpy(), np.nan, "above range")
    grid.notes += cells.notes
    grid.warnings += cells.warnings
    if partly := int(((low | high) & means.notna()).sum()):
        grid.notes.append(
            f"In {counted(partly, 'measurement')} only some replicates were detected within "
            "the range, and the mean is of those."
        )


def _feature_names(grid: Grid, feature: int, words: list[str], needed: Collection[str]) -> Array:
    """Return each row's feature. An assay that is in several of Olink's panels gets a suffix."""
    names = pd.Series(grid.column(feature), dtype=object)
    for title in ("panel", "olink id"):
        if title in words and "npx" in words:
            suffixes = pd.Series(grid.column(words.index(title)), dtype=object)
            full = names + " (" + suffixes + ")"
            several = suffixes.groupby(names).transform("nunique") > 1
            names = names.mask(several | full.isin(set(needed)), full)
    return np.asarray(names, object)


def _in_order_seen(grid: Grid, column: int) -> Array:
    """Number a column's different texts in the order in which they first appear."""
    return np.asarray(pd.factorize(np.array(grid.column(column), dtype=object))[0])


def _follows(grid: Grid, column: int, sets: Array) -> bool:
    """Whether a column is constant within each set of rows."""
    cells, texts = pd.factorize(np.array(grid.column(column), dtype=object))
    if len(texts) < 100:  # The spellings of one level are no difference.
        levels = unify(texts.tolist(), declared=grid.names[column] in grid.categorical)[0]
        cells = np.unique(levels, return_inverse=True)[1][cells]
    return bool((cells == cells[np.unique(sets, return_index=True)[1]][sets]).all())
