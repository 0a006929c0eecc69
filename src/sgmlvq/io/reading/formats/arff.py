"""Weka's ARFF format: a header of attributes, then rows as in a CSV file."""

import re
from itertools import islice

from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats.rows import Dialect, read_rows
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.grid import Grid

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
