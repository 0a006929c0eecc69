"""Which members of a fitted panel are confirmed at the false discovery rate."""

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.model.data import LabelledData
from sgmlvq.model.frozen import Model
from sgmlvq.preprocessing.scaler import fit_scaler
from sgmlvq.stats.confirmation import confirmed
from sgmlvq.table import numbered


def confirmed_features(data: LabelledData, rows: Array, model: Model) -> list[str]:
    """Test the features of a model that was fitted on `rows` of the preprocessed `data`.

    Every feature of the table counts as searched. A category is confirmed if one of its levels is.
    """
    table = data.table
    members = table.positions_of(model.features)
    scaler, values = fit_scaler(table, rows, members, data.options)
    tested = scaler.column_to_feature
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
    )
    return [table.features[position] for position in np.unique(tested[passed])]
