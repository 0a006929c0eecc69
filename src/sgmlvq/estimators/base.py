"""What both classifiers share: scikit-learn's conventions over a frozen model."""

from dataclasses import fields
from typing import Any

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

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.estimators.validation import (
    InputColumns,
    fit_options,
    labelled_data,
    warn_of_other_orders,
)
from sgmlvq.model.data import LabelledData
from sgmlvq.model.frozen import Model


class Classifier(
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
        """Check everything; return the labelled data, its rows, and a seed."""
        given = {f.name: getattr(self, f.name, None) for f in fields(FitOptions)}
        given["transform"] = "none"  # here a method; a Pipeline takes the logarithms
        options = fit_options(given)
        warn_of_other_orders(X, y=y, sample_weight=sample_weight, groups=groups)
        self._columns, table = InputColumns.learn(self, X)
        data, self.classes_ = labelled_data(table, y, sample_weight, groups, options)
        seed = self.random_state
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
            seed = check_random_state(seed).randint(2**31)
        return data, np.arange(len(data.labels)), int(seed)

    def _adopt(self, model: Model) -> None:
        self._model = model
        position = {name: index for index, name in enumerate(self._columns.features)}
        self._used = np.array([position[name] for name in model.features], np.intp)
        self.relevances_ = np.zeros(len(self._columns.features))
        self.relevances_[self._used] = model.relevances()
        self.feature_importances_ = self.relevances_.copy()
        self.prototypes_ = model.prototypes
        self.prototype_labels_ = self.classes_[model.prototype_classes]
        self.temperature_ = model.temperature
        self.intercepts_ = model.intercepts
        self._n_features_out = model.prototypes.shape[1]

    @property
    def omega_(self) -> FloatArray:
        """Ω with s multiplied in: rank by standardised columns, zero for unused features.

        A category that is in use has a column for each of its levels.
        """
        check_is_fitted(self)
        model = self._model
        column_to_feature = self._used[model.preprocessing.column_to_feature]
        unused = np.setdiff1d(np.arange(len(self._columns.features)), column_to_feature)
        omega = np.diag(model.omega[0]) if model.diagonal else model.omega
        padded = np.pad(omega, ((0, 0), (0, len(unused))))
        return padded[:, np.argsort(np.concatenate([column_to_feature, unused]), kind="stable")]

    @property
    def lambda_(self) -> FloatArray:
        """The relevance matrix Λ = ΩᵀΩ on the columns of `omega_`, scaled to trace one."""
        omega = self.omega_ / np.linalg.norm(self.omega_)
        return np.asarray(omega.T @ omega)

    def _table(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._columns.read(self, X, self._used)

    def transform(self, X: Any) -> FloatArray:
        """Return the samples in the learned space, where the prototypes lie.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The training columns, in their order. Only those that the model uses are read.

        Returns
        -------
        ndarray of shape (n_samples, rank)
        """
        table = self._table(X)
        return self._model.embed(table)

    def decision_function(self, X: Any) -> FloatArray:
        """Return -d / T for each class, where d is the distance to its nearest prototype.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The training columns, in their order. Only those that the model uses are read.

        Returns
        -------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
            With two classes, the second's minus the first's, which is positive where the second is
            predicted. Adding `intercepts_` to each class's score gives the logits.
        """
        table = self._table(X)
        scores = -self._model.distances(table) / self.temperature_
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> FloatArray:
        """Return calibrated probabilities, for the (weighted) class balance of training.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The training columns, in their order. Only those that the model uses are read.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The columns follow `classes_`.
        """
        table = self._table(X)
        return self._model.probabilities(table)

    def predict(self, X: Any) -> Array:
        """Return the class of the nearest prototype.

        If the classes differ in size, that need not be the most probable one.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The training columns, in their order. Only those that the model uses are read.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        table = self._table(X)
        return np.asarray(self.classes_[self._model.distances(table).argmin(axis=1)])
