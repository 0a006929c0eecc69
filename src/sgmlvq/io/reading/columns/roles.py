"""The columns that the user names: label, group, batch, fold, covariates and sample names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sgmlvq.config.reading import ReadOptions
from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.io.reading.categories import find_levels, merger_note, unify
from sgmlvq.io.reading.cells import ABSENT, Kind, is_number, read_cell
from sgmlvq.io.reading.columns.types import pick
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import Index, counted, listed, names_identifier, split_lists, tell_apart


@dataclass(frozen=True)
class Roles:
    """The position of each named column, and the texts of those that are not sample names."""

    columns: dict[str, int]
    texts: dict[str, list[str]]
    covariates: list[int]
    flags: dict[str, str]

    def of(self, role: str, rows: Array) -> tuple[str, ...] | None:
        """Return the texts of some rows in a role's column, if the table has one."""
        return pick(self.texts[role], rows) if role in self.texts else None


def find_roles(grid: Grid, options: ReadOptions) -> Roles:
    """Find and read the columns that the options name."""
    index = Index(grid.names)
    named = options.roles
    label = options.label
    if grid.key is not None:
        named.pop("id", None)
    if label and not index.matches(label) and grid.headless:
        raise InputError(
            f"The table has no header row, and so no column {label!r}: add one, or give the "
            f"label's position, as in --label {grid.names[-1]!r}."
        )
    flags = {role: f"--{role}" for role in named}
    if options.paired:
        flags["group"] = "--paired"
    columns = {role: index.find(name, flags[role]) for role, name in named.items()}
    texts = {}
    for role, column in columns.items():
        if role != "label" and column == columns.get("label"):
            raise InputError(f"--label and --{role} name the same column, {grid.names[column]!r}.")
        if role != "id":
            spared = split_lists(options.classes) if role == "label" else ()
            texts[role], mergers = unify(
                grid.column(column), spared, grid.names[column] in grid.categorical
            )
            grid.notes += merger_note(grid.names[column], mergers)
    if grid.key is not None and grid.key != columns.get("label"):
        columns["id"] = grid.key
    if "label" in columns:
        _refuse_cut_label(grid, columns["label"], texts["label"])
    covariates = list(dict.fromkeys(index.find_all(options.covariates, "--covariates")))
    if columns.get("label") in covariates:
        raise InputError(f"--label and --covariates name the same column, {label!r}.")
    return Roles(columns, texts, covariates, flags)


def _refuse_cut_label(grid: Grid, column: int, labels: Sequence[str]) -> None:
    last = labels[-1]
    at_end = grid.unfinished and not grid.transposed and column == len(grid.names) - 1
    if at_end and last and labels.count(last) == 1 and not is_number(last):
        for label, count in Counter(labels).items():
            if count > 1 and label.startswith(last):
                raise InputError(
                    f"The file seems cut off, since it ends in {last!r}, the start of {label!r}: "
                    "if the file is complete, add a line break at its end."
                )


def choose_rows(grid: Grid, roles: Roles, options: ReadOptions, unlabelled: bool) -> Array:
    """Return the rows of the chosen classes; with `unlabelled`, those without a label too."""
    if "label" not in roles.texts:
        if options.classes and not unlabelled:
            raise InputError("--classes needs --label.")
        return np.arange(len(grid))
    labels, column = roles.texts["label"], roles.columns["label"]
    if blank := labels.count(""):
        written = {
            text for text, label in zip(grid.column(column), labels, strict=True) if not label
        }
        marks = sorted(written - {""})
        hint = f" If {listed(marks)} is a class, name it in --classes." if marks else ""
        if unlabelled:
            grid.notes.append(f"Kept {counted(blank, 'sample')} without a label.{hint}")
        else:
            grid.leave_out(blank, "without a label", f".{hint}")
    chosen = classes = sorted(set(labels) - {""})
    if not classes and not unlabelled:
        raise InputError(f"The label column {grid.names[column]!r} is empty.")
    if options.classes:
        # A new cohort need not hold every class.
        chosen = find_levels(classes, options.classes, "--classes", lenient=unlabelled)
        if others := [name for name in classes if name not in chosen]:
            count = sum(map(set(others).__contains__, labels))
            grid.leave_out(count, "of other classes", f": {listed(others)}.")
    wanted = {*chosen, ""} if unlabelled else set(chosen)
    rows = np.flatnonzero(np.fromiter(map(wanted.__contains__, labels), bool, len(labels)))
    if not len(rows):
        raise InputError(f"No sample is of the classes {listed(options.classes)}.")
    return rows


def forget_unused_words(grid: Grid, roles: Roles, rows: Array) -> None:
    """Erase the words of rows that are left out, where the rows that are used hold numbers.

    A row of database codes above the samples must not turn a measurement into a column of text.
    """
    if len(rows) == len(grid):
        return
    used, places = np.isin(np.arange(len(grid)), rows), []
    for j in np.flatnonzero(grid.n_texts).tolist():
        at, codes = grid.texts(j)
        unused = at[~used[at] & np.isnan(grid.numbers[at, j])]
        if len(unused) and j not in roles.columns.values() and not names_identifier(grid.names[j]):
            some = grid.words[codes[used[at]][:20]]
            share = sum(read_cell(text).kind is Kind.WORD for text in some) / max(len(some), 1)
            if share * used[at].sum() <= np.isfinite(grid.numbers[rows, j]).sum():
                places.append(unused.astype(np.intp) * len(grid.names) + j)
    if places:
        grid.write(np.concatenate(places), np.nan, "")


def refuse_split_rows(grid: Grid, roles: Roles, rows: Array, features: Sequence[int]) -> None:
    """Refuse a table that has a subject's label in one row, and its measurements in another."""
    unlabelled = np.flatnonzero(np.array(roles.texts.get("label", ())) == "")
    if not len(unlabelled):
        return
    measured = ~np.isnan(grid.numbers)
    elsewhere = (measured[unlabelled].sum(axis=0) > len(rows) / 2) & ~measured[rows].any(axis=0)
    lost = [grid.title(j) for j in features if elsewhere[j]]
    subjects = (grid.column(j) for j, name in enumerate(grid.names) if names_identifier(name))
    if lost and any(set(pick(s, rows)) & set(pick(s, unlabelled)) - ABSENT for s in subjects):
        raise InputError(
            f"A subject's label and its values of {listed(lost)} are in different rows, as in "
            "REDCap's export of several events. Merge each sample's rows into one, or leave those "
            "columns out with --drop."
        )


def refuse_gaps(grid: Grid, roles: Roles, rows: Array) -> None:
    """Refuse samples without a group, batch or fold: a guess could split a subject over folds."""
    for role in ("group", "batch", "fold-column"):
        texts = roles.of(role, rows) or ()
        if "" in texts:
            place = grid.place(rows[texts.index("")], roles.columns[role])
            flag = roles.flags[role]
            raise InputError(
                f"{flag} is missing for {counted(texts.count(''), 'sample')}, first in {place}: "
                "fill it in."
            )


def sample_names(grid: Grid, roles: Roles, column: int | None, rows: Array) -> tuple[str, ...]:
    """Return unique names for some rows, and say so if they had to be numbered."""
    numbers = (rows + 1 if grid.row_numbers is None else grid.row_numbers[rows]).tolist()
    if column is None:
        return tuple(map(str, numbers))
    texts = zip(pick(grid.column(column), rows), numbers, strict=True)
    names, repeated = tell_apart([text or f"row {number}" for text, number in texts])
    if repeated and column != roles.columns.get("group"):
        grid.notes.append(f"Duplicate sample names were numbered: {listed(repeated)}.")
    return tuple(names)
