"""The model's equation, if it has one, and the columns that prediction needs."""

from typing import Any

from sgmlvq.prediction.equation import needed_columns
from sgmlvq.preprocessing.pipeline import normalisations
from sgmlvq.report.charts.samples import two_values
from sgmlvq.report.section import Results, Section


def _values(results: Results) -> dict[str, Any]:
    model = results.study.final.saved.model
    return {
        "needed": needed_columns(model),
        "normalisations": normalisations(model.preprocessing.steps),
        "two_valued": [name for name in model.features if two_values(results.study.table, name)],
        "levels": model.preprocessing.levels,
    }


SECTION = Section[Results](
    "equation",
    "Using the model",
    "study/equation.html",
    lambda results: results.summary["signal"],
    values=_values,
)
