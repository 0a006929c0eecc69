"""The settings of one fit."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Lt

from sgmlvq.config.declare import (
    Amount,
    Count,
    Names,
    Nullable,
    OpenShare,
    Positive,
    PrototypesPerClass,
    Section,
    Share,
    setting,
)
from sgmlvq.config.l0 import L0Options
from sgmlvq.names import split_commas

Normalisation = Literal["auto", "none", "total", "median"]
#: The selectors, each with its help.
SELECTORS = {
    "forward": "adds one feature at a time",
    "backward": "drops the least relevant features",
    "l0": "raises the paper's penalty",
}


@dataclass(frozen=True, kw_only=True)
class FitOptions(Section):
    """What `SparseGMLVQ` and the nested protocol share. None lets the data choose."""

    max_features: Nullable[Count] = setting(
        None, "The panel's size. By default, inner cross-validation chooses it.", "K"
    )
    tolerance: Nullable[Annotated[Amount, Lt(1)] | Literal["se"]] = setting(
        None,
        "Choose the smallest panel that loses at most this share of the best inner MCC or, with "
        "se, at most one standard error.",
        "SHARE",
    )
    fdr: OpenShare = setting(
        0.1, "The false discovery rate at which the panel's markers are confirmed.", "SHARE"
    )
    confirmed_only: bool = setting(
        False, "Deliver a panel of only the confirmed markers, and any required ones.", ""
    )
    selector: str = setting(
        "auto",
        f"How panels are found: {'; '.join(map(' '.join, SELECTORS.items()))}. "
        "auto is forward with one prototype a class, and backward with several.",
        f"[{'|'.join(['auto', *SELECTORS])}]",
    )
    class_weight: Nullable[Literal["balanced"] | dict[Any, Positive]] = setting(
        None, "Give all classes the same weight. A configuration can also weigh each class.", ""
    )
    normalize: Nullable[Normalisation | dict[str, Normalisation]] = setting(
        "auto",
        "Remove each sample's sequencing depth or dilution: divide it by its total, or by its "
        "median ratio to a training reference. auto normalises sequencing counts and nothing else. "
        "Clinical columns are not scaled. Of several tables, each can have its own method.",
        "[NAME=]auto|none|total|median",
    )
    references: Names = setting(
        (), "Divide each sample by these features instead, such as housekeeping genes.", "A,B"
    )
    transform: Literal["auto", "none", "log"] = setting(
        "auto", "Take logarithms of the skewed features, of none, or of all non-negative ones.", ""
    )
    correct_batches: bool = setting(
        False, "Remove each batch's offset, without using the labels. It needs --batch.", ""
    )
    impute: Literal["median", "minimum"] = setting(
        "median", "The training value that fills in for a missing one.", ""
    )
    max_missing: Share = setting(
        0.5, "Leave out features that are missing in more than this share of every class.", "SHARE"
    )
    required: Names = setting((), "Features or bundles that every panel must contain.", "NAME")
    costs: dict[str, Amount] = setting(
        dict, "The cost of a feature or bundle. Others cost 1, and required ones 0.", "NAME=COST"
    )
    budget: Nullable[Amount] = setting(None, "The most that a panel may cost.", "AMOUNT")
    bundles: dict[str, Names] = setting(
        dict, "Features that are measured together, and so count and cost as one.", "NAME=A,B"
    )
    priors: dict[str, Positive] = setting(
        dict, "The prior importance of a feature or bundle. Others have 1.", "NAME=WEIGHT"
    )
    prototypes_per_class: Nullable[PrototypesPerClass] = setting(
        None,
        "The prototypes of each class. A configuration can also give a list by class. By default, "
        "inner cross-validation chooses.",
        "N",
    )
    rank: Nullable[Count] = setting(
        None,
        "The number of rows of Omega. By default it follows from the number of prototypes.",
        "M",
    )
    regularization: Nullable[Amount] = setting(
        None, "Lambda. By default it follows from the numbers of samples and features."
    )
    l0: L0Options = setting(L0Options, "Training and tipping points under `selector: l0`.")

    def scaling(self, table: str | None) -> tuple[Normalisation | None, tuple[str, ...]]:
        """Return `normalize` and `references` as they apply to one of several tables, or to None.

        A method of None is off, as `none` is, but does not overrule a confounded design.
        """
        method, references = self.normalize, self.references
        if table is not None:
            named = split_commas(references)
            references = tuple(name for name in named if name.startswith(f"{table}:"))
        return method.get(table or "", "auto") if isinstance(method, dict) else method, references
