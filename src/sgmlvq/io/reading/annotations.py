"""Display names for features whose identifiers, such as `M179`, tell a reader nothing."""

import re
from collections.abc import Sequence
from pathlib import Path

from sgmlvq.config.reading import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.io.reading.cells import ABSENT
from sgmlvq.io.reading.formats.registry import load
from sgmlvq.io.reading.formats.source import Source
from sgmlvq.io.reading.formats.streams import InMemory, Origin, as_file, origin_of, unzipped
from sgmlvq.io.reading.formats.workbook import is_workbook
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import Index, listed, tell_apart, words_of

#: The headers of columns with display names, best first.
_HEADERS = (
    r"(display name|label)",
    r"(.* )?(symbols?|gene names?|genes)",
    r"(metabolite|compound|protein)( names?| identification)?|name|target",
    r"taxonomy|taxon|description",
)


def read_annotations(
    path: Origin, grid: Grid, features: Sequence[str], options: ReadOptions
) -> dict[str, str]:
    """Return each feature's display name, from --annotations or else from the table itself."""
    given, own = options.annotations, grid.annotations
    column = None if isinstance(given, InMemory) else given
    if own is not None and column and Index(own.names).matches(column):
        source, key, shown = own, 0, [Index(own.names).find(column, "--annotations")]
    elif given:
        source = _load(path, given, options)
        wanted = set(features)
        hits = [len(wanted.intersection(source.column(j))) for j in range(len(source.names))]
        key = hits.index(max(hits))
        texts = [j for j in range(len(hits)) if j != key and source.n_texts[j]]
        if not hits[key] or not texts:
            raise InputError(
                f"--annotations {given!r} needs a column with the features' identifiers, such as "
                f"{listed(features[:3])}, and a column with their names."
            )
        shown = _display_columns(source, key) or texts
    elif own is None or not (shown := _display_columns(own, 0)):
        return {}
    else:
        source, key = own, 0
    identifiers = tell_apart(source.column(key))[0] if source is own else source.column(key)
    pairs = zip(identifiers, map(_short, source.column(shown[0])), strict=True)
    known = {name: text for name, text in pairs if text not in ABSENT and text != name}
    found = {name: known[name] for name in features if name in known}
    if found or given:
        grid.notes.append(
            f"Took display names for {len(found):,} of {len(features):,} features from the column "
            f"{source.names[shown[0]]!r}."
        )
    return found


def _load(path: Origin, given: str, options: ReadOptions) -> Grid:
    if isinstance(given, InMemory) or Path(given).exists():
        return load(origin_of(given), ReadOptions(encoding=options.encoding))
    if isinstance(path, Path) and is_workbook(Source(unzipped(as_file(path)), options)):
        return load(path, ReadOptions(worksheet=given))
    raise InputError(f"--annotations {given!r} is not a file, a worksheet or an annotation column.")


def _display_columns(source: Grid, key: int) -> list[int]:
    texts = [j for j, count in enumerate(source.n_texts) if count and j != key]
    return [j for name in _HEADERS for j in texts if re.fullmatch(name, words_of(source.names[j]))]


def _short(text: str) -> str:
    """Shorten one of mothur's lineages, as `Bacteria(100);Blautia(98);`, to its last rank."""
    last = re.search(r";([^;]+)\(\d+\);$", text)
    return last[1] if last else text
