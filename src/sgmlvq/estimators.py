"""The scikit-learn classifiers: validation and conventions over `sgmlvq.model`."""

import copy
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from sgmlvq.config.checking import check
from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.model.data import LabelledData, prototypes_by_class
from sgmlvq.model.dense import fit_dense
from sgmlvq.model.frozen import Model
from sgmlvq.model.sparse import fit_sparse
from sgmlvq.model.substitutes import substitutes
from sgmlvq.validation import check_flag, new_table, plain, training_data


class _Classifier(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    ClassifierMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """What both classifiers share: everything that follows from a frozen model."""

    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _start(
        self, X: Any, y: Any, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> tuple[LabelledData, Array, int]:
        """Check everything; return the data, the rows that carry weight, and a seed."""
        given = {f.name: getattr(self, f.name, None) for f in fields(FitOptions)}
        del given["transform"]  # here a method; a Pipeline takes logarithms
        options = check(
            FitOptions,
            {name: plain(name, value) for name, value in given.items() if value is not None},
        )
        data, self.classes_ = training_data(self, X, y, sample_weight, groups, options)
        self._features, self._levels = data.table.features, data.table.levels
        seed = self.random_state
        if not isinstance(seed, int) or not 0 <= seed < 2**32:
            seed = check_random_state(seed).randint(2**31)
        return data, np.arange(len(data.labels)), int(seed)

    def _adopt(self, model: Model) -> None:
        self._model = model
        position = {name: index for index, name in enumerate(self._features)}
        self._used = np.array([position[name] for name in model.features])
        self.relevances_ = np.zeros(len(self._features))
        self.relevances_[self._used] = model.relevances()
        self.prototypes_ = model.prototypes
        self.prototype_labels_ = self.classes_[model.prototype_classes]
        self.temperature_ = model.temperature
        self._n_features_out = model.prototypes.shape[1]

    @property
    def omega_(self) -> FloatArray:
        """Ω with s multiplied in: rank by standardised columns, zero for unused features.

        A category that is in use has a column for each of its levels.
        """
        check_is_fitted(self)
        model = self._model
        sources = self._used[model.preprocessing.column_to_feature]
        unused = np.setdiff1d(np.arange(len(self._features)), sources)
        omega = np.diag(model.omega[0]) if model.diagonal else model.omega
        padded = np.pad(omega, ((0, 0), (0, len(unused))))
        return padded[:, np.argsort(np.concatenate([sources, unused]), kind="stable")]

    def _table(self, X: Any) -> Any:
        check_is_fitted(self)
        return new_table(self, X, self._features, self._levels, self._used)

    def transform(self, X: Any) -> FloatArray:
        """Return the samples in the learned space, where the prototypes lie."""
        table = self._table(X)
        return self._model.embed(table)

    def decision_function(self, X: Any) -> FloatArray:
        """Return one score a class, -d / T; for two classes, the log odds of the second."""
        table = self._table(X)
        scores = -self._model.distances(table) / self.temperature_
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> FloatArray:
        """Return calibrated probabilities, for the (weighted) class balance of training."""
        table = self._table(X)
        return self._model.probabilities(table)

    def predict(self, X: Any) -> Array:
        """Return the class of the nearest prototype, which is the most probable one."""
        nearest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[nearest])


class GMLVQ(_Classifier):
    """Generalized matrix LVQ: the nearest prototype under a learned metric, on all features.

    It standardises and imputes for itself. Text columns of a DataFrame are categories.

    Parameters
    ----------
    prototypes_per_class : int or list of int, default=1
        A list follows the order of `classes_`.
    rank : int, optional
        The rows of Ω. By default one fewer than the classes, and at least 8 with several
        prototypes a class.
    diagonal : bool, default=False
        Learn one weight for each feature and no correlations.
    regularization : float, optional
        λ. By default it follows from the numbers of samples, features and prototypes.
    class_weight : "balanced" or dict, optional
    impute : {"median", "minimum"}, default="median"
    max_missing : float, default=0.5
        A feature that is missing in more than this share of every class is left out.
    random_state : int or RandomState, optional

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As everywhere in scikit-learn.
    relevances_ : ndarray of shape (n_features,)
        The diagonal of Λ = ΩᵀΩ, scaled to sum to one.
    omega_ : ndarray of shape (rank, n_columns)
    prototypes_ : ndarray of shape (n_prototypes, rank)
    prototype_labels_ : ndarray of shape (n_prototypes,)
    temperature_ : float
        The T in softmax(-d / T), fitted out of fold.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> GMLVQ(random_state=0).fit(X, y).transform(X).shape
    (178, 2)
    """

    def __init__(
        self,
        *,
        prototypes_per_class: int | Sequence[int] = 1,
        rank: int | None = None,
        diagonal: bool = False,
        regularization: float | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        impute: str = FitOptions.impute,
        max_missing: float = FitOptions.max_missing,
        random_state: Any = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.rank = rank
        self.diagonal = diagonal
        self.regularization = regularization
        self.class_weight = class_weight
        self.impute = impute
        self.max_missing = max_missing
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train the model. No group is on both sides of the split that fits the temperature."""
        check_flag("diagonal", self.diagonal)
        data, rows, seed = self._start(X, y, sample_weight, groups)
        counts = prototypes_by_class(data.options.prototypes_per_class or 1, len(data.classes))
        self._adopt(fit_dense(data, rows, counts, seed, bool(self.diagonal)))
        return self


class SparseGMLVQ(_Classifier):
    """Sparse GMLVQ: the nearest prototype under a learned metric, on a small panel of features.

    It standardises and imputes for itself, and tunes itself by inner cross-validation. Features
    are named by the columns of a DataFrame, or else `x0`, `x1` and so on.

    Parameters
    ----------
    max_features : int, optional
        The panel's size. A category, a bundle and a required feature each count as one. By
        default, the smallest size within one standard error of the best.
    tolerance : float, optional
        Without `max_features`, take the smallest size that loses at most this share of the best
        size's MCC. 0.05 is the paper's D5.
    prototypes_per_class : int or list of int, optional
        By default one, or more where they clearly do better.
    rank, regularization, class_weight, impute, max_missing, random_state
        As for `GMLVQ`.
    required : list of str, optional
        Features or bundles that every panel has.
    costs : dict, optional
        A cost by feature or bundle. Others cost 1, and required ones nothing.
    budget : float, optional
        What a panel may cost.
    bundles : dict, optional
        Lists of features that come together and are paid for once, each under a name.
    priors : dict, optional
        Prior importance by feature or bundle. Others have 1.
    n_jobs : int, optional
        Threads for the inner folds. The result is the same for any number.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    panel_ : list of str
        The chosen features, in the order of the columns.
    path_ : dict
        The panel by size: each size up to 20, some larger ones, and the chosen one.
    curve_ : dict of lists
        `size`, and the inner folds' `mcc` and `standard_error`. They chose the model, so they
        are no estimate of how it will do.
    substitutes_ : dict
        For each member, the features outside the panel that correlate with it, and their r.
    relevances_, omega_, prototypes_, prototype_labels_, temperature_, classes_
        As for `GMLVQ`. Features outside the panel have exactly zero.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = SparseGMLVQ(max_features=3, random_state=0).fit(X, y)
    >>> len(model.panel_), len(model.at_size(5).panel_)
    (3, 5)
    """

    def __init__(
        self,
        max_features: int | None = None,
        *,
        tolerance: float | None = None,
        prototypes_per_class: int | Sequence[int] | None = None,
        rank: int | None = None,
        regularization: float | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        impute: str = FitOptions.impute,
        max_missing: float = FitOptions.max_missing,
        required: Sequence[str] | None = None,
        costs: Mapping[str, float] | None = None,
        budget: float | None = None,
        bundles: Mapping[str, Sequence[str]] | None = None,
        priors: Mapping[str, float] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.max_features = max_features
        self.tolerance = tolerance
        self.prototypes_per_class = prototypes_per_class
        self.rank = rank
        self.regularization = regularization
        self.class_weight = class_weight
        self.impute = impute
        self.max_missing = max_missing
        self.required = required
        self.costs = costs
        self.budget = budget
        self.bundles = bundles
        self.priors = priors
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Tune, choose the panel and train on it. No group is on both sides of an inner split."""
        data, rows, seed = self._start(X, y, sample_weight, groups)
        fit = fit_sparse(data, rows, seed, self.n_jobs, self._say)
        self._models, tuning = fit.models, fit.tuning
        self.path_ = {size: list(model.features) for size, model in fit.models.items()}
        self.curve_ = {
            "size": list(tuning.sizes),
            "mcc": tuning.scores.tolist(),
            "standard_error": tuning.errors.tolist(),
        }
        self._substitutes = substitutes(data, rows, set().union(*self.path_.values()))
        self._choose(fit.size)
        if absent := data.required_but_absent(self.panel_):
            warnings.warn(f"Required, but constant and so left out: {absent}.", stacklevel=2)
        return self

    def _say(self, message: str) -> None:
        if self.verbose:
            print(f"SparseGMLVQ: {message}\n", end="", file=sys.stderr, flush=True)

    def _choose(self, size: int) -> None:
        self._adopt(self._models[size])
        self._size, self.panel_ = size, list(self.path_[size])
        members = set(self.panel_)
        self.substitutes_ = {
            name: {other: r for other, r in self._substitutes[name].items() if other not in members}
            for name in self.panel_
        }

    def at_size(self, size: int) -> Self:
        """Return the fitted model that `max_features=size` would give, without fitting again."""
        check_is_fitted(self)
        if size not in self.path_:
            raise ValueError(f"The path has the sizes {list(self.path_)}, and not {size!r}.")
        other = copy.copy(self)
        other.max_features = size
        other._choose(size)
        return other

    def get_support(self, indices: bool = False) -> Array:
        """Return a mask of the panel's features, or with `indices` their positions."""
        check_is_fitted(self)
        return self._used.copy() if indices else np.isin(np.arange(len(self._features)), self._used)
