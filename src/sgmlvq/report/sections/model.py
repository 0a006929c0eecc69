"""How the final model decides: its learned space, its prototypes and its relevance matrix."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.names import annotated, counted
from sgmlvq.preprocessing.scaler import fit_scaler
from sgmlvq.report.canvas import WIDE
from sgmlvq.report.charts.samples import learned_space
from sgmlvq.report.prototypes import profiles
from sgmlvq.report.relevance_shift import RelevanceShift, relevance_shift
from sgmlvq.report.section import Chart, Results, Section
from sgmlvq.report.shift_figures import shift_charts
from sgmlvq.study.study import Study


def _charts(results: Results) -> Iterator[Chart]:
    study, data = results.study, results.study.data
    model = study.final.saved.model
    rank, prototypes = len(model.omega), (model.prototypes, model.prototype_classes)
    yield Chart(
        "space",
        "Samples and prototypes in the learned space",
        "The model maps a sample's markers to a position, and predicts the class of the nearest "
        "prototype (a ring). It was trained on these samples, so new ones will overlap more."
        + f" This projection of {rank} dimensions onto two hides some of the distance."
        * (rank > 2),
        (WIDE, 4.2 if rank > 1 else min(1 + 0.5 * len(data.classes), 7)),
        lambda figure: learned_space(
            figure.subplots(), model.embed(data.table), data.labels, *prototypes, data.classes
        ),
    )
    if len(model.features) == 1:
        return  # a single marker has all the relevance
    everything = f"all {counted(study.final.path['all_features']['usable'], 'feature')}"
    yield from shift_charts(lambda: _shift(study), everything, f"the panel of {study.final.size}")


def _shift(study: Study) -> RelevanceShift:
    rows, model = np.arange(len(study.data.labels)), study.final.saved.model
    data, dense = study.prepared, study.final.path["all_features"]
    wanted = np.unique(data.table.positions_of([*dense["features"], *model.features]))
    scaler, values = fit_scaler(data.table, rows, wanted, data.options)
    names = data.preprocessing(scaler).column_names()

    def on_all_columns(omega: Array, columns: list[str]) -> Array:
        wide = np.zeros((len(omega), len(names)))
        wide[:, [names.index(column) for column in columns]] = omega
        return wide

    before = on_all_columns(np.array(dense["omega"]), dense["columns"])
    after = on_all_columns(model.omega, model.preprocessing.column_names())
    names = [annotated(name, data.table.annotations) for name in names]
    return relevance_shift(names, before, after / np.linalg.norm(after), values)


def _values(results: Results) -> dict[str, Any]:
    model, table = results.study.final.saved.model, results.study.table
    return {"profiles": profiles(model, table, results.summary["panel"])}


SECTION = Section(
    "model",
    "How the model decides: prototypes and relevance matrix",
    "study/model.html",
    lambda r: r.summary["signal"],
    _charts,
    _values,
    folded=True,
)
