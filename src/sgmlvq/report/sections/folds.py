"""Each outer fold's panel, and the inner scores that chose its size."""

from typing import Any

import numpy as np

from sgmlvq.evaluation.nested.records import StoredFold, nearest
from sgmlvq.model.panel_size import tolerated_size
from sgmlvq.report.pictures import polyline, scaled
from sgmlvq.report.section import Results, Section

#: Losses of MCC, in percent, for which each fold's smallest panel is given: the paper's levels.
_LOSSES = (0, 5, 10)
_TEMPLATE = """
<h2>Each fold</h2>
<p class="how">
  Each fold selected its own panel from its training samples. The small curve shows the MCC of its
  inner cross-validation against the panel's size, and the dotted line marks the chosen size.
  {{ levels|join(", ") }} are the smallest sizes whose inner MCC is within that percentage of the
  best, in analogy to the paper's tipping points.
  {{ "Members of the final panel are shaded." if summary.signal }}
</p>
<details>
  <summary>{{ folds|length|counted("fold") }}</summary>
  <table class="folds">
    <thead><tr>
      {{ parts.cells(["Repeat", "Fold"], "th") }}<th>Path</th>
      {{ parts.cells(levels + ["Size", "Inner MCC"], "th") }}<th>Panel</th>
    </tr></thead>
    {% for fold in folds %}
    <tr>
      {{ parts.cells([fold.repeat, fold.fold]) }}<td>{{ parts.thumbnail(fold) }}</td>
      {{ parts.cells(fold.tipping + [fold.size, fold.mcc|two]) }}
      <td>{{ parts.names(fold.panel, 20, summary.panel if summary.signal else ()) }}</td>
    </tr>
    {% endfor %}
  </table>
</details>
"""


def _values(results: Results) -> dict[str, Any]:
    folds = results.outcome.folds
    lowest = min(0.9, *(min(fold.fit.path["inner"]["mcc"]) for fold in folds))
    return {"folds": [_row(fold, lowest) for fold in folds], "levels": [f"D{x}" for x in _LOSSES]}


def _row(fold: StoredFold, lowest: float) -> dict[str, Any]:
    inner = fold.fit.path["inner"]
    sizes, scores = inner["size"], np.array(inner["mcc"])
    *across, chosen = scaled(np.log([*sizes, fold.fit.size]), np.log(sizes[0]), np.log(sizes[-1]))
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


SECTION = Section("folds", "Folds", _TEMPLATE, values=_values)
