r"""Sample names that software has dressed up: `LFQ intensity S1`, `D:\raw\S1.raw`, `X1.a`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sgmlvq.errors import InputError
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import fold, listed

Words = tuple[str, ...]
#: Of MaxQuant's many columns for each sample, these are the ones to compare between samples.
_PREFERRED = (("lfq", "intensity"), ())
_MAX_WORDS = 24


def undress(grid: Grid, samples: Sequence[str]) -> tuple[Grid, list[int]] | None:
    """Rename the columns that hold most of `samples` between the same words, if there are any.

    Also return the positions of all columns with these words, since no other is a sample.
    """
    known: dict[Words, set[str]] = defaultdict(set)
    # A bare number is part of too many names.
    for name in samples:
        if not name.isdigit():
            known[_words(name)].add(name)
    header = [_words(name)[-_MAX_WORDS:] for name in grid.names]
    families: dict[tuple[Words, Words], dict[int, str]] = defaultdict(dict)
    for j, words in enumerate(header):
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                if len(same := known.get(words[start:end], ())) == 1:
                    families[words[:start], words[end:]][j] = min(same)
    fitting = [around for around, found in families.items() if len(found) > len(known) / 2]
    if not fitting:
        return None
    examples = {around: grid.names[min(families[around])] for around in fitting}
    if len(fitting) > 1 and _PREFERRED not in fitting:
        raise InputError(
            f"The table has several columns for each sample, such as {listed(examples.values())}: "
            "write the full names of those that you mean in the sample sheet."
        )
    before, after = around = _PREFERRED if _PREFERRED in fitting else fitting[0]
    found = families[around]
    grid.notes.append(
        f"Found the sheet's names within the header's, as {found[min(found)]!r} in "
        f"{examples[around]!r}; to use other columns, write their full names in the sheet."
    )
    alike = [
        j
        for j, words in enumerate(header)
        if words[: len(before)] == before and words[len(words) - len(after) :] == after
    ]
    return replace(grid, names=[found.get(j, name) for j, name in enumerate(grid.names)]), alike


def _words(name: str) -> Words:
    # R puts an X before a name that begins with a digit.
    return tuple(re.findall(r"[^\W_]+", fold(re.sub(r"^X(?=\d)", "", name))))
