"""Exports that are plain text tables, but whose headers say which columns hold measurements."""

import re

from sgmlvq.config.reading import ReadOptions
from sgmlvq.io.reading.grid import Grid, Reason

#: MaxQuant's columns for each sample, best first.
_MAXQUANT = ("LFQ intensity ", "Reporter intensity corrected ", "Intensity ")
#: Olink's quality controls. The last few count only in a long export.
_OLINK = r"(qc|assay).?warning|(sample|assay).?qc|qc deviation.*|normali[sz]ation"
_OLINK_LONG = r"|panel.*|(plate|well).?id|block|sample.?type|.*lod|missing.?freq|.*version"


def describe_export(grid: Grid, options: ReadOptions) -> None:
    """Mark the samples of a MaxQuant table, and the bookkeeping columns of mothur and Olink."""
    if grid.names[:3] == ["label", "Group", "numOtus"]:
        grid.aside |= dict.fromkeys((0, 2), Reason.BOOKKEEPING)
        grid.key = None if options.id else 1
    olink = re.compile(_OLINK + _OLINK_LONG * (grid.pivoted == "npx"), re.IGNORECASE)
    marked = [j for j, name in enumerate(grid.names) if olink.fullmatch(name)]
    grid.aside |= dict.fromkeys(marked, Reason.BOOKKEEPING)
    if options.samples is None and {"Protein IDs", "Majority protein IDs"} & {*grid.names[:5]}:
        for prefix in _MAXQUANT:
            if samples := [j for j, name in enumerate(grid.names) if name.startswith(prefix)]:
                grid.names = [name.removeprefix(prefix) for name in grid.names]
                grid.sample_columns = samples
                grid.notes.append(f"Read MaxQuant's columns {prefix.strip()!r} as the samples.")
                break
