"""A parsed table on disk: one copy, which every fold maps into memory."""

from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.io.files import DamagedError, atomic, json_text, read_json, reading, write_text
from sgmlvq.table import Table

NAMES, VALUES = "table.json", "values.npy"
_KEYS = ("samples", "features", "levels", "labels", "groups", "batches", "notes", "warnings")


def _names(table: Table) -> str:
    return json_text({key: getattr(table, key) for key in _KEYS})


def save_table(table: Table, folder: Path) -> None:
    """Write the values as a NumPy array, and all else as JSON."""
    with atomic(folder / VALUES) as file:
        np.save(file, np.ascontiguousarray(table.values), allow_pickle=False)
    write_text(folder / NAMES, _names(table))


def load_table(folder: Path) -> Table:
    """Undo `save_table`."""
    with reading(folder / VALUES):
        values = np.asarray(np.load(folder / VALUES, mmap_mode="r"))
    stored = read_json(folder / NAMES)
    with reading(folder / NAMES):
        levels = {name: tuple(known) for name, known in stored.pop("levels").items()}
        texts: dict[str, Any] = {k: None if v is None else tuple(v) for k, v in stored.items()}
        table = Table(values=values, levels=levels, **texts)
    if values.shape != (len(table.samples), len(table.features)):
        raise DamagedError(folder / VALUES, f"its shape does not fit {NAMES}")
    return table


def holds(folder: Path, table: Table) -> bool:
    """Return whether exactly this table is stored there."""
    try:
        stored = load_table(folder)
    except (FileNotFoundError, DamagedError):
        return False
    same_names = _names(stored) == _names(table)
    return same_names and np.array_equal(stored.values, table.values, equal_nan=True)
