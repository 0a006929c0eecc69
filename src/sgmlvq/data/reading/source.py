"""From a file's bytes to lines of text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from sgmlvq.data.reading import limits
from sgmlvq.errors import InputError

_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ": lzma}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_BLOCK = 1 << 20


@dataclass(frozen=True)
class Source:
    """A text file that is known to decode, and to be within the limits on bytes and lines."""

    path: Path
    encoding: str
    lines: int
    unfinished: bool

    def open(self) -> IO[str]:
        """Open the text, with every kind of line end as a line feed."""
        return _open_text(self.path, self.encoding)


def survey(path: Path, encoding: str | None) -> Source:
    """Go through a file once, holding none of it, to learn its encoding and its length."""
    for candidate in [_named(encoding)] if encoding else _likely_encodings(path):
        try:
            return _measure(path, candidate)
        except UnicodeError:
            continue
    raise InputError(
        f"{path.name} is binary, cut off or in another encoding: if it is text, name its "
        "encoding with --encoding."
    )


def _open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        start = file.read(8)
    packer = next((packer for magic, packer in _PACKERS.items() if start.startswith(magic)), io)
    stream: IO[bytes] = packer.open(path, "rb")
    return stream


def _open_text(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(_open_bytes(path), encoding)


def _named(encoding: str) -> str:
    try:
        "".encode(encoding)
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InputError(f"--encoding {encoding!r} is unknown; one example is cp1251.") from None
    return "utf-8-sig" if name == "utf-8" else name


def _likely_encodings(path: Path) -> list[str]:
    with _open_bytes(path) as file:
        start = file.read(1024)
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return ["utf-32"]
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16"]
    # Without a mark, UTF-16 shows by the zero in every other byte of digits and separators.
    for encoding, high in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high.count(0) > len(start) / 4:
            return [encoding]
    return ["utf-8-sig"] if start.startswith(codecs.BOM_UTF8) else ["utf-8-sig", "cp1252"]


def _measure(path: Path, encoding: str) -> Source:
    packed = path.stat().st_size
    limits.check_unpacked(path.name, packed, packed)
    size = lines = open_line = 0
    with _open_text(path, encoding) as file:
        while block := file.read(_BLOCK):
            if "\0" in block or _CONTROL.search(block, 0, 2048):
                raise InputError(
                    f"{path.name} holds binary data, not a table: save it as CSV, TSV or Excel."
                )
            size += len(block)
            ends = block.count("\n")
            lines += ends
            open_line = len(block) - block.rfind("\n") - 1 if ends else open_line + len(block)
            limits.check(path.name, open_line, limits.MAX_LINE_BYTES, "characters in a line")
            limits.check(path.name, lines, limits.MAX_ROWS, "rows")
            limits.check_unpacked(path.name, size, packed)
    return Source(path, encoding, lines + bool(open_line), bool(open_line))
