"""Which samples belong together, and so must stay on one side of every split."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sgmlvq.config.reading import ReadOptions
from sgmlvq.core.state import Array
from sgmlvq.names import counted, flag
from sgmlvq.stats.codes import numbered
from sgmlvq.stats.copies import copies
from sgmlvq.table import Table

#: What the design has in place of a column's name, where the values themselves gave the groups.
COPIES = "copies"


def with_groups(table: Table, reading: ReadOptions) -> Table:
    """Join the samples of one subject, and any copies, into groups."""
    if reading.group == "none":
        return table
    groups = np.arange(len(table.values)) if table.groups is None else numbered(table.groups)
    subjects = {} if table.groups else table.candidate_texts(batches=False)
    links = {name: _alike(texts) for name, texts in subjects.items()}
    links[COPIES], why = copies(table.values, numbered(table.labels)), {}
    for name, pairs in links.items():
        joined = _joined(groups, pairs)
        if fewer := int(groups.max() - joined.max()):
            groups, where = joined, "the sample names show" if "(*)" in name else f"{name!r} shows"
            why[name] = f"{where} that some samples come from the same subject"
            if name == COPIES:
                why[name] = f"{counted(fewer, 'sample')} repeated another, exactly or nearly"
    if not why:
        return table
    because = " and ".join(why.values())
    if reading.group is None or table.paired:
        reason = (
            f"The scores would be too high, because {because}. A model would be tested on what it "
            "had learned."
        )
        ways = [flag("group", "auto")] * (not table.paired)
        return table.decided("group", None, reason, *ways, flag("group", "none"))
    names, columns = np.array(table.groups or table.samples), [n for n in why if n in subjects]
    if columns:
        own = subjects[columns[0]]
        names = np.where(own == "", np.char.add("sample ", names), own)
    firsts = np.unique(groups, return_index=True)[1]
    table = replace(table, groups=tuple(names[firsts][groups].tolist()))
    reason = (
        f"The samples form {counted(len(firsts), 'group')} that no split parts, because {because}."
    )
    return table.decided("group", " + ".join(why), reason, flag("group", "none"))


def _alike(texts: Array) -> Array:
    """Return pairs of rows that link all samples with the same text. An empty one links none."""
    firsts, members = np.unique(texts, return_index=True, return_inverse=True)[1:]
    rows = np.flatnonzero(texts != "")
    return np.column_stack([rows, firsts[members][rows]])


def _joined(groups: Array, pairs: Array) -> Array:
    """Return the groups after joining those that a pair of rows links."""
    size = int(groups.max()) + 1
    links = coo_array((np.ones(len(pairs)), tuple(groups[pairs].T)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][groups], np.intp)
