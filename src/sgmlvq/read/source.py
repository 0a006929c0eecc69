"""Where a table comes from, and its bytes as text."""

import atexit
import codecs
import io
import re
import sys
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, Self

from charset_normalizer import from_bytes
from xopen import xopen

from sgmlvq.errors import InputError
from sgmlvq.names import fold, listed, long_triples
from sgmlvq.options import ReadOptions
from sgmlvq.read.cells import guess_mark
from sgmlvq.read.grid import MAX_BYTES, Tally, check, check_unpacked

_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
#: What comes with a table in an archive, as in Olink's.
_PAPERS = re.compile(r"^(read.?me|licen[cs]e)|checksum|md5|sha256|\.(pdf|md|docx?)$", re.IGNORECASE)
_saved: dict[Path, Path] = {}


class InMemory(str):
    """A table in memory, which can stand wherever the path of a file does.

    Its text is the name that messages use. The reader never changes or stores its `data`.
    """

    data: Any

    @classmethod
    def of(cls, name: str, data: Any) -> Self:
        """Give a name to a pandas DataFrame or an AnnData."""
        table = cls(name)
        table.data = data
        return table

    def __deepcopy__(self, memo: object) -> Self:
        # `dataclasses.asdict` would otherwise copy a whole table along with the settings.
        return self


#: Where a table comes from.
Origin = Path | InMemory


def origin_of(given: str | Path) -> Origin:
    """Return a table in memory as it is, and anything else as a path."""
    return given if isinstance(given, InMemory) else Path(given)


def display_name(path: Origin) -> str:
    """Return what a message calls the table."""
    if isinstance(path, InMemory):
        return str(path)
    return "standard input" if str(path) == "-" else path.name


def as_file(path: Path) -> Path:
    """Return a regular file with the contents of `path`. A copy lasts as long as the process."""
    if str(path) == "-":
        # Once standard input is exhausted, later callers get the same copy.
        if (start := sys.stdin.buffer.read(1)) or path not in _saved:
            _saved[path] = _copy(sys.stdin.buffer, display_name(path), start)
        return _saved[path]
    if path.is_fifo():
        if path not in _saved:
            with path.open("rb") as pipe:
                _saved[path] = _copy(pipe, path.name)
        return _saved[path]
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}.")
    return path


def unzipped(path: Path) -> Path:
    """Return the one table in a ZIP archive. A workbook or any other file is returned as it is."""
    with path.open("rb") as file:
        if file.read(2) != b"PK" or not zipfile.is_zipfile(file):
            return path
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            if _WORKBOOK_PARTS.intersection(names) or any(n.startswith("xl/") for n in names):
                return path
            # macOS adds hidden files to every archive.
            files = [n for n in names if n[-1:] != "/" and PurePosixPath(n).name[:1] != "."]
            files = [n for n in files if not _PAPERS.search(PurePosixPath(n).name)] or files
            if len(files) != 1:
                raise InputError(
                    f"{path.name} must hold exactly one table, but holds "
                    f"{listed(files) or 'no file'}: unpack it, and give the file that you mean."
                )
            check_unpacked(path.name, archive.getinfo(files[0]).file_size, path.stat().st_size)
            with archive.open(files[0]) as member:
                return _copy(member, Path(files[0]).name)
    except InputError:
        raise
    except Exception as error:  # Each method of compression has errors of its own.
        raise InputError(f"{path.name} cannot be unpacked: {error}.") from error


def _copy(stream: IO[bytes], name: str, start: bytes = b"") -> Path:
    folder = TemporaryDirectory(prefix="sgmlvq-")
    atexit.register(folder.cleanup)
    with Path(folder.name, name).open("wb") as file:
        file.write(start)
        while block := stream.read(1 << 20):
            file.write(block)
            check(name, file.tell(), MAX_BYTES, "bytes")
    return Path(folder.name, name)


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
    long_columns : the three columns of each entry of --long, or of training's.
    is_alone : whether no other table could have the columns that the options name.
    """

    def __init__(
        self,
        path: Path,
        options: ReadOptions,
        features: Collection[str] = (),
        trained: Mapping[str, Any] | None = None,
        is_alone: bool = False,
    ) -> None:
        self._trained, self.is_alone = trained, is_alone
        self.long_columns = long_triples(options.long or (trained or {}).get("long", ()))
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
            tally = Tally(self.name, self.path.stat().st_size)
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
