"""A file to be read, and what the caller expects to find in it."""

import codecs
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes
from xopen import xopen

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.io.reading.cells import guess_mark
from sgmlvq.names import fold

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_BLOCK = 1 << 20


class Source:
    """What a format's reader is given.

    Attributes
    ----------
    start : the file's first bytes, by which binary formats are recognised.
    roles, features : the column names that the caller expects, folded. They help to find the
        header.
    """

    def __init__(
        self,
        path: Path,
        options: ReadOptions,
        features: Collection[str] = (),
        trained: Mapping[str, Any] | None = None,
    ) -> None:
        self._trained = trained
        self.path, self.name, self.options = path, path.name, options
        self.roles = set(map(fold, options.roles.values()))
        self.features = set(map(fold, features))
        with path.open("rb") as file:
            self.start = file.read(64)

    def expects_any(self, cells: Sequence[str]) -> bool:
        """Whether any of the cells is one of the expected names."""
        names = self.roles | self.features
        return bool(names) and not names.isdisjoint(map(fold, cells))

    def decimal_mark(self, rows: Sequence[Sequence[str]], separator: str) -> str | None:
        """Return the decimal mark under which plain numbers are parsed, given the first rows.

        For prediction it does not depend on the rows.
        """
        usual = "," if separator == ";" else "."
        if self.options.decimal or not self._trained:
            return self.options.decimal or guess_mark(rows, usual)
        mark: str | None = "." if separator == "," else self._trained["decimal"]
        return mark if mark == usual or separator == self._trained["separator"] else None

    def lines(self, start: int, count: int) -> list[str]:
        """Return some lines of the text, counted from 0."""
        with self.open() as file:
            return list(islice(file, start, start + count))

    def find_line(self, prefix: str | tuple[str, ...]) -> int:
        """Return the position of the first line with this prefix, or -1."""
        with self.open() as file:
            return next((i for i, line in enumerate(file) if line.startswith(prefix)), -1)

    @contextmanager
    def _bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        # Given a file without a name, xopen goes by the contents, as every format here does.
        with (
            self.path.open("rb") as named,
            open(named.fileno(), "rb", closefd=False) as raw,
            xopen(raw, "rb", threads=0) as file,
        ):
            yield raw, file

    @contextmanager
    def _decompressing(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        try:
            with self._bytes() as files:
                yield files
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Each compression library has errors of its own.
            raise InputError(
                f"{self.name} is cut off or damaged: it cannot be decompressed."
            ) from error

    @cached_property
    def decompressed_start(self) -> bytes:
        """The first bytes of the contents, whether or not the file is compressed."""
        with self._decompressing() as (_, file):
            return file.read(512)

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """Open the decompressed text, with every kind of line end as a line feed."""
        encoding = self.encoding
        with self._bytes() as (_, file):
            yield io.TextIOWrapper(file, "utf-8-sig" if encoding == "utf-8" else encoding)

    @cached_property
    def encoding(self) -> str:
        """The text's encoding. Finding it also checks the limits on size, in little memory."""
        sample = b""
        with self._decompressing() as (raw, file):
            tally = limits.Tally(self.name, self.path.stat().st_size)
            while block := file.read(_BLOCK):
                tally.add(block, raw.tell())
                if not sample or (sample.isascii() and not block.isascii()):
                    sample = block
        if named := self.options.encoding:
            try:
                "".encode(named)
                return codecs.lookup(named).name
            except (LookupError, ValueError):
                raise InputError(
                    f"--encoding {named!r} is unknown: give a name such as cp1251 or shift_jis."
                ) from None
        if len(sample) == _BLOCK:  # The block may end within a character.
            sample = sample.rstrip(bytes(range(128, 256)))
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1)
        if not matches:
            raise UnicodeError
        # The library ranks by likeness to prose, and would read a table's `IL-1β` as `IL-1Î²`.
        encoding = max(matches, key=lambda match: match.encoding == "utf_8").encoding
        if encoding == "cp1252" and not sample.decode("utf-8", "ignore").isascii():
            raise InputError(
                f"{self.name} is partly UTF-8 and partly not, so names would be garbled: save it "
                "again as UTF-8, or name its encoding with --encoding."
            )
        return codecs.lookup(encoding).name

    @cached_property
    def head(self) -> list[str]:
        """Enough lines to show the layout: any comments, and then some dozens."""
        lines: list[str] = []
        size = content = 0
        with self.open() as file:
            for line in islice(file, 20_000):
                if _CONTROL.search(line, 0, 2048):
                    raise UnicodeError
                lines.append(line)
                if line.strip(" \t\n,;") and not line.startswith(("#", "%", "!")):
                    size += len(line)
                    content += len(line) > 1000 or size < 200_000
                    if content >= 120 or (size > 200_000 and content >= 5):
                        break
        return lines
