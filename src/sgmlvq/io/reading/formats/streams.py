"""Tables that are no plain file: in memory, on standard input, in a pipe or in a ZIP archive."""

import atexit
import re
import sys
import zipfile
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, Self

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits
from sgmlvq.names import listed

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


def is_stream(path: Path) -> bool:
    """Whether a path is `-` or a pipe, which can be read only once."""
    return str(path) == "-" or path.is_fifo()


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
            limits.check_unpacked(
                path.name, archive.getinfo(files[0]).file_size, path.stat().st_size
            )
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
            limits.check(name, file.tell(), limits.MAX_BYTES, "bytes")
    return Path(folder.name, name)
