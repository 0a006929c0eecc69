"""The precision-recall curve and the decision curve, both at a given prevalence."""

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit, logit

from sgmlvq.core.state import Array, FloatArray
from sgmlvq.report.charts.style import BLUE, GREY, INK, ORANGE, percentages
from sgmlvq.stats.clinical import net_benefit, rates_above


def precision_recall(
    ax: Axes,
    log_odds: FloatArray,
    happened: Array,
    prevalence: float,
    point: tuple[float, float] | None,
) -> None:
    """Draw the positive predictive value against the sensitivity, with a dot at `point`."""
    recall, false_positive_rate = rates_above(log_odds, happened, np.unique(log_odds))
    hits = prevalence * recall
    precision = hits / (hits + (1 - prevalence) * false_positive_rate)
    ax.plot(recall, precision, color=BLUE, linewidth=1.4, drawstyle="steps-post")
    ax.axhline(prevalence, color=GREY, linewidth=0.8, linestyle=":")
    if point:
        ax.plot(*point, "o", color=ORANGE, markeredgecolor="white", markersize=7)
    ax.set(xlabel="Recall (sensitivity)", ylabel="Precision (positive predictive value)")
    ax.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    ax.xaxis.set_major_formatter(percentages())
    ax.yaxis.set_major_formatter(percentages())


def decision_curve(ax: Axes, log_odds: FloatArray, happened: Array, prevalence: float) -> None:
    """Draw the net benefit of the model, of acting on all and of acting on none."""
    highest = min(0.95, expit(logit(prevalence) + np.log(20)))  # up to 20 times the prior odds
    risks = np.linspace(0, highest, 101)[1:]
    benefit = net_benefit(log_odds, happened, prevalence, risks)
    everyone = prevalence - (1 - prevalence) * risks / (1 - risks)
    ax.plot(risks, benefit, color=BLUE, linewidth=1.6, label="Model")
    ax.plot(risks, everyone, color=GREY, linewidth=1, linestyle="--", label="Act on all")
    ax.axhline(0, color=INK, linewidth=0.8, label="Act on none")
    ax.set(xlabel="Risk threshold", ylabel="Net benefit", xlim=(0, highest))
    ax.set_ylim(-0.15 * prevalence, 1.25 * prevalence)
    ax.xaxis.set_major_formatter(percentages())
    ax.legend(loc="upper center", fontsize="small", ncols=3, columnspacing=1, handlelength=1.6)
