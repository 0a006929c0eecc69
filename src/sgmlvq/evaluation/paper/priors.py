"""`paper.priors` serves all data sets of a run, and each takes the names that it has."""

from collections.abc import Mapping, Sequence

from sgmlvq.names import Index


def own_priors(priors: Mapping[str, float], names: Sequence[str]) -> dict[str, float]:
    """Return the priors that name one of a data set's features or bundles."""
    index = Index(names)
    return {name: value for name, value in priors.items() if index.select(name)}


def match_priors(priors: Sequence[str], names: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Return the data sets that each prior applies to, and refuse one that applies to none.

    `names` has the features and bundles of each data set.
    """
    indices = {dataset: Index(own) for dataset, own in names.items()}
    found = {prior: [name for name in names if indices[name].select(prior)] for prior in priors}
    for prior in (prior for prior in priors if not found[prior]):
        everything = [name for own in names.values() for name in own]
        Index(everything, "feature").find(prior, "paper.priors in any data set")
    return found
