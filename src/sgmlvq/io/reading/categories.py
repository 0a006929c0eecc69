"""Columns of text: labels, groups, batches and categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from sgmlvq.core.state import FloatArray
from sgmlvq.io.reading.cells import ABSENT, NOT_RECORDED
from sgmlvq.names import Index, fold, is_pattern, listed

_WHOLE = re.compile(r"([+-]?\d+)[.,]0{1,2}|([+-]?\d+)\.0+")
_HETEROZYGOUS = re.compile(r"([A-Z])(?![A-Z])(?i:\1)")


def level_key(text: str) -> str:
    """Return the form in which the spellings of one class or level are equal."""
    key = fold(_plain(text))
    return key.removesuffix(".") if key[:-1].isalpha() else key


def _plain(text: str) -> str:
    whole = _WHOLE.fullmatch(text)
    return whole[1] or whole[2] if whole else unicodedata.normalize("NFC", text)


def unify(
    texts: Sequence[str], spared: Collection[str] = (), declared: bool = False
) -> tuple[list[str], list[str]]:
    """Give each level its most frequent spelling. Missing values become "", unless `spared`.

    Also return a description of each merger. Levels that the file has `declared` stay as they are.
    """
    if declared:
        missing = {"?", *NOT_RECORDED}.difference(spared)
        return ["" if text in missing else text for text in texts], []
    counts = Counter(texts)
    # In the genotypes AA, Aa and aa the case is all that differs.
    key = _plain if any(map(_HETEROZYGOUS.fullmatch, counts)) else level_key
    spellings: dict[str, list[str]] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        if text not in ABSENT or text in spared:
            spellings.setdefault(key(text), []).append(text)
    chosen = {text: _plain(same[0]) for same in spellings.values() for text in same}
    mergers = [f"{listed(same)} as {chosen[same[0]]!r}" for same in spellings.values() if same[1:]]
    return [chosen.get(text, "") for text in texts], mergers


def merger_note(name: str, mergers: Sequence[str]) -> list[str]:
    """Say which spellings in a column were taken as one."""
    more = f"; and {len(mergers) - 5} more" if len(mergers) > 5 else ""
    return [f"Merged spellings in {name!r}: {'; '.join(mergers[:5])}{more}."] if mergers else []


def find_levels(levels: list[str], given: Sequence[str], flag: str, lenient: bool) -> list[str]:
    """Return the levels that the entries of a flag name. If `lenient`, ignore unknown names."""
    index = Index(levels, "class" if flag == "--classes" else "value")
    chosen = []
    for name in index.split(given):
        same = [level for level in levels if level_key(level) == level_key(name.strip())]
        if not same and is_pattern(name):
            same = [levels[k] for k in index.select(name)]
        if same or lenient:
            # `hid` and `hId` can be two classes, whereas --where sees texts as written.
            chosen += [name] if name in same and flag == "--classes" else same
        else:
            chosen.append(levels[index.find(name, flag)])
    return chosen


def encode(texts: Sequence[str], levels: Sequence[str]) -> tuple[FloatArray, list[str]]:
    """Return the index of each text's level, or NaN; and the texts that match no level."""
    exact = {level: float(i) for i, level in enumerate(levels)}
    spellings = Counter(map(level_key, levels))
    loose = {level_key(level): i for level, i in exact.items() if spellings[level_key(level)] == 1}
    index = {text: exact.get(text, loose.get(level_key(text), np.nan)) for text in set(texts)}
    unseen = sorted(text for text in index if np.isnan(index[text]) and text not in ABSENT)
    return np.array([index[text] for text in texts], dtype=float), unseen
