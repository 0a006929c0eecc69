"""What a baseline is. `sgmlvq.study.baselines.BASELINES` lists the baselines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sgmlvq.core.state import Array, FloatArray

#: For each size, the numbers of the chosen columns and a scikit-learn classifier fitted on them.
Panels = dict[int, tuple[Array, Any]]


@dataclass(frozen=True)
class Baseline:
    """Another way to select a panel and to classify with it.

    Attributes
    ----------
    name : its key in `baselines.json` and `summary.json`. Stored runs use it, so it never changes.
    title : what the verdict and the report call it.
    fit : takes the training samples' preprocessed values (samples by columns), their class numbers
        and weights, the panel sizes and a seed. It is never given a held-out sample. The verdict
        compares the first size, and the others make the size curve.
    """

    name: str
    title: str
    fit: Callable[[Array, Array, FloatArray, Sequence[int], int], Panels]
