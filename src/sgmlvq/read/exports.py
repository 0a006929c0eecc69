"""Text formats that carry their own metadata: ARFF, GCT, ADAT, mwTab and GEO's series matrix."""

import re
from collections import Counter
from itertools import islice

import numpy as np

from sgmlvq.errors import InputError
from sgmlvq.names import listed, tell_apart
from sgmlvq.read.grid import Grid, Reason, from_rows
from sgmlvq.read.source import Source
from sgmlvq.read.text import Dialect, read_rows

_ATTRIBUTE = re.compile(
    r"""@attribute\s+(?:'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|([^\s{]+))\s*(\S.*)""", re.I
)


def is_arff(source: Source) -> bool:
    """Whether a file's first lines are those of an ARFF file."""
    content = (line.strip() for line in source.head)
    first = next((line for line in content if line and not line.startswith("%")), "")
    return re.match(r"@(relation|attribute)\s", first, re.I) is not None


def read_arff(source: Source) -> Grid:
    """Read a dense ARFF file. Its nominal attributes are categories, even if written as numbers."""
    names: list[str] = []
    nominal = set()
    with source.open() as file:
        for number, line in enumerate(map(str.strip, file), 1):  # noqa: B007
            if line.lower().startswith("@data"):
                break
            if match := _ATTRIBUTE.match(line):
                names.append(re.sub(r"\\(.)", r"\1", match[1] or match[2] or match[3] or ""))
                if match[4].startswith("{"):
                    nominal.add(names[-1].strip())
        else:
            raise InputError(f"{source.name} is cut off: its ARFF header has no @data line.")
        lines = [line for line in islice(file, 50) if line.strip() and line[0] != "%"]
    if not names:
        raise InputError(f"{source.name} declares no attribute in its ARFF header.")
    if any(line.startswith("{") for line in lines):
        raise InputError(f"{source.name} is a sparse ARFF file: save it in the dense form.")
    text = "".join(lines)
    double = re.search(r'(^|[,\t]) *"', text, re.M)
    separator = "\t" if "\t" in text and "," not in text else ","
    dialect = Dialect(separator, quote='"' if double else "'", escape="\\", comment="%")
    return read_rows(source, dialect, names, number, ".", nominal=nominal)


def is_gct(source: Source) -> bool:
    """Whether the first line is a GCT version."""
    return re.fullmatch(r"#1\.[23][\s,]*", "".join(source.head[:1])) is not None


def read_gct(source: Source) -> Grid:
    """Read the values, with the rows of metadata as their sample sheet."""
    counts = [int(count) for count in re.findall(r"\d{1,7}", "".join(source.head[1:2]))]
    if len(counts) not in (2, 4):
        raise InputError(f"The second line of the GCT file {source.name} must give its size.")
    n_features, n_samples, n_annotations, n_metadata = [*counts, 1, 0][:4]
    dialect = Dialect("," if "," in source.head[1] else "\t")
    names, *metadata = list(dialect.reader(source.lines(2, 1 + n_metadata))) or [[]]
    grid = read_rows(source, dialect, names, 3 + n_metadata, ".")
    first = 1 + n_annotations
    found = int(grid.filled.sum()), len([name for name in names[first:] if name])
    if found != (n_features, n_samples):
        raise InputError(
            f"The GCT file {source.name} declares {n_features:,} features and {n_samples:,} "
            f"samples, but holds {found[0]:,} and {found[1]:,}: it is cut off or was edited."
        )
    grid.sample_columns = range(first, first + n_samples)
    # -666 is the format's code for a missing description, of a feature or of a sample.
    rows, columns = np.nonzero(grid.numbers[:, 1:first] == -666)
    grid.write(rows * len(names) + columns + 1, np.nan, "")
    if metadata:
        cells = [
            [re.sub(r"^-666$", "", cell) for cell in row] + [""] * len(names) for row in metadata
        ]
        samples = [[row[j] for row in cells] for j in grid.sample_columns]
        grid.sheet = from_rows([row[0] for row in cells], samples)
    return grid


_ADAT_DIALECT = Dialect("\t", quote="\x1d")  # The format has no quoting.


def is_adat(source: Source) -> bool:
    """Whether the file begins with an ADAT header, perhaps after a checksum."""
    return any(line.startswith("^HEADER") for line in source.head[:3])


