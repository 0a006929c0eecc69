"""`sensitivity.csv`: Table 1 once for each scenario."""

from collections.abc import Sequence
from pathlib import Path

from sgmlvq.config.run import Settings
from sgmlvq.evaluation.paper.table import Row, collect_runs, table1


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
