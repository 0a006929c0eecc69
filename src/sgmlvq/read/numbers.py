"""Read columns as numbers, with their units, decimal marks and the user's rules for words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.errors import InputError
from sgmlvq.names import Index, counted, listed, names_identifier
from sgmlvq.options import ReadOptions
from sgmlvq.read.cells import (
    ABSENT,
    DATE,
    INEXACT,
    WORD,
    Cell,
    Kind,
    level_key,
    plain_number,
    proven_mark,
    read_cell,
    unit_key,
)
from sgmlvq.read.grid import Grid, Reason

_MEANINGS = {
    Kind.WORD: "Read as missing, because they are not numbers",
    Kind.LOW: "Read as below detection, with an unknown limit",
    Kind.HIGH: "Read as above the range, with an unknown limit",
    Kind.BELOW: "Read as half their limit (the limit itself if it is not positive)",
    Kind.ABOVE: "Read as their upper limit",
    Kind.INFINITE: "Read as missing, because they are infinite",
    Kind.FLAGGED: "Read as numbers, without their flags",
    Kind.GRADE: "Read as grades, so that 2+ is 2",
    Kind.TITRE: "Read as titres, so that 1:40 is 40",
}
AMBIGUOUS = (
    "could have a decimal mark or a thousands separator: name the decimal mark with "
    "--decimal '.' or --decimal ','"
)
CONTRADICTS = "has a different decimal mark from the one given with --decimal"
_TRUTHS = {"true": Cell(Kind.NUMBER, 1.0, 1.0), "false": Cell(Kind.NUMBER, 0.0, 0.0)}
#: These are read as missing, but may as well mean zero.
_DOUBTFUL = {"none", "nil"}
_NO_ANSWER = re.compile(r"missing|unknown|refus|\bknow\b|\bnot\b|\bn/?a\b|no (answer|data)", re.I)
_SHOWN = 10
_BEYOND = {"low": -np.inf, "high": np.inf}


class Column(NamedTuple):
    """A column's plain numbers and its other cells. Row `rows[i]` holds `texts[which[i]]`."""

    position: int
    plain: FloatArray
    rows: Array
    which: Array
    texts: list[str]
    counts: Array


