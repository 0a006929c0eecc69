"""Known formats that are refused by name, because reading them as a table would go wrong."""

import re
from typing import NoReturn

from sgmlvq.errors import InputError
from sgmlvq.io.reading.formats.source import Source

_EXPORT = "export a table with a column for each sample, and give the labels with --samples"
#: A pattern that the file's start matches, what the file then is, and what to do.
_KNOWN = (
    (
        r"\^(DATABASE|SERIES|DATASET|PLATFORM|SAMPLE) ?=",
        "in GEO's SOFT format",
        "download the study's series matrix file instead",
    ),
    (
        r"(?=.*\bR[._](FileName|Condition|Label)\b).*\b(PG|PEP|EG|FG)[._]\w",
        "a long report of Spectronaut",
        "export a pivot report of PG.Quantity, and give the labels with --samples",
    ),
    (
        r"(?=.*\bPrecursor\.Id\b).*\bRun\b",
        "a long report of DIA-NN",
        "use its pg_matrix.tsv, and give the labels with --samples",
    ),
    (r"(COM\t.*\n)*MTD\tmzTab", "an mzTab file", _EXPORT),
    (r"##fileformat=VCF", "a VCF file", _EXPORT),
    (r"%%MatrixMarket", "a Matrix Market file", "save it as h5ad, or " + _EXPORT),
    (r'\s*(\[\s*)?\{\s*"', "a JSON file", "save it as CSV, or download its text form"),
    (r"\s*<(\?xml|!(?i:doctype)|html)", "an XML or HTML file", "save it as CSV or Excel"),
)


def _find(source: Source) -> list[tuple[str, str]]:
    start = "".join(line[:20_000] for line in source.head[:10])
    return [(kind, remedy) for pattern, kind, remedy in _KNOWN if re.match(pattern, start)]


def recognises(source: Source) -> bool:
    """Whether the file is in one of these formats."""
    return bool(_find(source))


def read(source: Source) -> NoReturn:
    """Refuse the file, and say what to do."""
    kind, remedy = _find(source)[0]
    raise InputError(f"{source.name} is {kind}, which cannot be read: {remedy}.")
