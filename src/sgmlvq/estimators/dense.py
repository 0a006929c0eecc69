"""`GMLVQ`, the classifier on all features."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from numpy.typing import ArrayLike

from sgmlvq.config.fitting import FitOptions
from sgmlvq.estimators.base import Classifier
from sgmlvq.estimators.validation import check_flag
from sgmlvq.model.data import prototypes_by_class
from sgmlvq.model.dense import fit_dense


class GMLVQ(Classifier):
    """Generalized matrix LVQ: the nearest prototype under a learned metric, on all features.

    It winsorises wild cells, imputes and standardises for itself, but takes no logarithms.
    Text columns of a DataFrame are categories.

    Parameters
    ----------
    prototypes_per_class : int or list of int, default=1
        A list follows the order of `classes_`.
    rank : int, optional
        The rows of Ω. By default one fewer than the prototypes, but no more than 8 or the classes
        less one. K prototypes need at most K - 1 rows, so any further ones are zero.
    diagonal : bool, default=False
        Give Ω one weight for each feature, and no correlations. With one prototype a class, this
        is the same linear classifier as with a full Ω.
    regularization : float, optional
        λ, which curbs overfitting. By default it follows from the numbers of samples, features and
        prototypes.
    class_weight : "balanced" or dict, optional
        A weight for each class. The probabilities then assume the weighted class balance.
    impute : {"median", "minimum"}, default="median"
        The training value that fills in for a missing one.
    max_missing : float, default=0.5
        A feature that is missing in more than this share of every class is left out.
    random_state : int or RandomState, optional
        Seeds the inner folds and the initial prototypes.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As everywhere in scikit-learn.
    relevances_, feature_importances_ : ndarray of shape (n_features,)
        The diagonal of Λ = ΩᵀΩ, scaled to sum to one.
    omega_ : ndarray of shape (rank, n_columns)
        Ω, on standardised columns.
    lambda_ : ndarray of shape (n_columns, n_columns)
        The relevance matrix Λ, scaled to trace one.
    prototypes_ : ndarray of shape (n_prototypes, rank)
        The prototypes, in the space that Ω maps to.
    prototype_labels_ : ndarray of shape (n_prototypes,)
        Their classes.
    temperature_ : float
        The T in the probabilities, softmax(-d / T + b), fitted out of fold.
    intercepts_ : ndarray of shape (n_classes,)
        The b, which makes the mean probabilities the class shares. It is zero if those are equal.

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
        """Train the model, and calibrate its probabilities out of fold.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            NaN is a missing value. A text or `category` column of a DataFrame is one feature.
        y : array-like of shape (n_samples,)
            The classes.
        sample_weight : array-like of shape (n_samples,), optional
            Each sample's importance in training. It is not a count of copies: imputation and
            scaling ignore it. Samples of weight zero are left out.
        groups : array-like of shape (n_samples,), optional
            Samples that belong together, such as one patient's. No inner split separates them.

        Returns
        -------
        self
        """
        check_flag("diagonal", self.diagonal)
        data, rows, seed = self._start(X, y, sample_weight, groups)
        per_class = prototypes_by_class(data.options.prototypes_per_class or 1, len(data.classes))
        self._adopt(fit_dense(data, rows, per_class, seed, bool(self.diagonal)))
        return self
