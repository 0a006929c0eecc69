"""The settings of the paper's method: its three phases, and its test for tipping points."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Le, Lt, MinLen

from sgmlvq.config.declare import (
    Amount,
    Count,
    Nullable,
    OpenShare,
    Positive,
    PrototypesPerClass,
    Section,
    Several,
    setting,
)

Epochs = Annotated[int, Ge(2)]
Percent = Annotated[Amount, Lt(100)]


@dataclass(frozen=True, kw_only=True)
class Phases(Section):
    """The objective, the optimiser, and when each phase ends."""

    slope: Annotated[Positive, Le(30)] = setting(4.0, "The slope of the objective's sigmoid.")
    penalty: Literal["rational", "gaussian"] = setting(
        "rational", "The smooth l0 term: s / (s + width), or 1 - exp(-s / (2 width^2))."
    )
    width: Nullable[Positive] = setting(
        None, "The width of the smooth l0 term; null is 0.1 if it is rational, and 0.5 if Gaussian."
    )
    learning_rate: Positive = setting(0.01, "Adam's step size.")
    batch_size: Nullable[Count] = setting(32, "The samples in one step; null is all of them.")
    max_epochs: Epochs = setting(500, "The most epochs of each of the first two phases.")
    patience: Epochs = setting(
        20, "A phase has converged when the means of its last two spans of this length agree."
    )
    cost_tolerance: Amount = setting(
        0.0001, "Phase 1 ends when the training objective changes by less than this."
    )
    mcc_tolerance: Amount = setting(
        0.002, "Phase 2 ends when the validation MCC changes by less than this."
    )
    gamma_step: Annotated[float, Ge(1e-6)] = setting(
        0.0002, "How much gamma, the weight of the penalty, rises in each epoch of phase 3."
    )

    @property
    def l0_width(self) -> float:
        """The width in force. A narrow Gaussian term is flat at s = 1, and so removes nothing."""
        return self.width or {"rational": 0.1, "gaussian": 0.5}[self.penalty]


@dataclass(frozen=True, kw_only=True)
class Schedule(Phases):
    """The phases, and the form of the model that they train."""

    rank: Nullable[Count] = setting(3, "The number of rows of Omega; null is full rank.")
    diagonal: bool = setting(False, "Learn one weight for each feature, and no correlations.")
    prototypes_per_class: PrototypesPerClass = setting(
        1, "One number, or a list in the sorted order of the classes."
    )
    regularization: Amount = setting(0.0, "Lambda, which the paper does not have.")


@dataclass(frozen=True, kw_only=True)
class TippingTest(Section):
    """The test that finds where the validation MCC has dropped."""

    levels: Annotated[Several[Percent], MinLen(1)] = setting(
        (0, 5, 10), "The tolerated losses, in percent of the original MCC."
    )
    window: Epochs = setting(20, "The number of epochs in the sliding window.")
    alpha: OpenShare = setting(0.01, "The significance level of the one-sided Welch test.")


@dataclass(frozen=True, kw_only=True)
class L0Options(TippingTest, Phases):
    """The settings of the selector `l0`. The form of its model is that of the whole fit."""

    refit: bool = setting(
        True, "Train Omega again on each panel. The paper keeps it frozen, which false does too."
    )
    solver: Literal["auto", "lbfgs", "adam"] = setting(
        "auto",
        "lbfgs converges at each gamma. adam trains by epochs, as the paper does, and alone uses "
        "the keys from slope to alpha, apart from penalty, width and levels. auto is adam if one "
        "of those keys is changed or refit is false, and otherwise lbfgs.",
    )

    @property
    def by_epochs(self) -> bool:
        """Whether the solver is Adam."""
        if self.solver != "auto":
            return self.solver == "adam"
        shared = {name: getattr(self, name) for name in ("penalty", "width", "levels")}
        return self != L0Options(**shared)
