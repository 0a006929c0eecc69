"""Weka's ARFF format: a header of attributes, then rows as in a CSV file."""

import re
from itertools import islice

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.body import read_body
from sgmlvq.io.reading.grid import Grid
from sgmlvq.io.reading.header import Sought
from sgmlvq.io.reading.rows import Dialect
from sgmlvq.io.reading.source import Source

_ATTRIBUTE = re.compile(
    r"""@attribute\s+(?:'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|([^\s{]+))\s*(\S.*)""", re.I
)


def is_arff(lines: list[str]) -> bool:
    """Whether a file's first lines are those of an ARFF file."""
    content = (line.strip() for line in lines)
    first = next((line for line in content if line and not line.startswith("%")), "")
    return re.match(r"@(relation|attribute)\s", first, re.I) is not None


def read_arff(source: Source, sought: Sought) -> Grid:
    """Read a dense ARFF file. Its nominal attributes are categories, even if written as numbers."""
    file_name = source.path.name
    names: list[str] = []
    nominal = set()
    with source.open() as file:
        for number, line in enumerate(map(str.strip, file), 1):  # noqa: B007
            if line.lower().startswith("@data"):
                break
            if match := _ATTRIBUTE.match(line):
                names.append(re.sub(r"\\(.)", r"\1", match[1] or match[2] or match[3] or ""))
                limits.check(file_name, len(names), limits.MAX_COLUMNS, "columns")
                if match[4].startswith("{"):
                    nominal.add(names[-1].strip())
        else:
            raise InputError(f"{file_name} is cut off: its ARFF header has no @data line.")
        lines = [line for line in islice(file, 50) if line.strip() and line[0] != "%"]
    if not names:
        raise InputError(f"{file_name} declares no attribute in its ARFF header.")
    if any(line.startswith("{") for line in lines):
        raise InputError(f"{file_name} is a sparse ARFF file: save it in the dense form.")
    text = "".join(lines)
    double = re.search(r'(^|[,\t]) *"', text, re.M)
    separator = "\t" if "\t" in text and "," not in text else ","
    dialect = Dialect(separator, quote='"' if double else "'", escape="\\", comment="%")
    grid = read_body(source, dialect, names, number, list(dialect.reader(lines)), sought, ".")
    grid.nominal = frozenset(nominal)
    return grid
