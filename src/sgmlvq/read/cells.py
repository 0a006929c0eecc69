"""What one cell says: a number, a limit, a missing value, or a level of a category."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from sgmlvq.core.state import FloatArray
from sgmlvq.names import Index, fold, is_pattern, listed

#: How The Cancer Genome Atlas and its successors write that a value was not recorded.
NOT_RECORDED = frozenset(
    spell(f"[{words}]")
    for words in (
        *("not available", "not applicable", "not evaluated", "not reported"),
        *("unknown", "pending", "discrepancy"),
    )
    for spell in (str.title, str.lower, str.upper)
) | {"'--"}
#: Missing in any column. Case counts, since `Na` is sodium and `None` can be a treatment.
ABSENT = frozenset(
    {"", "?", ".", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "<NA>"}
    | {"NULL", "null", "\\N", "#N/A", "#NA", "#NV", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!"}
    | {"#NAME?", "#NULL!"}
    | NOT_RECORDED
)
#: Missing where it stands among numbers.
_NO_NUMBER = {*map(str.casefold, ABSENT), "-", "--", "---", "—", "none", "missing", "nil", "***"}
#: Larger numbers stand for infinity, and their squares would overflow.
HUGE = 1e150
#: From here on, a float cannot tell neighbouring whole numbers apart.
INEXACT = 2**53
_LOW = re.compile(
    r"(<=?|≤|below|under)? ?(l?lo[dq]|[mi]?dl|ql|(the )?(detection|quantification) limit)"
    r"|bl?l?o?[dq]l?|blloq|not detected|undetect(ed|able)|oor ?<|< ?(min|range|oor)"
    r"|undetermined|no ?c[tq]"
)
_HIGH = re.compile(
    r"(>=?|≥|above|over)? ?u(lo[dq]|ql)|(>=?|≥|above|over) ?(lo[dq]|max|range|oor)|alq|aql|oor ?>"
)
_NUMBER = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])? ?(?P<open>\()?(?P<sign>[+-])?"
    r"(?P<digits>[.,]?[0-9]+(?:[.,' ][0-9]+)*[.,]?)(?P<power>e[+-]?[0-9]+)?(?(open)\))"
    r"(?P<minus>-)?(?P<unit> ?[%‰]| ?°[cf]| [^\W\d]\S*|[a-zμ]+/\w+|[kmμnp][glm])?"
)
#: How a laboratory marks a result as high or low. A leading star is Bio-Plex's extrapolation.
_FLAG = re.compile(
    r"^\*{1,2} ?(?=[\d.,])"
    r"|(?<=[^\s*])( ?[*!↑↓]+| ?[(\[](HH?|LL?)[)\]]| (HH?|LL?|(?i:high|low))"
    r"|(?<=\.\d)[HL]|(?<=\.\d\d)[HL])$"
)
_GRADE = re.compile(r"([0-9]{1,3}) ?\+")
_TITRE = re.compile(r"([<>]=?|[≤≥])? ?1 ?: ?([1-9][0-9]{0,6})")
#: Two numbers in one cell, such as a blood pressure.
COMPOUND = re.compile(r"\d+([.,]\d+)? ?([/x×±]|\+/-) ?\d+([.,]\d+)?( ?[^\W\d]{1,6})?")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(([{other}' ][0-9]{{2}})*[{other}' ][0-9]{{3}})+)"
        rf"([{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
_SIGNS = str.maketrans("−–‐’", "---'")
_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?"
DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){{1,2}}|(19|20)\d\d-[01]\d"
    rf"|\d\d?\.?[- /]?{_MONTH}([- /]?\d{{2,4}})?|{_MONTH}[- ](\d\d?,? )?\d{{2,4}})"
    rf"([t ,]+{_TIME})?|{_TIME}",
    re.IGNORECASE,
)

#: An HLA allele. Unlike a time's minutes, its second field is nearly always small, and never 00.
_ALLELE = re.compile(r"\d{2,3}:0[1-4](:\d{2,3})*")
_ALLELE_NAME = re.compile(r"hla|allele|d[pqr][ab]\d", re.IGNORECASE)


class Kind(Enum):
    """What a cell holds."""

    MISSING = auto()
    NUMBER = auto()
    LOW = auto()
    HIGH = auto()
    BELOW = auto()
    ABOVE = auto()
    INFINITE = auto()
    FLAGGED = auto()
    GRADE = auto()
    TITRE = auto()
    WORD = auto()


class Cell(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma; None if it cannot be."""

    kind: Kind
    point: float | None = math.nan
    comma: float | None = math.nan
    unit: str = ""

    @property
    def mark(self) -> str | None:
        """The decimal mark that the cell proves, if any."""
        return "," if self.point is None else "." if self.comma is None else None

    @property
    def ambiguous(self) -> bool:
        """Whether the value depends on the decimal mark, as that of `1,234` does."""
        measured = self.kind in (Kind.NUMBER, Kind.BELOW, Kind.ABOVE, Kind.FLAGGED)
        return measured and self.mark is None and self.point != self.comma

    def value(self, mark: str | None) -> float | None:
        """Return the value under the mark that the cell proves, or else under `mark`."""
        return self.comma if (self.mark or mark) == "," else self.point


