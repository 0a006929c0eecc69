"""A file of several tables: the sections of a text, and which section or worksheet is meant."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from sgmlvq.errors import InputError
from sgmlvq.names import Index, listed
from sgmlvq.read.cells import is_number
from sgmlvq.read.source import Source

#: An instrument's export is small. A larger text is one table, and is spared another pass.
_LARGEST = 100_000_000
_BRACKETS = re.compile(r"\[(.+)\]")


class Contents(NamedTuple):
    """What decides between the sections of a file.

    Attributes
    ----------
    names : those that head its columns, or its rows.
    cells : its size.
    """

    names: list[str]
    cells: int


def choose(source: Source, titles: list[str], contents_of: Callable[[str], Contents]) -> str:
    """Return the section that --worksheet names, or else the one with the columns that are needed.

    Where no column was named, that is the largest.
    """
    options = source.options
    if options.worksheet is not None:
        return titles[Index(titles, "worksheet").find(options.worksheet, "--worksheet")]
    if len(titles) == 1:
        return titles[0]
    contents = {title: contents_of(title) for title in titles}
    indices = {title: Index(contents[title].names) for title in titles}
    wanted, fitting = _fitting(source, indices)
    if wanted and not fitting and source.is_alone:
        raise InputError(
            f"No worksheet or section of {source.name} has {wanted}. It holds {listed(titles, 20)}."
        )
    if wanted and len(fitting) > 1:
        raise InputError(
            f"The worksheets or sections {listed(fitting, 20)} of {source.name} could each be the "
            "table: choose one with --worksheet."
        )
    return max(fitting or titles, key=lambda title: contents[title].cells)


def _fitting(source: Source, indices: Mapping[str, Index]) -> tuple[str, list[str]]:
    """Return in words what the table must have, if anything, and the sections that have it."""
    label, triples = source.options.label, source.long_columns
    labelled = [title for title, index in indices.items() if label and index.matches(label)]
    long = [
        title
        for title, index in indices.items()
        if any(all(map(index.matches, names)) for names in triples)
    ]
    if long or source.options.long:
        return f"the columns {listed(triples[0])}", long
    titles = labelled or list(indices)
    if source.options.sheets:  # The section with the label is then the sample sheet.
        titles = [title for title in indices if title not in labelled] or labelled
    if source.features:
        found = {t: sum(bool(indices[t].matches(name)) for name in source.features) for t in titles}
        most = max(found.values())
        return "the model's features", [title for title in titles if found[title] == most > 0]
    if label and not source.options.sheets:
        return f"the column {label!r}", labelled
    return "", titles


class Section(NamedTuple):
    """A table within a text.

    Attributes
    ----------
    start, stop : its lines, counted from 0 and without its title.
    header : its first row.
    is_marked : whether its title is in brackets, as only an instrument writes it.
    """

    start: int
    stop: int
    header: list[str]
    is_marked: bool


def text_sections(source: Source) -> dict[str, Section]:
    """Return the tables of a text by their titles, or nothing if it is just one table.

    A section starts with a title after an empty line, and then a header. It ends at the next
    section, or at an empty line before a footer.
    """
    if source.path.stat().st_size > _LARGEST:
        return {}
    with source.open() as file:
        blocks = list(_blocks(islice(file, 5_000_000)))
    found: dict[str, Section] = {}
    last = ""
    for number, (start, stop, rows) in enumerate(blocks):
        title = [cell for cell in rows[0] if cell]
        marked = _BRACKETS.fullmatch(title[0]) if len(title) == 1 else None
        if len(title) <= 2 and rows[1:] and _is_header(rows[1], 2 if marked else 3):
            last = marked[1] if marked else title[-1]
            last += f" ({len(found) + 1})" if last in found else ""
            found[last] = Section(start + 1, stop, rows[1], bool(marked))
        elif number == 0 and rows[1:] and _is_header(rows[0], 3):
            found[last := "the first table"] = Section(start, stop, rows[0], False)
        elif last and len(title) > 2:  # An empty line within a table.
            found[last] = found[last]._replace(stop=stop)
        else:
            last = ""
    # Cases and controls may stand below each other, each under a title and the same header.
    headers = {tuple(filter(None, section.header)) for section in found.values()}
    return found if len(headers) > 1 or any(each.is_marked for each in found.values()) else {}


def _is_header(row: list[str], fewest: int) -> bool:
    names = [cell for cell in row if cell]
    return len(set(names)) >= fewest and sum(map(is_number, names)) <= len(names) / 2


def _blocks(lines: Iterator[str]) -> Iterator[tuple[int, int, list[list[str]]]]:
    """Yield the start, the end and the first two rows of each run of lines that are not empty."""
    start, head, number = 0, list[str](), -1
    for number, line in enumerate(lines):
        is_empty = not line.strip(' \t\n,;"')
        if head and (is_empty or (line[0] == "[" and _BRACKETS.fullmatch(line.strip("\t\n,;")))):
            yield start, number, _rows(head)
            head = []
        if not is_empty and len(head) < 2:
            start = start if head else number
            head.append(line[:100_000])
    if head:
        yield start, number + 1, _rows(head)


def _rows(lines: list[str]) -> list[list[str]]:
    separator = max("\t,;", key=lines[-1].count)
    rows = (next(csv.reader([line], delimiter=separator)) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def refuse_cut_off(source: Source, sections: Mapping[str, Section]) -> None:
    """Refuse a text that ends in the middle of a row of its last section."""
    title, section = list(sections.items())[-1]
    line = source.lines(section.stop - 1, 1)[0]
    if not line.endswith("\n") and len(_rows([line])[0]) < len(list(filter(None, section.header))):
        raise InputError(f"{source.name} is cut off, within a row of its section {title!r}.")


def chosen_note(title: str, titles: list[str], noun: str) -> list[str]:
    """Say which of several sections or worksheets was read."""
    return [f"Read the {noun} {title!r}; --worksheet chooses another."] if titles[1:] else []
