"""Whether a rerun of the default experiment agrees with the committed Table 1."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt
from pathlib import Path

from sgmlvq.config.run import Settings
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.io.files import read_csv, reading

#: How many standard errors of the difference between two tables a mean may be off. Another
#: processor rounds differently, and single folds then take other paths. docs/paper.md has the
#: measurements.
TOLERANCE = 3
_MEANS = {"mcc": ("MCC", 3), "features": ("features", 1)}

_Cells = dict[tuple[str, str], dict[str, str]]


def _cells(table: Path) -> _Cells:
    return {(row["dataset"], row["level"]): row for row in read_csv(table)}


def _differences(ours: _Cells, theirs: _Cells) -> Iterator[str]:
    for (dataset, level), row in ours.items():
        for key, (noun, digits) in _MEANS.items() if (dataset, level) in theirs else ():
            both = row, theirs[dataset, level]
            mean, expected = (float(each[f"{key}_mean"]) for each in both)
            variance = sum(float(each[f"{key}_sd"]) ** 2 / int(each["runs"]) for each in both)
            if abs(mean - expected) > (allowed := TOLERANCE * sqrt(variance)):
                yield (
                    f"{CATALOGUE[dataset].title} {level} {noun} {mean:.{digits}f}, against "
                    f"{expected:.{digits}f} ± {allowed:.{digits}f}"
                )


def design(settings: Settings) -> tuple[object, ...]:
    """Return the settings that Table 1 depends on, whether the width was given or is implied."""
    paper = replace(settings.paper, width=settings.paper.l0_width)
    return settings.n_repeats, settings.folds, settings.seed, paper, settings.tipping


def agreement(settings: Settings, table: Path, reference: Path) -> str | None:
    """Compare two `table1.csv` in a sentence, or return None if the run has other settings."""
    if design(settings) != design(Settings()):
        return None
    if not reference.is_file():
        return f"Table 1 was not compared with the reference, because {reference} is missing."
    with reading(reference):
        ours, theirs = _cells(table), _cells(reference)
        differences = list(_differences(ours, theirs))
    shared = [CATALOGUE[name].title for name in settings.datasets if (name, "GMLVQ") in theirs]
    if not shared:
        return None
    tolerance = f"{TOLERANCE} standard errors"
    if differences:
        cells = "; ".join(differences)
        return f"Table 1 differs from the reference by more than {tolerance}: {cells}."
    return (
        f"Table 1 agrees with the reference for {', '.join(shared)}: every mean is within the "
        f"tolerance of {tolerance}."
    )
