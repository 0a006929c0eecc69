"""Which members of a fitted panel are confirmed at the false discovery rate."""

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.model.data import LabelledData
from sgmlvq.model.frozen import Model
from sgmlvq.preprocessing.scaler import fit_scaler
from sgmlvq.stats.codes import numbered
from sgmlvq.stats.confirmation import confirmed
from sgmlvq.table import Table


def confirmed_features(data: LabelledData, rows: Array, model: Model) -> list[str]:
    """Test the features of a model that was fitted on `rows` of the preprocessed `data`.

    Every feature of the table counts as searched. A category is confirmed if one of its levels is.
    """
    table, known = data.table, data.table.covariates
    tested, values = _measured(table, rows, model.features)
    # What has no value at all, such as a gene with too few reads, was not searched.
    searched = ~np.isnan(np.fmax.reduce(table.values[rows], axis=0))
    columns = np.bincount(table.sources, searched * np.maximum(table.n_levels, 1))
    passed = confirmed(
        values,
        columns[table.sources[tested]].astype(float) * np.count_nonzero(columns),
        data.labels[rows],
        data.options.fdr,
        None if data.groups is None else data.groups[rows],
        None if table.batches is None else numbered(table.batches)[rows],
        curved=len(model.prototypes) > len(model.classes),
        covariates=None if known is None else _measured(known, rows, known.features)[1],
    )
    return [table.features[position] for position in np.unique(tested[passed])]


def _measured(table: Table, rows: Array, features: tuple[str, ...]) -> tuple[Array, FloatArray]:
    """Return each standardised column's feature, and the columns with their gaps left open."""
    scaler, values = fit_scaler(table, rows, table.positions_of(features), FitOptions())
    values[np.isnan(table.block(rows, scaler.column_to_feature))] = np.nan
    return scaler.column_to_feature, values
