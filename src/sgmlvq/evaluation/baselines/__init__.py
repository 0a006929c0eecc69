"""The methods that a study compares with sparse GMLVQ, on the same folds."""

from sgmlvq.evaluation.baselines import l1_logistic, random_forest
from sgmlvq.evaluation.baselines.interface import Baseline

#: The baselines that select a panel, in the order in which a report lists them.
BASELINES: tuple[Baseline, ...] = (
    l1_logistic.BASELINE,
    random_forest.BASELINE,
)
#: The name of the one baseline that selects nothing.
ALL_FEATURES = "all_features"


def title_of(name: str) -> str:
    """Return what a report calls a baseline. A run may hold one that is no longer listed."""
    titles = {baseline.name: baseline.title for baseline in BASELINES}
    return "GMLVQ on all features" if name == ALL_FEATURES else titles.get(name, name)
