"""The scikit-learn classes: validation and conventions, and no mathematics."""

from sgmlvq.estimators.dense import GMLVQ
from sgmlvq.estimators.sparse import SparseGMLVQ

__all__ = ["GMLVQ", "SparseGMLVQ"]
