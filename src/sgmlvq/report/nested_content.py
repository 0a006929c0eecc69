"""What the page of a nested study says. Every score comes from `summary.json`."""

from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.evaluation.nested import verdict
from sgmlvq.evaluation.nested.outcome import Outcome
from sgmlvq.evaluation.nested.records import StoredFold, nearest
from sgmlvq.evaluation.settings import title
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.io.files import read_json
from sgmlvq.model.tuning import choose_size
from sgmlvq.prediction.predicting import CLOSE
from sgmlvq.report.methods import nested_methods
from sgmlvq.report.pictures import polyline, read_pictures, scaled
from sgmlvq.report.takeover import LEAST_CORRELATION
from sgmlvq.report.typical import profiles

#: Losses of MCC, in percent, for which each fold's smallest panel is given: the paper's levels.
LOSSES = (0, 5, 10)


def nested_content(outcome: Outcome, summary_file: Path, figures: Path) -> dict[str, Any]:
    """Return the values of the template `nested.html`."""
    settings, summary = outcome.settings, read_json(summary_file)
    lowest = min(0.9, *(min(fold.fit.path["inner"]["mcc"]) for fold in outcome.folds))
    return {
        "title": title(settings, outcome.name),
        "credit": None if outcome.name in settings.tables else CATALOGUE[outcome.name].credit,
        "summary": summary,
        "chosen": next(point for point in summary["curve"] if point["size"] == summary["size"]),
        "rank": len(outcome.final.saved.model.omega),
        "verdict": verdict,
        "options": outcome.data.options,
        "pictures": read_pictures(figures),
        "profiles": profiles(outcome.final.saved.model, outcome.table),
        "folds": [_fold(fold, lowest) for fold in outcome.folds],
        "losses": LOSSES,
        "close": CLOSE,
        "least_correlation": LEAST_CORRELATION,
        "methods": nested_methods(outcome, summary),
    }


def _fold(fold: StoredFold, lowest: float) -> dict[str, Any]:
    inner = fold.fit.path["inner"]
    sizes, scores, errors = inner["size"], np.array(inner["mcc"]), np.array(inner["standard_error"])
    *across, chosen = scaled(np.log([*sizes, fold.fit.size]), np.log(sizes[0]), np.log(sizes[-1]))
    return {
        "repeat": fold.repeat,
        "fold": fold.fold,
        "size": fold.fit.size,
        "mcc": inner["mcc"][sizes.index(nearest(sizes, fold.fit.size))],
        "lines": [polyline(across, scaled(scores, lowest, 1))],
        "marks": [chosen],
        "tipping": [choose_size(sizes, scores, errors, loss / 100) for loss in LOSSES],
        "panel": fold.fit.saved.model.features,
    }