def read_adat(source: Source) -> Grid:
    """Read the aptamers as features, named by SeqId, and the other columns as sample sheet."""
    skip = source.find_line("^TABLE_BEGIN") + 1
    rows = list(_ADAT_DIALECT.reader(source.lines(skip, 100)))
    first = rows[0].index("SeqId") if rows and "SeqId" in rows[0] else 0
    top = next((i for i, row in enumerate(rows) if any(row[:first])), 0)
    if not top:
        raise InputError(f"The ADAT file {source.name} is cut off or damaged: it has no SeqId row.")
    names = [*(rows[top] + [""] * first)[:first], "", *rows[0][first + 1 :]]
    grid = read_rows(source, _ADAT_DIALECT, names, skip + top + 1, ".")
    grid.aside = dict.fromkeys(range(first), Reason.SHEET)
    described = [row[first:] for row in rows[:top] if len(row) == len(names)] or [["SeqId"]]
    titles, *cells = zip(*described, strict=True)
    grid.annotations = from_rows(titles, cells)
    if "SampleId" in names and not source.options.id:
        grid.key = names.index("SampleId")
    return grid


_MWTAB_DIALECT = Dialect("\t", quote="\x1d")  # The format has no quoting.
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
    names, factors, *_ = _MWTAB_DIALECT.reader([*source.lines(start + 1, 2), "", ""])
    has_factors = factors[:1] == ["Factors"]
    end = opening.partition("_START")[0] + "_END"
    grid = read_rows(source, _MWTAB_DIALECT, names, start + 2 + has_factors, ".", end)
    if others := _later_analyses(source, start):
        grid.warnings.append(
            f"Only the first analysis of {source.name} was read, and not {listed(others)}. Save "
            "each as a file of its own, and give them as several tables."
        )
    grid.sample_columns = [j for j, name in enumerate(grid.names) if j and name]
    lines = (line for line in above if line.startswith("SUBJECT_SAMPLE_FACTORS"))
    described = {row[2].strip(): row for row in _MWTAB_DIALECT.reader(lines) if len(row) > 3}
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


_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_GEO_DIALECT = Dialect("\t", comment="!")


def is_geo(source: Source) -> bool:
    """Whether a file's first lines are those of a series matrix."""
    return any(line.rstrip("\t\n") == _BEGIN for line in source.head[:-1])


def read_geo(source: Source) -> Grid:
    """Read the values, with the descriptions of the samples as their sample sheet."""
    top = 1 + next(i for i, line in enumerate(source.head) if line.startswith(_BEGIN))
    names = next(_GEO_DIALECT.reader(source.head[top:]))
    grid = read_rows(source, _GEO_DIALECT, names, top + 1, ".", _END)
    grid.notes = ["Read as a GEO series matrix, whose !Sample lines can serve as sample sheet."]
    described = _GEO_DIALECT.reader(
        line for line in source.head[:top] if line.startswith("!Sample_")
    )
    grid.sheet = _sheet(grid.names, [row for row in described if len(row) == len(names)])
    grid.sample_columns = range(1, len(names))
    return grid


def _sheet(header: list[str], described: list[list[str]]) -> Grid:
    columns = [(header[0], header[1:])]
    traits: dict[tuple[str, str, int], list[str]] = {}
    seen = Counter[tuple[str, str, int]]()
    for name, *cells in described:
        if "characteristics" not in name or not all(":" in cell for cell in cells if cell):
            columns.append((name.removeprefix("!"), cells))
            continue
        # Where a sample lacks a trait its others move up a line, so only the key can be trusted.
        for sample, cell in enumerate(cells):
            if cell:
                key, _, value = cell.partition(":")
                trait = key.strip(), name.rpartition("_")[2]
                seen[*trait, sample] += 1  # A trait that a sample has twice gets two columns.
                traits.setdefault((*trait, seen[*trait, sample]), [""] * len(cells))[sample] = value
    channels = Counter(key for key, _, turn in traits if turn == 1)
    for (key, channel, _), cells in traits.items():
        columns.append((f"{key} ({channel})" if channels[key] > 1 else key, cells))
    names, texts = zip(*columns, strict=True)
    return from_rows(tell_apart(names)[0], list(zip(*texts, strict=True)))
