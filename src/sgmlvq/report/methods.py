"""The phrases that both protocols' methods paragraphs use, and the paper protocol's paragraph."""

from collections.abc import Iterable, Mapping

from sgmlvq import __version__
from sgmlvq.config.run import Settings
from sgmlvq.names import counted

CITATION = (
    "M. Kaden, J. Voigt, S. Saralajew and T. Villmann. Enforcing Feature Sparseness while "
    "Preserving Reliable Classification for Prototype-Based Models."
)
METHOD = (
    "sparse generalized matrix learning vector quantization (sparse GMLVQ; Kaden et al.), as "
    f"implemented in sgmlvq {__version__}"
)


def design(settings: Settings) -> str:
    """Describe the cross-validation."""
    repeats = counted(settings.n_repeats, "repeat")
    return f"{repeats} of stratified {settings.folds}-fold cross-validation (seed {settings.seed})"


def prototypes(counts: int | Iterable[int]) -> str:
    """Say how many prototypes each class has."""
    each = [counts] if isinstance(counts, int) else list(counts)
    if min(each) == max(each):
        return f"{counted(each[0], 'prototype')} per class"
    return f"{min(each)} to {max(each)} prototypes per class"


def by_name(values: Mapping[str, float], most: int = 8) -> str:
    """List the first few names with their values."""
    shown = ", ".join(f"{name} {value:g}" for name, value in list(values.items())[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


def paper_methods(settings: Settings) -> str:
    """Describe a run of the paper's protocol."""
    priors, stop = settings.paper.priors, settings.tipping.stop_at
    plan = settings.paper
    test = settings.tipping
    rank = "full rank" if plan.rank is None else f"rank at most {plan.rank}"
    batches = "the full batch" if plan.batch_size is None else f"batches of {plan.batch_size}"
    lines = [
        f"Each data set was analysed by {METHOD}, in {design(settings)}.",
        "Features were standardised within each training part.",
        f"The model had {prototypes(plan.prototypes_per_class)} and "
        f"{'a diagonal Ω' if plan.diagonal else f'an Ω of {rank}'}, and was trained on {batches} "
        f"at a learning rate of {plan.learning_rate:g} (slope {plan.slope:g}, regularisation "
        f"{plan.regularization:g}).",
        f"The sparseness vector s started from priors ({by_name(priors)})." if priors else "",
        f"In phase 1, GMLVQ ran until its cost converged, for at most {plan.max_epochs} epochs; "
        f"the mean validation MCC of its last {test.window} epochs is oMCC.",
        "In phase 2, Ω was frozen and the sparseness vector s was trained until MCC converged.",
        f"In phase 3, the weight γ of a smooth l0 penalty ({plan.penalty}, width {plan.width:g}) "
        f"rose by {plan.gamma_step:g} an epoch until "
        + ("one feature was left." if stop is None else f"D{stop:g} was crossed."),
        f"The tipping points {', '.join(f'D{level:g}' for level in test.levels)} are the first "
        f"windows of {test.window} epochs in which the validation MCC was more than that "
        f"percentage below oMCC, by a one-sided Welch test at α = {test.alpha:g}.",
    ]
    return " ".join(filter(None, lines))
