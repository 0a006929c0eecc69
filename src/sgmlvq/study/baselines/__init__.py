"""The methods that a study compares with sparse GMLVQ, on the same folds.

Each imports scikit-learn only when it is fitted, so that other jobs start quickly.
"""

from collections.abc import Iterable

from sgmlvq.errors import InputError
from sgmlvq.names import listed, split_commas
from sgmlvq.study.baselines import l1_logistic, random_forest
from sgmlvq.study.baselines.interface import Baseline

#: The baselines that select a panel, in the order in which a report lists them.
BASELINES: tuple[Baseline, ...] = (
    l1_logistic.BASELINE,
    random_forest.BASELINE,
)
#: The name of the one baseline that selects nothing.
ALL_FEATURES = "all_features"


def chosen_baselines(given: Iterable[str]) -> list[str]:
    """Return the names that the setting `baselines` stands for, in the order of the report."""
    known = [ALL_FEATURES, *(baseline.name for baseline in BASELINES)]
    names = set(split_commas(given))
    if names in ({"all"}, {"none"}):
        return known if "all" in names else []
    if unknown := sorted(names - set(known)):
        raise InputError(
            f"--baselines takes 'all', 'none', or any of {listed(known)}, but not {listed(unknown)}"
            + " together with others" * bool({"all", "none"} & names)
            + "."
        )
    return [name for name in known if name in names]


def title_of(name: str) -> str:
    """Return what a report calls a baseline. A run may hold one that is no longer listed."""
    titles = {baseline.name: baseline.title for baseline in BASELINES}
    return "GMLVQ on all features" if name == ALL_FEATURES else titles.get(name, name)
