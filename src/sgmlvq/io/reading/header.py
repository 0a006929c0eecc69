"""Which of a file's first rows is the header."""

from collections.abc import Sequence
from dataclasses import dataclass

from sgmlvq.io.reading.cells import is_number
from sgmlvq.names import fold

Row = Sequence[str]


@dataclass(frozen=True)
class Sought:
    """The names that the user expects in a table, folded. They help to find its header."""

    roles: frozenset[str] = frozenset()
    features: frozenset[str] = frozenset()

    def within(self, cells: Row) -> bool:
        """Whether any of the cells is one of the names."""
        names = self.roles | self.features
        return bool(names) and not names.isdisjoint(map(fold, cells))


def find_header(rows: Sequence[Row], sought: Sought) -> int:
    """Return the header's position among some rows, none of them empty, below any titles."""
    # A few hundred columns tell as much as all of them.
    seen = [[cell.strip() for cell in row[:300]] for row in rows]
    filled = [sum(map(bool, row)) for row in seen]
    width = max(filled[len(filled) // 2 :])
    # A blank corner, above row names, counts as a name.
    full = [i for i, row in enumerate(seen) if filled[i] > width / 2 or _corner(row, width)]
    full = [i for i in full if not _is_comment(seen, i, sought)] or full
    for i in full:
        if _distinct(seen[i]) > filled[i] / 2 and sought.within(rows[i][1:]):
            # With features in rows, a sought name stands beside numbers or labels, further down.
            gain = _distinct(seen[i]) - _distinct(seen[full[0]])
            labels = gain < 0 and filled[i] == filled[full[0]] > _distinct(seen[i]) + 1
            if gain > 0 or not (labels or any(map(is_number, seen[i]))):
                return i
            break
        if fold(seen[i][0]) in sought.roles:
            break
    best = full[0]
    for i in full[1:]:
        # Group names, or details of the export, are fewer than the column names below them.
        if fold(seen[best][0]) in sought.roles or any(map(is_number, seen[i])):
            break
        if _distinct(seen[i]) > _distinct(seen[best]):
            best = i
    return best


def _corner(row: Row, width: int) -> bool:
    return len(row) == width == 2 and not row[0]


def _distinct(row: Row) -> int:
    return len({row[0], *filter(None, row)})


def _is_comment(rows: Sequence[Row], i: int, sought: Sought) -> bool:
    """`#OTU ID` starts a header, and `# made by a, b, c` does not: a header follows it."""
    if not rows[i][0].startswith("#") or i + 1 == len(rows):
        return False
    below = rows[i + 1]
    names = _distinct(below) >= sum(map(bool, below)) and not any(map(is_number, below))
    return names and not sought.within(rows[i][1:])
