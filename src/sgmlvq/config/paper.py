"""The settings of the paper's protocol."""

from dataclasses import dataclass

from sgmlvq.config.declare import Nullable, Positive, Section, setting
from sgmlvq.config.l0 import Percent, Schedule, TippingTest

#: The keys of `nested` that a table can also set under the paper's protocol. `positive` changes
#: nothing there, because the MCC is the same whichever class is positive.
TABLE_KEYS = (
    "normalize", "references", "transform", "impute", "max_missing", "class_weight", "positive",
    "required", "costs", "bundles", "priors", "prototypes_per_class", "rank", "regularization",
)  # fmt: skip
#: These mean nothing there, but 0.1 accepted them. So a run names them instead of refusing them.
SIZE_KEYS = ("max_features", "tolerance", "budget")
#: Where the paper's protocol has other defaults for those keys than the nested one.
TABLE_DEFAULTS = {"transform": "none"}


@dataclass(frozen=True, kw_only=True)
class PaperOptions(Schedule):
    """The section `paper`."""

    priors: dict[str, Positive] = setting(
        dict,
        "Where s starts in phase 2 (the paper's s0), by feature. Others start at 1. Each applies "
        "to the data sets that have a feature of that name.",
    )


@dataclass(frozen=True, kw_only=True)
class TippingOptions(TippingTest):
    """The section `tipping`."""

    stop_at: Nullable[Percent] = setting(
        None, "A level whose crossing ends the training; null goes on to one feature."
    )


@dataclass(frozen=True, kw_only=True)
class Scenario(Section):
    """A variant of the paper's experiment, on the same folds."""

    paper: PaperOptions = setting(PaperOptions, "The keys of `paper` that differ.")
    tipping: TippingOptions = setting(TippingOptions, "The keys of `tipping` that differ.")
    unseen: bool = setting(
        False,
        "Find the tipping points on a fifth of each training fold, and score the models there on "
        "the untouched test fold.",
    )
