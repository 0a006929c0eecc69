"""Table 1 and the runs that it averages, from the folds' tipping points."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.config.run import Settings
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.io.files import read_json, reading

Row = dict[str, Any]
_OF_A_RUN = ("level", "epoch", "omcc", "threshold", "mcc", "p_value", "features", "reached")
FIGURES = ("mcc_mean", "mcc_sd", "features_mean", "features_sd")


def collect_runs(points: Sequence[Path], settings: Settings, score: str = "mcc") -> list[Row]:
    """Return a row for each data set, seed, fold and level, from the folds' `tipping.json`.

    The row's `mcc` is the tipping point's `score`, which is a mean over its window.
    """
    runs, folds = [], product(settings.datasets, range(settings.n_repeats), range(settings.folds))
    for (name, repeat, fold), path in zip(folds, points, strict=True):
        place = {"dataset": name, "seed": settings.seed + repeat, "repeat": repeat, "fold": fold}
        with reading(path):
            for point in read_json(path):
                runs.append(place | {key: point[key] for key in _OF_A_RUN} | {"mcc": point[score]})
    return runs


def table1(runs: list[Row]) -> list[Row]:
    """Return a row for each data set and level, with the paper's figures where it has any."""
    cells = defaultdict(list)
    for run in runs:
        cells[run["dataset"], run["level"]].append(run)
    rows = []
    for (name, level), members in cells.items():
        row: Row = {"dataset": name, "level": level}
        for key in ("mcc", "features"):
            values = np.array([run[key] for run in members], float)
            row |= {f"{key}_mean": float(values.mean()), f"{key}_sd": float(values.std(ddof=1))}
        row |= {"reached": sum(run["reached"] for run in members), "runs": len(members)}
        published = CATALOGUE[name].published if name in CATALOGUE else {}
        theirs = published.get(level.removesuffix("-best"), (None,) * len(FIGURES))
        rows.append(row | {f"paper_{k}": v for k, v in zip(FIGURES, theirs, strict=True)})
    return rows


def sensitivity(settings: Settings, points: Sequence[Path]) -> list[Row]:
    """Return the rows of Table 1 for each scenario, from all their `tipping.json` files in order.

    A scenario with `unseen` has a second set of rows, under `NAME (validation)`: the same models,
    scored on the samples that found the tipping points. The difference between the two is the
    protocol's optimism, free of the effect of training on fewer samples.
    """
    rows, each = [], len(points) // len(settings.scenarios)
    for number, (name, scenario) in enumerate(settings.scenarios.items()):
        files = points[number * each : (number + 1) * each]
        scores = {f"{name} (validation)": "validation_mcc"} if scenario.unseen else {}
        for label, score in {name: "mcc", **scores}.items():
            rows += [
                {"scenario": label, **row} for row in table1(collect_runs(files, settings, score))
            ]
    return rows
