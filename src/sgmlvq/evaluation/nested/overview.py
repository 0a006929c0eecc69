"""One row for each data set of a nested run."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sgmlvq.io.files import read_json, reading


def overview(summaries: Iterable[Path]) -> list[dict[str, Any]]:
    """Return the headline figures of each `summary.json`."""
    rows, stored = [], {path: read_json(path) for path in summaries}
    baselines: dict[str, float] = {}  # data sets can have different ones
    for path, summary in stored.items():
        with reading(path):
            baselines |= summary["baselines"]
    for path, summary in stored.items():
        with reading(path):
            low, high = summary["mcc_interval"]
            rows.append(
                {key: summary[key] for key in ("dataset", "samples", "features", "size", "mcc")}
                | {"mcc_low": low, "mcc_high": high}
                | {key: summary[key] for key in ("balanced_accuracy", "auc", "signal")}
                | {name: summary["baselines"].get(name) for name in baselines}
                | {
                    "nogueira": summary["stability"]["nogueira"],
                    "panel": "; ".join(summary["panel"]),
                }
            )
    return rows
