"""Cut a text table into blocks whose rows all have as many fields as its header.

pandas would pad a short row without a word, and so read a cut-off file as if it were whole.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import numpy as np

from sgmlvq.errors import InputError
from sgmlvq.io.reading.grid import Positions
from sgmlvq.names import counted

_BLOCK_CHARACTERS = 1_500_000
#: pandas pays for each column of each block, so a wide table's blocks need some hundred rows.
_CHARACTERS_PER_COLUMN = 4_000
_MOST_CHARACTERS = 128_000_000


@dataclass(frozen=True)
class Dialect:
    """How fields and comments are written."""

    separator: str
    quote: str = '"'
    escape: str | None = None
    comment: str = "#"

    def reader(self, lines: Iterable[str]) -> Any:
        """Return a reader of the standard library for such lines."""
        return csv.reader(
            (line.strip() + "\n" for line in lines) if self.separator == " " else lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )

    def line(self, fields: Iterable[str]) -> str:
        """Write fields as one line that leaves no doubt."""
        quote = self.quote
        if self.escape:
            fields = (text.replace(self.escape, 2 * self.escape) for text in fields)
        quoted = (quote + text.replace(quote, 2 * quote) + quote for text in fields)
        return self.separator.join(quoted) + "\n"


class Block(NamedTuple):
    """Rows in UTF-8, the line on which each begins, and, if known, where each field ends."""

    data: bytes
    lines: Positions
    ends: Positions | None


class Blocks:
    """The rows that follow line `skip`."""

    def __init__(self, name: str, file: IO[str], dialect: Dialect, names: Sequence[str], skip: int):
        self._name, self._file, self._dialect, self._width = name, file, dialect, len(names)
        # Blank names at the header's end need no fields below them.
        self._least = max((i + 1 for i, name in enumerate(names) if name), default=1)
        self._line = sum(1 for _ in islice(file, skip))
        self._after_gap = False
        self.remarks: list[str] = []

    def __iter__(self) -> Iterator[Block]:
        size = min(max(_BLOCK_CHARACTERS, self._width * _CHARACTERS_PER_COLUMN), _MOST_CHARACTERS)
        while text := self._file.read(size):
            text += self._file.readline()
            data = text.encode() if text.endswith("\n") else (text + "\n").encode()
            ends = self._field_ends(data)
            if ends is not None:
                first = self._line + 1
                self._line += len(ends) // self._width
                yield Block(data, np.arange(first, self._line + 1), ends)
            elif mended := dict(self._line_by_line(text)):
                yield Block("".join(mended.values()).encode(), np.array(list(mended)), None)

    def _field_ends(self, data: bytes) -> Positions | None:
        """Find where the fields of a block end, unless one of its lines needs a closer look."""
        dialect, width = self._dialect, self._width
        if dialect.separator == " " or width == 1:
            return None
        text = np.frombuffer(data, np.uint8)
        breaks = text == ord("\n")
        rows = int(np.count_nonzero(breaks))
        ends = np.flatnonzero(breaks | (text == ord(dialect.separator)))
        line_ends = ends[width - 1 :: width]
        if len(ends) != rows * width or not breaks[line_ends].all():
            return None
        if text[0] == ord(dialect.comment) or ord(dialect.comment) in text[line_ends[:-1] + 1]:
            return None
        if dialect.quote.encode() in data:
            # Quotation marks do no harm if each pair lies within one field.
            fields = np.searchsorted(ends, np.flatnonzero(text == ord(dialect.quote)))
            if not np.array_equal(fields[::2], fields[1::2]):
                return None
        return ends

    def _line_by_line(self, text: str) -> Iterator[tuple[int, str]]:
        separator, quote = self._dialect.separator, self._dialect.quote
        # Counting tells nothing where runs of spaces separate, or a line has no separator.
        expected = self._width - 1 if separator != " " and self._width > 1 else -1
        lines = io.StringIO(text)
        for line in lines:
            self._line += 1
            number = self._line
            parts = line.split(quote)
            plain = len(parts) % 2 == 1 and "".join(parts[::2]).count(separator) == expected
            if plain and line[0] != self._dialect.comment:
                self._after_gap = False
                yield number, line
            elif mended := self._mend(line, lines):
                yield number, mended

    def _mend(self, line: str, following: Iterable[str]) -> str | None:
        """Return an odd line as a row, or None if it is no part of the table."""
        dialect, number = self._dialect, self._line
        if not line.strip(" \t\n\xa0\x1a" + dialect.separator):
            self._after_gap = True
            return None
        # `#12` and `#N/A` can begin a row.
        commented = line.startswith(("```", "%" if dialect.comment == "%" else "# ", "##"))
        if commented or (line[0] == dialect.comment and dialect.separator not in line):
            self.remarks.append(line.strip())
            return None
        row = self._split(line, following)
        if len(row) == 1 < self._least and (self._after_gap or line.count(" ") > 1):
            self.remarks.append(line.strip())
            return None
        self._after_gap = False
        if len(row) < self._least or any(map(str.strip, row[self._width :])):
            cause = "ragged" if len(row) > self._width else "ragged or cut off"
            raise InputError(
                f"Row {number} of {self._name} has {counted(len(row), 'field')} where the header "
                f"has {self._least}: the file is {cause}."
            )
        return dialect.line(row[: self._width] + [""] * (self._width - len(row)))

    def _split(self, line: str, following: Iterable[str]) -> list[str]:
        """Split a row, which goes on in the following lines while a quotation is open."""
        number = self._line

        def lines() -> Iterator[str]:
            yield line
            for text in chain(following, self._file):
                self._line += 1
                yield text
            raise csv.Error

        try:
            row: list[str] = next(self._dialect.reader(lines()))
        except csv.Error:
            raise InputError(
                f"Row {number} of {self._name} opens a quotation mark that is never closed, or "
                "holds an overlong field: the file is cut off or damaged."
            ) from None
        return row
