"""Exports that are plain text tables, but whose headers say which columns hold measurements."""

import re
from collections.abc import Sequence

import numpy as np

from sgmlvq.names import fold, words_of
from sgmlvq.options import ReadOptions
from sgmlvq.read.grid import Grid, Reason

#: MaxQuant's columns for each sample, best first.
_MAXQUANT = ("LFQ intensity ", "Reporter intensity corrected ", "Intensity ")
#: One channel of one experiment. TMT's channels are numbered, and SILAC's are L, M and H.
_CHANNEL = re.compile(
    r"(?P<measure>Reporter intensity corrected(?= \d)|Intensity(?= [LMH] )) "
    r"(?P<channel>\d+|[LMH]) (?P<experiment>.+)"
)
#: The whole names, in any case, of what is no candidate marker.
_NAMES = {
    Reason.DECOY: (
        r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"  # HTSeq
        r"|N_(unmapped|multimapping|noFeature|ambiguous)"  # STAR
        r"|(grand.)?total|total.?(reads|counts?)|library.?size|unmapped|unassigned"
    ),
    Reason.CONTROL: (
        r"ERCC[-_.]\d{5}|SIRV\d+|UniSp\d+"  # spike-ins
        r"|(LIG_)?(POS|NEG)_[A-H]( ?[(.][\d.]+\)?)?"  # NanoString, and then Olink
        r"|(inc(ubation)?|ext(ension)?|det(ection)?|amp(lification)?).(ctrl|control)(\W.*)?"
    ),
    Reason.BOOKKEEPING: (
        r"(qc|assay).?warning|(sample|assay).?qc|qc deviation.*|normali[sz]ation"  # Olink
        r"|.*_complete|complete\?|redcap_.*"  # REDCap
        r"|diagnostics[_.](versions|configuration|image|mask)[-_.].*"  # PyRadiomics
    ),
    Reason.CONTACT: r"(.*[ _])?((tele)?phone|fax|e-?mail|(zip|post(al)?).?code)(.?(number|no))?",
}
#: These are bookkeeping only in Olink's long form.
_OLINK_LONG = r"|panel.*|(plate|well).?id|block|sample.?type|.*lod|missing.?freq|.*version"
#: These are QuantStudio's flags for a well, which may happen to be the same within each sample.
_QUALITY_FLAGS = re.compile(
    "AMPNC|AMPSCORE|BADROX|(BL|CT|EXP|THOLD)FAIL|CQCONF|HIGHSD|MTP|NOAMP|NOISE|NOSIGNAL|OFFSCALE"
    "|OUTLIERRG|PRFDROP|PRFLOW|SPIKE"
)
#: The columns that mark a feature as no candidate, and the cells by which they do.
_MARKS = {
    r"reverse|decoy|(potential )?contaminant|only identified by site": (r"\+", Reason.DECOY),
    r"assay ?type": (r".*ctrl|.*control", Reason.CONTROL),
    r"code ?class": (r"positive|negative|spikein|ligation", Reason.CONTROL),
}


def marks_features(name: str) -> bool:
    """Whether a column's header says that it marks decoys or controls."""
    return any(re.fullmatch(header, words_of(name)) for header in _MARKS)


def marked_rows(grid: Grid) -> dict[int, Reason]:
    """Return the rows that a column marks as a decoy's or a control's."""
    found: dict[int, Reason] = {}
    for j in np.flatnonzero(grid.n_texts).tolist():
        for header, (mark, reason) in _MARKS.items():
            if re.fullmatch(header, words_of(grid.names[j])):
                cells = grid.column(j)
                marks = {text for text in set(cells) if re.fullmatch(mark, text, re.IGNORECASE)}
                found |= {row: reason for row, text in enumerate(cells) if text in marks}
    return found


def set_aside_by_name(grid: Grid) -> None:
    """Set aside the totals, controls and bookkeeping of a grid with a row for each sample."""
    olink = "npx" in map(fold, grid.pivoted)
    for reason, pattern in _NAMES.items():
        more = _OLINK_LONG * (olink and reason is Reason.BOOKKEEPING)
        fits = re.compile(pattern + more, re.IGNORECASE).fullmatch
        grid.aside = {j: reason for j, name in enumerate(grid.names) if fits(name)} | grid.aside
    flags = set(filter(_QUALITY_FLAGS.fullmatch, grid.of_the_sample))
    grid.aside |= {j: Reason.BOOKKEEPING for j, name in enumerate(grid.names) if name in flags}


def maxquant_sums(names: Sequence[str]) -> set[int]:
    """Return the columns in which MaxQuant adds up the channels or experiments of others."""
    sums = set()
    for part in filter(None, map(_CHANNEL.fullmatch, names)):
        sums.add(f"{part['measure']} {part['channel']}")
        if not part["channel"].isdigit():  # SILAC's channels are added up too.
            sums.add(f"{part['measure']} {part['experiment']}")
    return {j for j, name in enumerate(names) if name in sums}


def describe_export(grid: Grid, options: ReadOptions) -> None:
    """Mark the samples of a MaxQuant table, and the bookkeeping columns of mothur."""
    if grid.names[:3] == ["label", "Group", "numOtus"]:
        grid.aside |= dict.fromkeys((0, 2), Reason.BOOKKEEPING)
        grid.key = None if options.id else 1
    if not options.sheets and {"Protein IDs", "Majority protein IDs"} & {*grid.names[:5]}:
        sums = maxquant_sums(grid.names)
        for prefix in _MAXQUANT:
            columns = (j for j, name in enumerate(grid.names) if name.startswith(prefix))
            if samples := [j for j in columns if j not in sums]:
                grid.names = [name.removeprefix(prefix) for name in grid.names]
                grid.sample_columns = samples
                grid.notes.append(f"Read MaxQuant's columns {prefix.strip()!r} as the samples.")
                break
