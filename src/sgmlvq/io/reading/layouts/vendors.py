"""Exports that are plain text tables, but whose headers say which columns hold measurements."""

import re
from collections.abc import Sequence

from sgmlvq.config.reading import ReadOptions
from sgmlvq.io.reading.grid import Grid, Reason

#: MaxQuant's columns for each sample, best first.
_MAXQUANT = ("LFQ intensity ", "Reporter intensity corrected ", "Intensity ")
#: One channel of one experiment. TMT's channels are numbered, and SILAC's are L, M and H.
_CHANNEL = re.compile(
    r"(?P<measure>Reporter intensity corrected(?= \d)|Intensity(?= [LMH] )) "
    r"(?P<channel>\d+|[LMH]) (?P<experiment>.+)"
)
#: Olink's quality controls. The last few count only in a long export.
_OLINK = r"(qc|assay).?warning|(sample|assay).?qc|qc deviation.*|normali[sz]ation"
_OLINK_LONG = r"|panel.*|(plate|well).?id|block|sample.?type|.*lod|missing.?freq|.*version"


def maxquant_sums(names: Sequence[str]) -> set[int]:
    """Return the columns in which MaxQuant adds up the channels or experiments of others."""
    sums = set()
    for part in filter(None, map(_CHANNEL.fullmatch, names)):
        sums.add(f"{part['measure']} {part['channel']}")
        if not part["channel"].isdigit():  # SILAC's channels are added up too.
            sums.add(f"{part['measure']} {part['experiment']}")
    return {j for j, name in enumerate(names) if name in sums}


def describe_export(grid: Grid, options: ReadOptions) -> None:
    """Mark the samples of a MaxQuant table, and the bookkeeping columns of mothur and Olink."""
    if grid.names[:3] == ["label", "Group", "numOtus"]:
        grid.aside |= dict.fromkeys((0, 2), Reason.BOOKKEEPING)
        grid.key = None if options.id else 1
    olink = re.compile(_OLINK + _OLINK_LONG * (grid.pivoted == "npx"), re.IGNORECASE)
    marked = [j for j, name in enumerate(grid.names) if olink.fullmatch(name)]
    grid.aside |= dict.fromkeys(marked, Reason.BOOKKEEPING)
    if not options.sheets and {"Protein IDs", "Majority protein IDs"} & {*grid.names[:5]}:
        sums = maxquant_sums(grid.names)
        for prefix in _MAXQUANT:
            columns = (j for j, name in enumerate(grid.names) if name.startswith(prefix))
            if samples := [j for j in columns if j not in sums]:
                grid.names = [name.removeprefix(prefix) for name in grid.names]
                grid.sample_columns = samples
                grid.notes.append(f"Read MaxQuant's columns {prefix.strip()!r} as the samples.")
                break
