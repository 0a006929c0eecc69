"""A laboratory's constraints, turned from names into the prices of the one penalty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sgmlvq.core.prices import Prices
from sgmlvq.core.state import Array, Floats
from sgmlvq.errors import InputError
from sgmlvq.fitting.options import FitOptions
from sgmlvq.names import Index


@dataclass(frozen=True)
class Items:
    """What a panel is made of: bundles and single features, each with one s and one price.

    `of_feature` gives each feature's item. A bundle has the number of its first feature, so the
    numbers of its other features are unused.
    """

    of_feature: Array
    prices: Prices

    def features_of(self, items: Array) -> Array:
        """Return the features of `items`, item by item."""
        place = np.full(len(self.of_feature), -1)
        place[items] = np.arange(len(items))
        places = place[self.of_feature]
        features = np.flatnonzero(places >= 0)
        return features[np.argsort(places[features], kind="stable")]


def resolve(features: Sequence[str], options: FitOptions) -> Items:
    """Check the constraints against the features, and return the items with their prices."""
    count = len(features)
    if options.budget is None and not (
        options.required or options.costs or options.bundles or options.priors
    ):
        return Items(np.arange(count), Prices.equal(count))

    of_feature, bundled = np.arange(count), np.zeros(count, bool)
    index, leaders = Index(features, "feature"), []
    for name, given in options.bundles.items():
        members = np.unique(index.find_all(given, f"the bundle {name!r}")).astype(np.intp)
        if not len(members):
            raise InputError(f"The bundle {name!r} has no features.")
        if bundled[members].any():
            twice = features[members[bundled[members]][0]]
            raise InputError(f"The feature {twice!r} is in more than one bundle.")
        if name in features and features.index(name) not in members:
            raise InputError(f"The bundle {name!r} has the name of another feature: rename it.")
        of_feature[members], bundled[members] = members[0], True
        if name not in features:
            leaders.append((name, members[0]))
    index = Index([*features, *(name for name, _ in leaders)], "feature")
    item_of = np.array([*of_feature, *(item for _, item in leaders)], np.intp)

    def by_item(given: Mapping[str, float], setting: str, default: Floats) -> Floats:
        values = np.full(count, -1.0)
        for name, value in given.items():  # a bundle is paid for once, at its dearest member
            item = item_of[index.find(name, setting)]
            values[item] = max(values[item], value)
        return np.where(values < 0, default, values)

    required = np.zeros(count, bool)
    required[item_of[index.find_all(options.required, "required")]] = True
    costs = by_item(options.costs, "costs", 1.0 - required)
    priors = by_item(options.priors, "priors", np.ones(count))
    budget = np.inf if options.budget is None else options.budget
    if options.max_features is not None and required.sum() > options.max_features:
        raise InputError(
            f"{required.sum()} features are required, but max_features is {options.max_features}."
        )
    items = Items(of_feature, Prices(costs, priors, required, budget))
    _check_budget(items, options)
    return items


def _check_budget(items: Items, options: FitOptions) -> None:
    if options.budget is None:
        return
    costs, required = items.prices.costs, items.prices.required
    least = costs[required].sum() if required.any() else costs[items.of_feature].min()
    if not items.prices.allows(least):
        what = "the required features cost" if required.any() else "the cheapest feature costs"
        raise InputError(f"The budget is {options.budget:g}, but {what} {least:g}.")
