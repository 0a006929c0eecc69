"""The Metabolomics Workbench's mwTab format: metabolites in rows, among sections of metadata."""

import re

from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats.rows import Dialect, read_rows
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid, from_rows
from sgmlvq.names import listed

_DIALECT = Dialect("\t", quote="\x1d")  # The format has no quoting.
_STARTS = ("MS_METABOLITE_DATA_START", "NMR_METABOLITE_DATA_START", "NMR_BINNED_DATA_START")


def is_mwtab(source: Source) -> bool:
    """Whether the file begins as an mwTab file does."""
    return any(line.startswith("#METABOLOMICS WORKBENCH") for line in source.head[:3])


def read_mwtab(source: Source) -> Grid:
    """Read the table of results, with the samples' factors as its sample sheet."""
    start = source.find_line(_STARTS)
    if start < 0:
        raise InputError(
            f"The mwTab file {source.name} holds no table of results: download the study's "
            "separate file of results, and give its factors with --samples."
        )
    *above, opening = source.lines(0, start + 1)
    names, factors, *_ = _DIALECT.reader([*source.lines(start + 1, 2), "", ""])
    has_factors = factors[:1] == ["Factors"]
    end = opening.partition("_START")[0] + "_END"
    grid = read_rows(source, _DIALECT, names, start + 2 + has_factors, ".", end)
    if others := _later_analyses(source, start):
        grid.warnings.append(
            f"Only the first analysis of {source.name} was read, and not {listed(others)}. Save "
            "each as a file of its own, and give them as several tables."
        )
    grid.sample_columns = [j for j, name in enumerate(grid.names) if j and name]
    lines = (line for line in above if line.startswith("SUBJECT_SAMPLE_FACTORS"))
    described = {row[2].strip(): row for row in _DIALECT.reader(lines) if len(row) > 3}
    samples = []
    for j in grid.sample_columns:
        in_table = factors[j] if has_factors and j < len(factors) else ""
        _, subject, _, given, *more = described.get(grid.names[j], ["", "-", "", in_table])
        facts = dict(re.findall(r"\s*([^;=]+)=([^;]*)", "".join(more)))
        facts |= dict(re.findall(r"\s*([^|:]+):([^|]*)", given))
        samples.append({"Factors": given, "Subject": re.sub("^-$", "", subject), **facts})
    titles = list(dict.fromkeys(title for sample in samples for title in sample))
    grid.sheet = from_rows(titles, [[sample.get(t, "") for t in titles] for sample in samples])
    return grid


def _later_analyses(source: Source, start: int) -> list[str]:
    """Name the tables of results below the line `start`, by their analysis or else their line."""
    found, name = [], ""
    with source.open() as file:
        for number, line in enumerate(file):
            if named := re.search(r"ANALYSIS_ID[:\s]+(\w+)", line):
                name = named[1]
            elif line.startswith(_STARTS):
                found += [name or f"line {number + 1}"] * (number > start)
                name = ""
    return found
