"""From a file's bytes to lines of text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from sgmlvq.errors import InputError
from sgmlvq.io.reading import limits

_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ": lzma}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_BLOCK = 1 << 20
_SAMPLE = 1 << 14
#: An estimate of the cells is cut to this share, so that it refuses no table within the limits.
_MARGIN = 0.7


@dataclass(frozen=True)
class Source:
    """A text file that is known to decode, and to be within the limits on bytes and lines.

    `end` is its last characters, and `held` its contents if it is compressed and not large.
    """

    path: Path
    encoding: str
    lines: int
    end: str
    held: bytes | None

    @property
    def unfinished(self) -> bool:
        """Whether the last line lacks its line end."""
        return self.end[-1:] not in ("", "\n")

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """Open the text, with every kind of line end as a line feed."""
        with self.path.open("rb") as raw, _text(raw, self.held, self.encoding) as file:
            yield file


def survey(path: Path, encoding: str | None) -> Source:
    """Go through a file once, holding little of it, to learn its encoding and its length."""
    held = _hold(path)
    for candidate in [_named(encoding)] if encoding else _likely_encodings(path):
        try:
            return _measure(path, held, candidate)
        except UnicodeError:
            continue
    raise InputError(
        f"{path.name} is binary, cut off or in another encoding: if it is text, name its "
        "encoding with --encoding."
    )


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    start = file.read(8)
    file.seek(0)
    packers = [packer for magic, packer in _PACKERS.items() if start.startswith(magic)]
    return packers[0].open(file) if packers else file


def _hold(path: Path) -> bytes | None:
    """Decompress a small file once: to do it twice takes as long as to parse it."""
    with path.open("rb") as raw, _unpacked(raw) as file:
        if file is raw:
            return None
        contents = file.read(limits.ANY_COMPRESSION_BYTES)
        return None if file.read(1) else contents


def _text(raw: IO[bytes], held: bytes | None, encoding: str) -> IO[str]:
    return io.TextIOWrapper(_unpacked(raw) if held is None else io.BytesIO(held), encoding)


def _named(encoding: str) -> str:
    try:
        "".encode(encoding)
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InputError(f"--encoding {encoding!r} is unknown; one example is cp1251.") from None
    return "utf-8-sig" if name == "utf-8" else name


def _likely_encodings(path: Path) -> list[str]:
    with path.open("rb") as raw, _unpacked(raw) as file:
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


def _measure(path: Path, held: bytes | None, encoding: str) -> Source:
    packed = path.stat().st_size
    limits.check_unpacked(path.name, packed, packed)
    size = lines = open_line = cells = 0
    end = ""
    with path.open("rb") as raw, _text(raw, held, encoding) as file:
        while block := file.read(_BLOCK):
            if "\0" in block or _CONTROL.search(block, 0, 2048):
                raise InputError(
                    f"{path.name} holds binary data, not a table: save it as CSV, TSV or Excel."
                )
            size += len(block)
            end = (end + block[-_SAMPLE:])[-_SAMPLE:]
            # Several times faster than `str.count`.
            ends = int(np.count_nonzero(np.frombuffer(block.encode(), np.uint8) == ord("\n")))
            lines += ends
            open_line = len(block) - block.rfind("\n") - 1 if ends else open_line + len(block)
            limits.check(path.name, open_line, limits.MAX_LINE_BYTES, "characters in a line")
            limits.check(path.name, lines, limits.MAX_ROWS, "rows")
            sample = block[:_SAMPLE]
            cells += max(map(sample.count, ",;\t")) * len(block) // len(sample)
            if size > limits.ANY_COMPRESSION_BYTES:
                limits.check_unpacked(path.name, size, raw.tell())
                # To go through all of a huge file takes minutes, so its start speaks for the rest.
                limits.check_cells(path.name, int(_MARGIN * cells * packed / raw.tell()))
    return Source(path, encoding, lines + bool(open_line), end, held)
