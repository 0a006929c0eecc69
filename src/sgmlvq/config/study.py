"""The settings of a study under the nested protocol, beyond those of a single fit."""

from dataclasses import dataclass

from sgmlvq.config.declare import Names, setting
from sgmlvq.config.fitting import FitOptions


@dataclass(frozen=True, kw_only=True)
class StudyOptions(FitOptions):
    """The section `nested`, and the flags of `sgmlvq run` that go with it."""

    positive: str | None = setting(
        None, "The class to detect, for which sensitivity and specificity are given.", "CLASS"
    )
    baselines: Names = setting(
        ("all",),
        "The methods to compare with: all (the default), none (the quickest), or any of "
        "all_features, l1_logistic and random_forest.",
        "NAME",
    )