WORD = Cell(Kind.WORD)


def read_cell(text: str) -> Cell:
    """Read the text of a cell in a numeric column."""
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS).strip()
    written, flagged = _FLAG.subn("", text) if len(text) < 100 else (text, 0)
    text = written.lower()
    if grade := _GRADE.fullmatch(text):
        return Cell(Kind.GRADE, float(grade[1]), float(grade[1]))
    if titre := _TITRE.fullmatch(text):
        cell = read_cell((titre[1] or "") + titre[2])
        return cell if titre[1] else cell._replace(kind=Kind.TITRE)
    if text in _NO_NUMBER and not flagged:
        return Cell(Kind.MISSING)
    match = _NUMBER.fullmatch(text) if len(text) < 100 else None
    if match is None:
        if text.lstrip("+-") in ("inf", "infinity", "∞"):
            return Cell(Kind.INFINITE)
        if _HIGH.fullmatch(text):
            return Cell(Kind.HIGH, math.inf, math.inf)
        return Cell(Kind.LOW, -math.inf, -math.inf) if _LOW.fullmatch(text) else WORD
    point, comma = _value(match, "."), _value(match, ",")
    if (point is None and comma is None) or (match["unit"] and DATE.fullmatch(text)):
        return WORD
    if abs(point or comma or 0) > HUGE:
        return Cell(Kind.INFINITE)
    bound = match["bound"]
    kind = Kind.NUMBER if not bound else Kind.BELOW if bound[0] in "<≤" else Kind.ABOVE
    unit = written[match.start("unit") :].strip() if match["unit"] else ""
    return Cell(Kind.FLAGGED if flagged and not bound else kind, point, comma, unit)


def unit_key(unit: str) -> str:
    """Return the form in which `µg/L` and `ug/l` are equal."""
    return unicodedata.normalize("NFKC", unit).lower().replace("μ", "u")


def plain_number(text: str) -> float:
    """Return the finite number that a text holds, or else NaN."""
    cell = read_cell(text)
    return float(cell.value(".") or 0) if cell.kind is Kind.NUMBER and not cell.unit else math.nan


def _value(match: re.Match[str], mark: str) -> float | None:
    if not _WRITTEN_WITH[mark].fullmatch(match["digits"]):
        return None
    whole, _, fraction = match["digits"].partition(mark)
    if not whole.isdigit():
        # A number with an exponent has no thousands separator.
        if whole and match["power"]:
            return None
        whole = re.sub(r"\D", "", whole)
    value = float(f"{whole}.{fraction}{match['power'] or ''}")
    if match["sign"] == "-" or match["open"] or match["minus"]:
        value = -value
    return value / 2 if value > 0 and (match["bound"] or " ")[0] in "<≤" else value


def is_number(text: str) -> bool:
    """Whether a cell holds a measurement or a limit of detection."""
    return read_cell(text).kind not in (Kind.MISSING, Kind.WORD)


def are_dates(name: str, texts: Sequence[str]) -> bool:
    """Whether a column's texts are mostly dates or times. Alleles such as `02:01` are not."""
    dates = [text for text in texts if DATE.fullmatch(text)]
    alleles = [text for text in dates if _ALLELE.fullmatch(text)]
    if alleles and (len(alleles) > len(dates) / 2 or _ALLELE_NAME.search(name)):
        return False
    return len(dates) > 0.7 * len(texts)


def cell_text(cell: object) -> str:
    """Write a value as a spreadsheet shows it: 2, not 2.0."""
    if isinstance(cell, bytes):  # Some programs do not mark the texts in a Parquet file as such.
        return cell.decode("utf-8", "backslashreplace").strip()
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(cell).removesuffix(".0")
    return str(cell).upper() if isinstance(cell, bool) else str(cell).strip()


