"""Who was studied, in a sentence and as a table by class."""

from collections.abc import Mapping
from typing import Any

from sgmlvq.names import annotated, as_class, counted
from sgmlvq.report.prototypes import measured
from sgmlvq.report.section import Results, Section

#: A category with more levels than this gets no rows.
_MOST_LEVELS = 8


def flow(summary: Mapping[str, Any]) -> str:
    """Say how many samples were read, left out and analysed, and how many each class has."""
    cohort = summary["cohort"]
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in cohort["left_out"].items())
    count = cohort["read"] - cohort["analysed"]
    left = f"{count:,} {'was' if count == 1 else 'were'} left out ({reasons})"
    left = left if reasons else "none was left out"
    classes = ", ".join(
        f"{as_class(name)}: {count:,}" for name, count in summary["classes"].items()
    )
    return (
        f"Of {counted(cohort['read'], 'sample')} that were read, {left}, and "
        f"{cohort['analysed']:,} were analysed ({classes})."
    )


def cohort_rows(results: Results, most: int | None = None) -> list[tuple[str, list[str]]]:
    """Return a name and a cell for each class: for each number, each level, and what is missing.

    `most` limits the number of columns that are described.
    """
    rows = []
    for column, by_class in list(results.summary["cohort"]["columns"].items())[:most]:
        name = annotated(column, results.study.table.annotations)
        classes = list(by_class.values())
        if "quartiles" in classes[0]:
            cells = (list(map(measured, own["quartiles"] or [None] * 3)) for own in classes)
            rows.append((name, [f"{middle} ({low} to {high})" for low, middle, high in cells]))
        elif len(levels := classes[0]["counts"]) <= _MOST_LEVELS:
            rows += [
                (f"{name} = {level}", [_share(own["counts"], level) for own in classes])
                for level in levels
            ]
        if any(own["missing"] for own in classes):
            rows.append((f"{name}, missing", [f"{own['missing']:,}" for own in classes]))
    return rows


def _share(counts: Mapping[str, int], level: str) -> str:
    return f"{counts[level]:,} ({counts[level] / max(sum(counts.values()), 1):.0%})"


SECTION = Section[Results](
    "cohort",
    "The cohort",
    "study/cohort.html",
    values=lambda results: {"flow": flow(results.summary), "rows": cohort_rows(results)},
)
