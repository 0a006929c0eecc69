"""The settings of the paper's protocol."""

from dataclasses import dataclass

from sgmlvq.config.declare import Nullable, Positive, setting
from sgmlvq.config.l0 import Percent, Schedule, TippingTest


@dataclass(frozen=True, kw_only=True)
class PaperOptions(Schedule):
    """The section `paper`."""

    priors: dict[str, Positive] = setting(
        dict, "Where s starts in phase 2 (the paper's s0), by feature. Others start at 1."
    )


@dataclass(frozen=True, kw_only=True)
class TippingOptions(TippingTest):
    """The section `tipping`."""

    stop_at: Nullable[Percent] = setting(
        None, "A level whose crossing ends the training; null goes on to one feature."
    )