class NumberReader:
    """Fills in the numbers that a grid's texts stand for, and reports how it read them."""

    def __init__(self, grid: Grid, decimal: str | None) -> None:
        self._grid, self._strict, self._mark = grid, decimal is not None, grid.decimal
        self._read = cache(read_cell)
        self._found: dict[Kind, dict[int, Array]] = defaultdict(dict)
        self._words: dict[str, dict[int, Array]] = defaultdict(dict)
        self._remarks: dict[str, set[int]] = defaultdict(set)
        self._refusals: dict[int, str] = {}
        self._units: dict[int, str] = {}
        self._mixed_units: dict[int, list[str]] = {}
        self._thousands = False
        # Most columns of a wide table hold no other text than `NA`, and need no closer look.
        worded = ~np.fromiter(map(ABSENT.__contains__, grid.words), bool)[grid.codes.data]
        self._worded = np.zeros(len(grid.names), bool)
        self._worded[np.repeat(np.arange(len(grid.names)), grid.n_texts)[worded]] = True

    def convert(self, position: int, force: bool = False) -> bool:
        """Fill in a column's numbers. Return False if it is a column of text, unless `force`."""
        if not self._worded[position]:
            return True
        numbers, (rows, codes) = self._grid.numbers[:, position], self._grid.texts(position)
        unread = np.isnan(numbers[rows])
        which, texts = pd.factorize(self._grid.words[codes[unread]])
        plain = numbers[np.isfinite(numbers)]
        column = Column(position, plain, rows[unread], which, texts.tolist(), np.bincount(which))
        if not force and len(texts) > 200 and len(which) > len(plain):
            some = texts[:: len(texts) // 100]
            if all(self._read(text).kind is Kind.WORD for text in some):
                return False  # A long column of names need not be read in full.
        cells = [self._read(text) for text in texts]
        if force or (len(plain) and np.isin(plain, (0, 1)).all()):
            cells = [_TRUTHS.get(t.lower(), cell) for t, cell in zip(texts, cells, strict=True)]
        cells = self._in_one_unit(column, cells)
        if not force and not _is_numeric(column, cells):
            return False
        numbers[column.rows] = self._values(column, cells)
        for i, cell in enumerate(cells):
            if cell.kind is Kind.WORD or texts[i].lower() in _DOUBTFUL:
                self._words[texts[i]][position] = column.rows[which == i]
        for kind in {cell.kind for cell in cells}.intersection(_MEANINGS):
            chosen = np.array([cell.kind is kind for cell in cells])
            self._found[kind][position] = column.rows[chosen[which]]
        return True

    def _in_one_unit(self, column: Column, cells: list[Cell]) -> list[Cell]:
        """Treat a number as unreadable if its unit is not the column's usual one."""
        units, spelling = Counter({"": len(column.plain)}), dict[str, str]()
        for cell, count in zip(cells, column.counts.tolist(), strict=True):
            unit = spelling.setdefault(unit_key(cell.unit), cell.unit)
            units[unit] += count if cell.kind is Kind.NUMBER or cell.unit else 0
        bare = units.pop("")
        if not units:
            return cells
        unit, count = units.most_common(1)[0]
        if count >= max(bare, 0.8 * units.total()):
            self._units[column.position] = unit
        # `1 week` and `2 months` may be levels, but `mg/L` and `mg/dL` are measurements.
        if len(units) > 1 and (any("/" in unit for unit in units) or any(c.mark for c in cells)):
            self._mixed_units[column.position] = list(units)
        allowed = "", unit_key(self._units.get(column.position, ""))
        return [cell if unit_key(cell.unit) in allowed else WORD for cell in cells]

    def _values(self, column: Column, cells: list[Cell]) -> FloatArray:
        """Return the value of each row with text, under the decimal mark of its column."""
        position, marks = column.position, {cell.mark for cell in cells} - {None}
        if self._strict and marks - {self._mark}:
            wrong = np.array([cell.mark not in (None, self._mark) for cell in cells])
            if column.counts[wrong].sum() > (len(column.plain) + len(column.rows)) / 4:
                self._refuse(column, int(wrong[column.which].argmax()), CONTRADICTS)
            else:
                cells[:] = [WORD if wrong[i] else cell for i, cell in enumerate(cells)]
                marks &= {self._mark}
        mark = proven_mark(cells) or self._mark
        if ambiguous := [i for i, cell in enumerate(cells) if cell.ambiguous]:
            if mark is None:
                mark = self._mark = proven_mark(map(self._read, self._grid.words))
            if self._mark and (column.plain % 1).any():
                marks.add(self._mark)
            if mark is None or len(marks) > 1:
                self._refuse(column, int(np.argmax(column.which == ambiguous[0])), AMBIGUOUS)
            separator = "." if mark == "," else ","
            if any(separator in column.texts[i] for i in ambiguous):
                self._thousands = True
                self._remarks[f"Read numbers such as 1{separator}234 as thousands"].add(position)
        if self._mark and marks - {self._mark}:
            self._remarks["Read both points and commas as decimal marks"].add(position)
        return np.asarray(np.array([cell.value(mark) for cell in cells], float)[column.which])

    def _refuse(self, column: Column, cell: int, cause: str) -> None:
        place = self._grid.place(column.rows[cell], column.position)
        text = column.texts[column.which[cell]]
        self._refusals.setdefault(column.position, f"{text!r} in {place} {cause}.")

    def mixed_units(self, categories: set[int]) -> dict[int, Reason]:
        """Return the columns of text that are measurements in several units."""
        return dict.fromkeys(categories.intersection(self._mixed_units), Reason.UNITS)

    def learned(self, names: Sequence[str], columns: Sequence[int]) -> dict[str, Any]:
        """Return what prediction must know to read these columns in the same way."""
        return {
            "decimal": self._mark,
            "separator": self._grid.separator,
            "thousands": self._thousands,
            "units": {names[j]: self._units[j] for j in columns if j in self._units},
        }

    def report(self, columns: Sequence[int], rows: Array) -> None:
        """Add notes and warnings on the cells that are used. Refuse if one is ambiguous."""
        grid, used, chosen = self._grid, set(columns), np.isin(np.arange(len(self._grid)), rows)
        for column in sorted(used.intersection(self._refusals)):
            raise InputError(self._refusals[column])

        def used_only(found: dict[int, Array]) -> dict[int, Array]:
            return {j: at[chosen[at]] for j, at in found.items() if j in used and chosen[at].any()}

        if self._mark == ",":
            grid.notes.append("The decimal mark is a comma.")
        for remark, found in self._remarks.items():
            if names := [grid.names[j] for j in sorted(found & used)]:
                grid.notes.append(f"{remark} in {listed(names)}.")
        if units := [f"{grid.names[j]}: {unit}" for j, unit in self._units.items() if j in used]:
            grid.notes.append(f"Read the numbers without their units in {listed(units)}.")
        for kind, meaning in _MEANINGS.items():
            if cells := used_only(self._found[kind]):
                grid.notes.append(f"{meaning}: {self._places(cells)}.")
        grid.warnings += [
            f"{grid.names[j]!r} mixes the units {listed(units)}, so not all of it can be used: "
            "convert it to one unit, or leave it out with --drop."
            for j, units in self._mixed_units.items()
            if grid.aside.get(j) is not Reason.SHEET or j in used
        ][:5]
        grid.warnings += [w for j in columns if self._worded[j] for w in _no_answer(grid, j)][:5]
        words = {word: used_only(found) for word, found in self._words.items()}
        counts = Counter({word: sum(map(len, found.values())) for word, found in words.items()})
        for word, count in counts.most_common(3):
            if count > 1:
                grid.warnings.append(
                    f"{listed([word])} occurs among numbers in {count:,} cells of "
                    f"{listed((grid.names[j] for j in words[word]), 3)}, and was read as missing. "
                    f"Say what it means with --recode {word[:60] + '=NEW'!r}, where NEW is a "
                    "number, low, high or missing."
                )
        lost = used_only(self._found[Kind.WORD])
        if sum(count == 1 for count in counts.values()) > 2 and lost:
            grid.warnings.append(
                f"Several words among numbers were read as missing: {self._places(lost)}. "
                "Say what they mean with --recode."
            )

    def _places(self, found: dict[int, Array]) -> str:
        grid, total, shown = self._grid, sum(map(len, found.values())), []
        for j in list(found)[:_SHOWN]:
            rows = found[j][: max(1, _SHOWN // len(found))]
            texts = grid.column(j, int(rows.max()) + 1)
            shown += [f"{listed([texts[row]])} in {grid.place(row, j)}" for row in rows]
        count = f"{counted(total, 'cell')} in {counted(len(found), 'column')}, such as "
        return (count if total > len(shown) else "") + "; ".join(shown)


def _no_answer(grid: Grid, column: int) -> list[str]:
    """Warn of the numbers whose value label, as SPSS and Stata have it, says there is no value."""
    name = grid.names[column]
    if name not in grid.partly_labelled:
        return []
    rows, codes = grid.texts(column)
    labels = dict(zip(grid.numbers[rows, column].tolist(), grid.words[codes], strict=True))
    return [
        f"{name!r} has the code {code:g} for {label!r}, which was read as a number. If it means "
        f"that there is no value, use --recode '{name}:{code:g}=missing'."
        for code, label in labels.items()
        if _NO_ANSWER.search(label)
    ]


def _is_numeric(column: Column, cells: Sequence[Cell]) -> bool:
    """Whether a column holds measurements, perhaps with a few words or with one word many times."""
    kinds, plain = {cell.kind for cell in cells}, column.plain
    words = [i for i, cell in enumerate(cells) if cell.kind is Kind.WORD]
    # Limits on both sides and no number are bands, such as <40, 40-60 and >60.
    if (
        {Kind.BELOW, Kind.ABOVE} <= kinds
        and not {Kind.NUMBER, Kind.TITRE} & kinds
        and not len(plain)
    ):
        return False
    # A dipstick's `-` and `trace` are levels like its `1+`, and `1:30` may be a time of day.
    if Kind.GRADE in kinds and not (plain > 4).any() and (words or "-" in column.texts):
        return False
    if Kind.TITRE in kinds and any(DATE.fullmatch(column.texts[i]) for i in words):
        return False
    measured = [i for i, cell in enumerate(cells) if cell.kind not in (Kind.WORD, Kind.MISSING)]
    n_words, n_numbers = column.counts[words].sum(), column.counts[measured].sum() + len(plain)
    # Without any number, `undetermined` beside `positive` is a level.
    if n_words > 1 and not len(plain) and kinds <= {Kind.WORD, Kind.MISSING, Kind.LOW, Kind.HIGH}:
        return False
    if n_numbers >= 4 * n_words:
        return True
    if len(words) == 1 and ((plain % 1).any() or any(cells[i].mark for i in measured)):
        return True
    return (len(np.unique(plain)) + len(measured), n_numbers) > (len(words), n_words)


class NewNumberReader(NumberReader):
    """Reads a cell by its own text, its own row, --decimal and what training learned."""

    def __init__(
        self, grid: Grid, decimal: str | None, trained: Mapping[str, Any], names: Mapping[int, str]
    ) -> None:
        super().__init__(grid, decimal)
        self._trained, self._names, self._by_row = trained, names, grid.codes.tocsr()
        self._plain = grid.numbers[:, list(names)]

    def _in_one_unit(self, column: Column, cells: list[Cell]) -> list[Cell]:
        name = self._names[column.position]
        unit = self._trained["units"].get(name, "")
        # Where training's cells had no unit, its header may have, as `CRP (mg/L)` has.
        allowed = {"", unit} if unit else {"", *unit_key(name).translate(_SPACED).split()}
        for i, cell in enumerate(cells):
            if unit_key(cell.unit) not in map(unit_key, allowed):
                cause = f"training had {unit!r}: convert it" if unit else _NO_UNIT
                first = int(np.argmax(column.which == i))
                self._refuse(column, first, f"has the unit {cell.unit!r}, but {cause}")
        return cells

    def _values(self, column: Column, cells: list[Cell]) -> FloatArray:
        values = np.array([cell.value(self._mark) for cell in cells], float)[column.which]
        for k, (row, i) in enumerate(zip(column.rows.tolist(), column.which.tolist(), strict=True)):
            cell = cells[i]
            if self._mark and cell.mark not in (None, self._mark):
                if self._strict:
                    self._refuse(column, k, CONTRADICTS)
                elif self._has_plain_fraction(row, least=1):
                    self._refuse(column, k, _MIXED)
            elif cell.ambiguous and not self._strict:
                if mark := self._mark_of(column.texts[i], row):
                    values[k] = cell.value(mark)
                else:
                    self._refuse(column, k, AMBIGUOUS)
        return np.asarray(values)

    def _has_plain_fraction(self, row: int, least: float = 0) -> bool:
        """Whether the row has a number that was parsed with the expected decimal mark."""
        numbers = np.abs(self._plain[row][np.isfinite(self._plain[row])])
        return bool(self._grid.separator and (numbers[numbers >= least] % 1).any())

    def _mark_of(self, text: str, row: int) -> str | None:
        """Return the decimal mark of a text such as `1,234`, if its row or training settles it."""
        codes = self._by_row.data[slice(*self._by_row.indptr[row : row + 2])]
        marks = {self._read(word).mark for word in self._grid.words[codes[:500]]}
        marks = (marks | {self._mark} if self._has_plain_fraction(row) else marks) - {None}
        if marks:
            return marks.pop() if len(marks) == 1 else None
        if self._mark and self._mark in text:
            return self._mark
        mark: str | None = self._trained["decimal"]
        alike = mark and self._trained["separator"] == self._grid.separator
        return mark if alike and (str(mark) in text or self._trained["thousands"]) else None


_SPACED = str.maketrans("()[],_", "      ")
_NO_UNIT = "training had none: convert it to the unit of training, and write only the number"
_MIXED = (
    "has a different decimal mark from the rest of its row: use one mark, and name it with "
    "--decimal"
)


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
        # `low` and `high` keep their texts as well, since each may be the name of a level.
        number = _BEYOND.get(new) or plain_number(new)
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
            f"--recode takes OLD=NEW or COL:OLD=NEW, where NEW is a number, low, high, missing "
            f"or a word; got {entry!r}."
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
    if rule["new"] in _BEYOND or not np.isnan(plain_number(rule["old"])):
        chosen[list(roles)] = False
    return chosen
