"""The scikit-learn classes: validation and conventions, and no mathematics."""

from sgmlvq.estimators.dense import GMLVQ
from sgmlvq.estimators.sparse import SparseGMLVQ
from sgmlvq.estimators.transformers import LogTransformer, SampleNormalizer

__all__ = ["GMLVQ", "LogTransformer", "SampleNormalizer", "SparseGMLVQ"]
