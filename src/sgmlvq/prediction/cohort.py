"""How a new cohort differs from the training samples, and whether it repeats any of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import bdtrc, ndtri

from sgmlvq.core.state import Array
from sgmlvq.names import counted, listed
from sgmlvq.prediction.reference import measured, name_hashes, raw_values, value_hashes
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.table import Table

#: A shift is named from this many training standard deviations, if chance cannot explain it.
SHIFTED = 0.5
#: Missingness is named once it has risen by this share of the samples.
MORE_MISSING = 0.2
_ALPHA = 0.01


def marker_shifts(saved: SavedModel, table: Table, labels: Array) -> list[dict[str, Any]]:
    """Return each marker's shift and missingness against training.

    A sample is compared with its own class's training mean, so that another mix of classes is no
    shift. Samples without a label (-1) count only if none has one, against the mean of all.
    """
    rows = np.flatnonzero(labels >= 0 if labels.max() >= 0 else labels < 0)
    model, training = saved.model, saved.training
    means, sizes = np.array(training.class_means), np.array(training.class_sizes)
    expected = np.vstack([means, sizes @ means / sizes.sum()])[labels[rows]]
    gaps = measured(model, table, rows) - expected
    counts = np.isfinite(gaps).sum(axis=0)
    shifts = np.nansum(gaps, axis=0) / np.maximum(counts, 1)
    errors = np.sqrt(1 / np.maximum(counts, 1) + 1 / sizes.sum())
    clear = np.abs(shifts) > np.maximum(SHIFTED, -ndtri(_ALPHA / 2 / len(shifts)) * errors)
    missing = np.isnan(raw_values(model, table, rows)).mean(axis=0)
    markers = []
    for number, name in enumerate(model.features):
        own = np.flatnonzero(model.preprocessing.column_to_feature == number)
        column = own[np.abs(shifts[own]).argmax()]
        markers.append(
            {
                "feature": name,
                "shift": float(shifts[column]) if counts[column] else None,
                "shifted": bool(clear[column]),
                "missing": float(missing[number]),
                "missing_in_training": training.missing[number],
            }
        )
    return markers


def shift_warnings(markers: list[dict[str, Any]], n_samples: int, labelled: bool) -> list[str]:
    """Name the markers that have moved, or have gone missing."""
    warnings = []
    if moved := [f"{m['feature']!r} ({m['shift']:+.1f} SD)" for m in markers if m["shifted"]]:
        cause = "" if labelled else " Another mix of classes could explain that."
        warnings.append(f"Shifted against training: {', '.join(moved)}.{cause}")
    lost = [m["feature"] for m in markers if m["missing"] - m["missing_in_training"] > MORE_MISSING]
    if lost and n_samples >= 1 / MORE_MISSING:
        warnings.append(f"Missing far more often than in training: {listed(lost)}.")
    return warnings


def overlap_warnings(
    saved: SavedModel, table: Table, samples: Sequence[str], scored: Array
) -> list[str]:
    """Warn of samples that the model was trained on, known by their values or their names."""
    training = saved.training
    values, names = value_hashes(raw_values(saved.model, table)), name_hashes(samples)
    known_values, known_names = set(training.values), set(training.names)
    repeated = {row for row, value in enumerate(values) if value in known_values}
    if repeated and bdtrc(len(repeated) - 1, len(values), training.coincidence) > 1e-3:
        repeated = set()  # such panel values coincide by chance
    pairs = set(zip(training.names, training.values, strict=False))
    repeated |= {row for row, pair in enumerate(zip(names, values, strict=False)) if pair in pairs}
    namesakes = {row for row, name in enumerate(names) if name in known_names} - repeated
    warnings = []
    if repeated:
        effect = (
            "the scores are optimistic"
            if scored[sorted(repeated)].any()
            else "those are no test of it"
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
