"""The settings of a study under the nested protocol, beyond those of a single fit."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from sgmlvq.config.declare import Names, Nullable, OpenShare, setting
from sgmlvq.config.fitting import FitOptions


@dataclass(frozen=True, kw_only=True)
class StudyOptions(FitOptions):
    """The section `nested`, and the flags of `sgmlvq run` that go with it."""

    positive: str | None = setting(
        None, "The class to detect, for which sensitivity and specificity are given.", "CLASS"
    )
    specificity: Nullable[OpenShare] = setting(
        None,
        "Set the threshold for the positive class so that it gives this specificity, such as 0.95.",
        "SHARE",
    )
    sensitivity: Nullable[OpenShare] = setting(
        None, "Set the threshold so that it gives this sensitivity instead.", "SHARE"
    )
    prevalence: Nullable[OpenShare] = setting(
        None,
        "The positive class's share where the test will be used, for the predictive values and "
        "the decision curve. By default it is the share in the table.",
        "SHARE",
    )
    baselines: Names = setting(
        ("all",),
        "The methods to compare with: all (the default), none (the quickest), or any of "
        "all_features, l1_logistic and random_forest.",
        "NAME",
    )
    permutations: Annotated[int, Ge(0), Le(100_000)] = setting(
        0,
        "Repeat one cross-validation this many times on shuffled labels, for a p-value. Raising it "
        "runs only the new ones.",
        "N",
    )
    learning_curve: bool = setting(
        False, "Also train on a quarter, half and three quarters of each training fold.", ""
    )
