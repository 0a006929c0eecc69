"""From what a Python user hands to an estimator, to labelled data or a table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array
from sgmlvq.errors import InputError
from sgmlvq.model.data import LabelledData
from sgmlvq.table import Levels, Table

_NUMBERS = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


def check_flag(name: str, value: Any) -> None:
    """Refuse anything but true and false."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")


def plain(name: str, value: Any) -> Any:
    """Return an array, an index or a series as the list or dictionary that a setting takes."""
    if name in ("costs", "priors", "class_weight") and hasattr(value, "to_dict"):
        return value.to_dict()
    return value.tolist() if hasattr(value, "tolist") else value


def _level(value: Any) -> str:
    # One missing value makes pandas hold whole numbers as floats.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _text_levels(X: Any) -> dict[int, tuple[str, ...]]:
    """Return the levels of each category of a DataFrame, by the column's position."""
    if not hasattr(X, "iloc") or X.ndim != 2:
        return {}
    import pandas as pd

    levels = {}
    for position, dtype in enumerate(X.dtypes):
        if dtype.kind in "Mm":
            raise InputError(f"The column {X.columns[position]!r} holds times: drop or convert it.")
        if dtype.kind in "OSU":
            known = X.iloc[:, position].dropna()
            words = known[pd.to_numeric(known.astype(object), errors="coerce").isna()]
            if dtype == "category" or 2 * len(words) > len(known):
                levels[position] = tuple(sorted(set(map(_level, known))))
            elif len(words):
                raise InputError(
                    f"The column {X.columns[position]!r} holds numbers and also {words.iloc[0]!r}. "
                    "Replace such words, or make the column a pandas category."
                )
    return levels


def _coded(X: Any, levels: Mapping[int, tuple[str, ...]]) -> Any:
    """Return the DataFrame with each level's index in place of its text."""
    if not levels or not hasattr(X, "iloc") or X.ndim != 2 or max(levels) >= X.shape[1]:
        return X
    X = X.copy(deep=False)
    for position, known in levels.items():
        column = X.iloc[:, position].astype(object)
        codes = column.map(_level).map({level: code for code, level in enumerate(known)})
        X.isetitem(position, codes.where(column.notna()).astype(float))
    return X


def training_data(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
    options: FitOptions,
) -> tuple[LabelledData, Array]:
    """Return the labelled data and its classes. Samples of weight zero are left out."""
    levels = _text_levels(X)
    values, y = validate_data(estimator, _coded(X, levels), y, ensure_min_samples=2, **_NUMBERS)
    if y.dtype.kind not in "biu":
        check_classification_targets(y)
    members = weights = None
    if groups is not None:
        members = column_or_1d(groups)
        check_consistent_length(y, members)
        if any(group is None or group != group for group in members.tolist()):
            raise InputError("groups has a missing value: each sample needs a group.")
    if sample_weight is not None:
        weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
        if weights.shape != y.shape or weights.min() < 0:
            raise InputError("sample_weight must hold one weight from 0 for each sample.")
        if not weights.any():
            raise InputError("sample_weight must not be all zero.")
        if not (kept := weights > 0).all():
            values, y, weights = values[kept], y[kept], weights[kept]
            members = None if members is None else members[kept]
    names = getattr(estimator, "feature_names_in_", None)
    features = tuple([f"x{j}" for j in range(values.shape[1])] if names is None else names)
    if len(set(features)) < len(features):
        raise InputError("Two columns of X have the same name.")
    table = Table(features, values, {features[j]: known for j, known in levels.items()})
    data = LabelledData.of(table, options, y, members, weights)
    if len(data.classes) < 2:
        raise InputError("y holds only one class, and a classifier needs at least two.")
    # A Pipeline holds the steps that come before an estimator.
    return replace(data, steps=()), np.array(data.classes, y.dtype)


def new_table(
    estimator: Any, X: Any, features: tuple[str, ...], levels: Levels, used: Array
) -> Table:
    """Return samples to predict. Only the `used` columns need to hold sound values."""
    by_position = {features.index(name): known for name, known in levels.items()}
    if levels:  # names first: coding the wrong columns would hide that they are reordered
        validate_data(estimator, X, reset=False, skip_check_array=True)
    checks = {**_NUMBERS, "ensure_all_finite": False}
    values = validate_data(estimator, _coded(X, by_position), reset=False, **checks)
    if np.isinf(values).any(axis=0)[used].any():
        raise InputError("Input X contains infinity.")
    return Table(features, values, levels)
