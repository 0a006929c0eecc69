"""Each outer fold's panel, and the inner scores that chose its size."""

from typing import Any

import numpy as np

from sgmlvq.model.panel_size import tolerated_size
from sgmlvq.report.page import polyline, scaled
from sgmlvq.report.section import Results, Section
from sgmlvq.study.records import StoredFold, nearest

#: Losses of MCC, in percent, for which each fold's smallest panel is given: the paper's levels.
_LOSSES = (0, 5, 10)


def _values(results: Results) -> dict[str, Any]:
    folds = results.study.folds
    lowest = min(0.9, *(min(fold.fit.path["inner"]["mcc"]) for fold in folds))
    return {"folds": [_row(fold, lowest) for fold in folds], "levels": [f"D{x}" for x in _LOSSES]}


def _row(fold: StoredFold, lowest: float) -> dict[str, Any]:
    inner = fold.fit.path["inner"]
    sizes, scores = inner["size"], np.array(inner["mcc"])
    *across, chosen = scaled(
        np.log([*sizes, max(fold.fit.size, 1)]), np.log(sizes[0]), np.log(sizes[-1])
    )
    return {
        "repeat": fold.repeat,
        "fold": fold.fold,
        "size": fold.fit.size,
        "mcc": inner["mcc"][sizes.index(nearest(sizes, fold.fit.size))],
        "lines": [polyline(across, scaled(scores, lowest, 1))],
        "marks": [chosen],
        "tipping": [
            tolerated_size(sizes, scores, abs(scores.max()) * loss / 100) for loss in _LOSSES
        ],
        "panel": fold.fit.saved.model.features,
    }


SECTION = Section("folds", "Each fold", "study/folds.html", values=_values, folded=True)
