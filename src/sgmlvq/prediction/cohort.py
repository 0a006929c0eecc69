"""How a new cohort differs from the training samples, and whether it repeats any of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import bdtrc, ndtri

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.names import annotated, counted, listed
from sgmlvq.prediction.reference import (
    measured,
    most_within_narrow_range,
    name_hashes,
    raw_values,
    size_factor_inputs,
    value_hashes,
)
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.table import Table

#: A shift is reported if it is significant, and exceeds this many training standard deviations.
SHIFTED = 0.5
#: Missingness is reported once it has risen by this share of the samples.
MORE_MISSING = 0.2
#: A marker's spread has collapsed if this share of its values lies within a narrow range.
_CROWDED = 0.9
_ENOUGH_SAMPLES = 20
_ALPHA = 0.01


def marker_shifts(saved: SavedModel, table: Table, labels: Array) -> list[dict[str, Any]]:
    """Return each marker's shift, spread and missingness, compared with training.

    A sample is compared with the training mean of its own class, so that another mix of classes
    is not taken for a shift. Samples without a label (-1) are used only if no sample has one, and
    are then compared with the mean of all training samples.
    """
    rows = np.flatnonzero(labels >= 0 if labels.max() >= 0 else labels < 0)
    model, training = saved.model, saved.training
    means, sizes = np.array(training.class_means), np.array(training.class_sizes)
    expected = np.vstack([means, sizes @ means / sizes.sum()])[labels[rows]]
    values = measured(model, table, rows)
    counts, alpha = np.isfinite(values).sum(axis=0), _ALPHA / values.shape[1]
    shifts = np.nansum(values - expected, axis=0) / np.maximum(counts, 1)
    errors = np.sqrt(1 / np.maximum(counts, 1) + 1 / sizes.sum())
    clear = np.abs(shifts) > np.maximum(SHIFTED, -ndtri(alpha / 2) * errors)
    missing = np.isnan(raw_values(model, table, rows)).mean(axis=0)
    markers = []
    for number, name in enumerate(model.features):
        own = np.flatnonzero(model.preprocessing.column_to_feature == number)
        column = own[np.abs(shifts[own]).argmax()]
        known = values[~np.isnan(values[:, column]), column]
        has_spread = len(known) > 1 and name not in model.preprocessing.levels
        crowding = training.crowding[column]
        markers.append(
            {
                "feature": name,
                "shift": float(shifts[column]) if len(known) else None,
                "shifted": bool(clear[column]),
                "spread": float(known.std(ddof=1)) if has_spread else None,
                "collapsed": has_spread and _has_collapsed(known, crowding, alpha),
                "missing": float(missing[number]),
                "missing_in_training": training.missing[number],
            }
        )
    return markers


def _has_collapsed(values: FloatArray, crowding: float, alpha: float) -> bool:
    """Return whether the values lie closer together than those of any training class could.

    The test is non-parametric, because sparse counts have many equal values even in training.
    """
    count, together = len(values), most_within_narrow_range(values)
    chance = count * bdtrc(together - 2, count - 1, crowding)  # Any value may start the range.
    return bool(together >= _CROWDED * count and chance < alpha)


def is_often_missing(marker: Mapping[str, Any], n_samples: int) -> bool:
    """Return whether a marker is missing far more often than in training, among enough samples."""
    rise = marker["missing"] - marker["missing_in_training"]
    return bool(rise > MORE_MISSING and n_samples >= 1 / MORE_MISSING)


def shift_warnings(
    markers: list[dict[str, Any]], annotations: Mapping[str, str], n_samples: int, labelled: bool
) -> list[str]:
    """Name the markers that have shifted, have lost their spread, or are often missing."""
    warnings = []
    markers = [m | {"feature": annotated(m["feature"], annotations)} for m in markers]
    if moved := [f"{m['feature']!r} ({m['shift']:+.1f} SD)" for m in markers if m["shifted"]]:
        cause = "" if labelled else " Another mix of classes could explain that."
        warnings.append(f"Shifted against training: {', '.join(moved)}.{cause}")
    if flat := [
        f"{m['feature']!r} ({m['spread']:.2g} times the training SD)"
        for m in markers
        if m["collapsed"]
    ]:
        warnings.append(
            f"The spread has collapsed in {', '.join(flat)}. Check that the unit and the scale "
            "are those of the training table."
        )
    if lost := [m["feature"] for m in markers if is_often_missing(m, n_samples)]:
        warnings.append(f"Missing far more often than in training: {listed(lost)}.")
    return warnings


def empty_input_warnings(saved: SavedModel, table: Table) -> list[str]:
    """Warn of columns of the size factor that no sample has a value in."""
    inputs = size_factor_inputs(saved.model)
    empty = np.isnan(table.block(None, table.positions_of(inputs))).all(axis=0)
    # In a few samples, a column that training often lacked too can be empty by chance.
    excused = set(saved.training.patchy if len(table.samples) < _ENOUGH_SAMPLES else ())
    names = [name for name in np.array(inputs, object)[empty] if name not in excused]
    warning = (
        f"No sample has a value in {listed(names)}, from which the size factor is taken. That can "
        "shift every normalised value, and change the calls."
    )
    return [warning] if names else []


def overlap_warnings(saved: SavedModel, table: Table, scored: Array) -> list[str]:
    """Warn of samples that the model was trained on, known by their values or their names."""
    training, samples = saved.training, table.samples
    values, names = value_hashes(raw_values(saved.model, table)), name_hashes(samples)
    known_values, known_names = set(training.values), set(training.names)
    pairs = set(zip(training.names, training.values, strict=False))
    repeated = {row for row, pair in enumerate(zip(names, values, strict=False)) if pair in pairs}
    # The other samples can have a training sample's values by chance, if those are coarse.
    equal = {row for row, value in enumerate(values) if value in known_values} - repeated
    if equal and bdtrc(len(equal) - 1, len(values) - len(repeated), training.coincidence) <= 1e-3:
        repeated |= equal
    namesakes = {row for row, name in enumerate(names) if name in known_names} - repeated
    warnings = []
    if repeated:
        effect = (
            "the scores are optimistic"
            if scored[sorted(repeated)].any()
            else "their predictions are no test of the model"
        )
        warnings.append(
            f"The model was trained on {len(repeated):,} of these {len(samples):,} samples "
            f"({listed((samples[row] for row in sorted(repeated)), 3)}): {effect}."
        )
    if namesakes:
        warnings.append(
            f"Training had {counted(len(namesakes), 'sample')} of the same name, with other values "
            f"({listed((samples[row] for row in sorted(namesakes)), 3)}). If the model was trained "
            "on these very samples, any score is optimistic."
        )
    return warnings
