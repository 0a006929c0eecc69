"""`--subgroups`: the columns by which scores are broken down, whatever else they are used for."""

from dataclasses import replace

from sgmlvq.config.reading import ReadOptions
from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.io.reading.columns.numbers import NumberReader
from sgmlvq.io.reading.columns.types import find_categories, learn_levels, to_table
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import Index, subgroup_cuts
from sgmlvq.table import Table


def read_subgroups(
    grid: Grid, rows: Array, samples: tuple[str, ...], options: ReadOptions
) -> Table | None:
    """Return the columns that --subgroups names, as they are. Scoring cuts the numeric ones."""
    if not options.subgroups:
        return None
    index, cuts = Index(grid.names), dict[int, list[float]]()
    for name, at in subgroup_cuts(options.subgroups).items():
        cuts |= dict.fromkeys(index.find_some(name, "--subgroups"), at)
    # A copy keeps this from changing how the features are read, or what is said about them.
    own = replace(grid.part(list(cuts)), notes=[], warnings=[])
    columns = {name: j for j, name in enumerate(own.names)}
    categories = find_categories(own, NumberReader(own, options.decimal), columns.values())
    for j in (j for j, at in enumerate(cuts.values()) if at and j in categories):
        raise InputError(f"--subgroups cannot cut {own.names[j]!r}, which does not hold numbers.")
    table = to_table(own, rows, columns, learn_levels(own, rows, columns, categories))
    return replace(table, samples=samples)