def proven_mark(cells: Iterable[Cell]) -> str | None:
    """Return the decimal mark that most cells prove, if any does."""
    votes = Counter(cell.mark for cell in cells if cell.mark)
    return votes.most_common(1)[0][0] if votes else None


def guess_mark(rows: Sequence[Sequence[str]], usual: str) -> str | None:
    """Return the decimal mark of a table's first rows, or None if they leave it open.

    Where no cell proves one, `usual` is taken if each number in its columns has three digits
    after it. Beside `987`, though, `1.234` may well have a thousands separator.
    """
    step = max(1, len(rows[0]) // 40) if rows else 1
    columns = list(zip(*(row[::step] for row in rows[:25]), strict=False))
    parsed = [[read_cell(text) for text in column] for column in columns]
    if mark := proven_mark(cell for column in parsed for cell in column):
        return mark
    open_columns = [
        [text for text, cell in zip(column, cells, strict=True) if cell.kind is Kind.NUMBER]
        for column, cells in zip(columns, parsed, strict=True)
        if any(cell.ambiguous for cell in cells)
    ]
    fits = all(usual in text or text.strip() == "0" for texts in open_columns for text in texts)
    return usual if open_columns and fits else None


_WHOLE = re.compile(r"([+-]?\d+)[.,]0{1,2}|([+-]?\d+)\.0+")
_HETEROZYGOUS = re.compile(r"([A-Z])(?![A-Z])(?i:\1)")


def level_key(text: str) -> str:
    """Return the form in which the spellings of one class or level are equal."""
    key = fold(_plain(text))
    return key.removesuffix(".") if key[:-1].isalpha() else key


def _plain(text: str) -> str:
    whole = _WHOLE.fullmatch(text)
    return whole[1] or whole[2] if whole else unicodedata.normalize("NFC", text)


def unify(
    texts: Sequence[str], spared: Collection[str] = (), declared: bool = False
) -> tuple[list[str], list[str]]:
    """Give each level its most frequent spelling. Missing values become "", unless `spared`.

    Also return a description of each merger. Levels that the file has `declared` stay as they are.
    """
    if declared:
        missing = {"?", *NOT_RECORDED}.difference(spared)
        return ["" if text in missing else text for text in texts], []
    counts = Counter(texts)
    # In the genotypes AA, Aa and aa the case is all that differs.
    key = _plain if any(map(_HETEROZYGOUS.fullmatch, counts)) else level_key
    spellings: dict[str, list[str]] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        if text not in ABSENT or text in spared:
            spellings.setdefault(key(text), []).append(text)
    chosen = {text: _plain(same[0]) for same in spellings.values() for text in same}
    mergers = [f"{listed(same)} as {chosen[same[0]]!r}" for same in spellings.values() if same[1:]]
    return [chosen.get(text, "") for text in texts], mergers


def merger_note(name: str, mergers: Sequence[str]) -> list[str]:
    """Say which spellings in a column were taken as one."""
    more = f"; and {len(mergers) - 5} more" if len(mergers) > 5 else ""
    return [f"Merged spellings in {name!r}: {'; '.join(mergers[:5])}{more}."] if mergers else []


def find_levels(levels: list[str], given: Sequence[str], flag: str, lenient: bool) -> list[str]:
    """Return the levels that the entries of a flag name. If `lenient`, ignore unknown names."""
    index = Index(levels, "class" if flag == "--classes" else "value")
    chosen = []
    for name in index.split(given):
        same = [level for level in levels if level_key(level) == level_key(name.strip())]
        if not same and is_pattern(name):
            same = [levels[k] for k in index.select(name)]
        if same or lenient:
            # `hid` and `hId` can be two classes, whereas --where sees texts as written.
            chosen += [name] if name in same and flag == "--classes" else same
        else:
            chosen.append(levels[index.find(name, flag)])
    return chosen


def encode(texts: Sequence[str], levels: Sequence[str]) -> tuple[FloatArray, list[str]]:
    """Return the index of each text's level, or NaN; and the texts that match no level."""
    exact = {level: float(i) for i, level in enumerate(levels)}
    spellings = Counter(map(level_key, levels))
    loose = {level_key(level): i for level, i in exact.items() if spellings[level_key(level)] == 1}
    index = {text: exact.get(text, loose.get(level_key(text), np.nan)) for text in set(texts)}
    unseen = sorted(text for text in index if np.isnan(index[text]) and text not in ABSENT)
    return np.array([index[text] for text in texts], dtype=float), unseen
