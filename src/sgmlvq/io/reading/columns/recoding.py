"""`--recode`: the user's rules for reading words and codes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.io.reading.categories import level_key
from sgmlvq.io.reading.cells import ABSENT, INEXACT, Kind, plain_number, read_cell
from sgmlvq.io.reading.grid import Grid, Reason
from sgmlvq.names import Index, counted, names_identifier


class Rule(TypedDict):
    """Read `old` as `new` in the named columns, or in all but those that are `spared`."""

    old: str
    new: str
    columns: list[str] | None
    spared: list[str]


def recode(
    grid: Grid, options: ReadOptions, trained: Mapping[str, Any] | None = None
) -> list[Rule]:
    """Apply the rules of --recode and then those of training. Return the former.

    No cell is changed twice. A rule for some columns comes before one for all.
    """
    inherited = trained["recode"] if trained else []
    if not options.recode and not inherited:
        return []
    index = Index(grid.names)
    own = [_parse(entry, grid, index, options) for entry in options.recode]
    own.sort(key=lambda rule: rule["columns"] is None)
    # A new cohort's label may stand under another name.
    aliases = {trained["label"]: options.label} if trained and options.label else {}
    roles = {j for name in options.roles.values() for j in index.matches(name)}
    rules, texts = [*own, *inherited], grid.codes.tocoo()
    keys = np.array([*map(_key, grid.words)], object)
    exact = np.isin(grid.words, [rule["old"] for rule in rules])
    declared = np.array([name in grid.categorical for name in grid.names])[texts.col]
    changes, changed = [], np.empty(0, np.int64)
    for rule in rules:
        code = plain_number(rule["old"])
        code = code if abs(code) < INEXACT else np.nan  # A long identifier goes by its digits.
        # Case is ignored, but not between declared levels, or where another rule is exact.
        loose = ((keys == _key(rule["old"])) & ~exact)[texts.data] & ~declared
        loose |= _spelt_otherwise(grid, code)[texts.data] & ~declared
        hit = (grid.words == rule["old"])[texts.data] | loose
        equal = grid.numbers == code
        # A declared level goes by its text, and not by the code behind it.
        equal[texts.row[declared], texts.col[declared]] = False
        if rule["old"] in ABSENT:
            equal = np.isnan(grid.numbers)
            equal[texts.row, texts.col] = np.isin(grid.words, list(ABSENT))[texts.data]
        equal[texts.row[hit], texts.col[hit]] = True
        equal &= _columns(grid, rule, index, roles, aliases)
        places = np.setdiff1d(np.flatnonzero(equal), changed, assume_unique=True)
        changed = np.append(changed, places)
        changes.append((places, rule["new"]))
        if len(places):
            count = counted(len(places), "cell")
            grid.notes.append(f"Recoded {rule['old']!r} as {rule['new']!r} in {count}.")
        # Replicates are recoded before they are averaged, which may leave no cell to change.
        elif rule in own and not any(n.startswith(f"Recoded {rule['old']!r}") for n in grid.notes):
            grid.warnings.append(f"--recode changed nothing: no cell matches {rule['old']!r}.")
    for places, new in changes:
        # `low` keeps its text as well, since it may be the name of a level.
        number = -np.inf if new == "low" else plain_number(new)
        grid.write(places, number, "" if new == "missing" or np.isfinite(number) else new)
    return own


def _spelt_otherwise(grid: Grid, number: float) -> Array:
    """Return which of the grid's texts stand for a number, as `−999` and `(999)` do for -999."""
    if np.isnan(number):
        return np.zeros(len(grid.words), bool)
    cells = map(read_cell, grid.words)
    values = [
        c.value(grid.decimal) if c.kind is Kind.NUMBER and not c.unit else None for c in cells
    ]
    return np.asarray(np.array(values, float) == number)


def _key(text: str) -> str:
    return level_key(text) if text else ""


def _parse(entry: str, grid: Grid, index: Index, options: ReadOptions) -> Rule:
    old, equals, new = (part.strip() for part in entry.rpartition("="))
    if not equals or not old or not new:
        raise InputError(
            f"--recode takes OLD=NEW or COL:OLD=NEW, where NEW is a number, low, missing or a "
            f"word; got {entry!r}."
        )
    # Both a column's name and a cell can hold a colon.
    for colon in reversed([i for i, letter in enumerate(old) if letter == ":" and i]):
        name = old[:colon]
        if found := index.select(name):
            names = [grid.names[j] for j in found]
            return Rule(old=old[colon + 1 :].strip(), new=new, columns=names, spared=[])
    spared = []
    if plain_number(old) == 0:  # In a clinical column, 0 is a true value.
        clinical = [j for j, reason in grid.aside.items() if reason is Reason.SHEET]
        spared = _names(grid, [*clinical, *index.find_all(options.covariates, "--covariates")])
    return Rule(old=old, new=new, columns=None, spared=spared)


def _names(grid: Grid, columns: Iterable[int]) -> list[str]:
    return [grid.names[j] for j in columns]


def _columns(
    grid: Grid, rule: Rule, index: Index, roles: set[int], aliases: Mapping[str, str]
) -> Array:
    """Return which columns a rule applies to."""

    def positions(names: Sequence[str]) -> list[int]:
        return [j for name in names for j in index.matches(aliases.get(name, name))]

    if rule["columns"] is not None:
        return np.isin(np.arange(len(grid.names)), positions(rule["columns"]))
    chosen = np.ones(len(grid.names), bool)
    chosen[positions(rule["spared"])] = False
    chosen[
        [j for j, name in enumerate(grid.names[:20]) if j == grid.key or names_identifier(name)]
    ] = False
    # A rule about measurements, such as 0=missing or ND=low, leaves the label alone.
    if rule["new"] == "low" or not np.isnan(plain_number(rule["old"])):
        chosen[list(roles)] = False
    return chosen
