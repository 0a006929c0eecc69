"""What a fit can be told. Imports nothing heavy, so that the command line's help is quick."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from numbers import Integral, Real
from typing import Any

from sgmlvq.errors import InputError

TRANSFORMS = ("none", "log")
IMPUTATIONS = ("median", "minimum")


@dataclass(frozen=True)
class FitOptions:
    """The settings of `SparseGMLVQ` and of the nested protocol. None lets the data choose."""

    max_features: int | None = None
    tolerance: float | None = None
    prototypes_per_class: int | Sequence[int] | None = None
    rank: int | None = None
    regularization: float | None = None
    class_weight: str | Mapping[Any, float] | None = None
    transform: str = "none"
    impute: str = "median"
    max_missing: float = 0.5
    required: Sequence[str] = ()
    costs: Mapping[str, float] = field(default_factory=dict)
    budget: float | None = None
    bundles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    priors: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, (valid, wanted) in _RULES.items():
            if not valid(value := getattr(self, name)):
                raise InputError(f"{name} must be {wanted}, not {value!r:.200}.")


def _count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def _amount(value: Any) -> bool:
    return isinstance(value, Real) and isfinite(value) and float(value) >= 0


def _positive(value: Any) -> bool:
    return _amount(value) and value > 0


def _all(value: Any, valid: Callable[[Any], bool]) -> bool:
    return isinstance(value, list | tuple) and all(map(valid, value))


def _names(value: Any) -> bool:
    return _all(value, lambda name: isinstance(name, str))


def _table(value: Any, valid: Callable[[Any], bool]) -> bool:
    return isinstance(value, Mapping) and all(
        isinstance(name, str) and valid(entry) for name, entry in value.items()
    )


def _weights(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(map(_positive, value.values()))
    return value is None or (isinstance(value, str) and value == "balanced")


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "max_features": (lambda v: v is None or _count(v), "a whole number from 1"),
    "tolerance": (lambda v: v is None or (_amount(v) and v < 1), "a share from 0 to below 1"),
    "prototypes_per_class": (
        lambda v: v is None or _count(v) or (_all(v, _count) and len(v) > 0),
        "a whole number from 1, or a list with one for each class",
    ),
    "rank": (lambda v: v is None or _count(v), "a whole number from 1"),
    "regularization": (lambda v: v is None or _amount(v), "a number from 0"),
    "class_weight": (_weights, "'balanced', or a weight above 0 by class"),
    "transform": (lambda v: isinstance(v, str) and v in TRANSFORMS, f"one of {TRANSFORMS}"),
    "impute": (lambda v: isinstance(v, str) and v in IMPUTATIONS, f"one of {IMPUTATIONS}"),
    "max_missing": (lambda v: _amount(v) and v <= 1, "a share from 0 to 1"),
    "required": (_names, "a list of feature names"),
    "costs": (lambda v: _table(v, _amount), "a cost from 0 by feature name"),
    "budget": (lambda v: v is None or _amount(v), "a number from 0"),
    "bundles": (lambda v: _table(v, _names), "a list of feature names by bundle name"),
    "priors": (lambda v: _table(v, _positive), "a number above 0 by feature name"),
}
