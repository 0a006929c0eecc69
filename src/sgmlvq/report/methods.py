"""A methods paragraph, written from the settings that the run really had."""

from collections.abc import Iterable, Mapping

from sgmlvq import __version__
from sgmlvq.config.fitting import FitOptions
from sgmlvq.config.run import Settings
from sgmlvq.evaluation.intervals import CROSS_VALIDATED, DRAWS
from sgmlvq.evaluation.nested.outcome import Outcome
from sgmlvq.evaluation.nested.verdict import Summary
from sgmlvq.model.tuning import INNER_FOLDS
from sgmlvq.names import counted, listed

CITATION = (
    "M. Kaden, J. Voigt, S. Saralajew and T. Villmann. Enforcing Feature Sparseness while "
    "Preserving Reliable Classification for Prototype-Based Models."
)
_METHOD = (
    "sparse generalized matrix learning vector quantization (sparse GMLVQ; Kaden et al.), as "
    f"implemented in sgmlvq {__version__}"
)


def _design(settings: Settings) -> str:
    repeats = counted(settings.n_repeats, "repeat")
    return f"{repeats} of stratified {settings.folds}-fold cross-validation (seed {settings.seed})"


def _prototypes(counts: int | Iterable[int]) -> str:
    each = [counts] if isinstance(counts, int) else list(counts)
    if min(each) == max(each):
        return f"{counted(each[0], 'prototype')} a class"
    return f"{min(each)} to {max(each)} prototypes a class"


def _by_name(values: Mapping[str, float], most: int = 8) -> str:
    shown = ", ".join(f"{name} {value:g}" for name, value in list(values.items())[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


def _preprocessing(options: FitOptions, summary: Summary, categories: bool) -> list[str]:
    logged = "log-transformed, unless they had negative values, and "
    lines = [f"Measurements were {logged if options.transform == 'log' else ''}standardised."]
    if categories:
        lines.append("A category was coded by a column for each level, and counted as one feature.")
    if summary["missing"]:
        lines.append(
            f"Features missing in more than {options.max_missing:.0%} of every class were left "
            f"out, and other missing values were replaced by the feature's {options.impute}."
        )
    if summary["missingness"]["below_detection"]:
        lines.append("Values below an unknown detection limit were set to half the least measured.")
    return lines


def _constraints(options: FitOptions) -> list[str]:
    lines = []
    if options.required:
        lines.append(f"Every panel had to contain {listed(options.required)}.")
    if options.costs:
        lines.append(
            f"Features were weighed against their costs ({_by_name(options.costs)}; any other "
            "costs 1, or nothing if it is required)."
        )
    if options.budget is not None:
        lines.append(f"A panel could cost at most {options.budget:g}.")
    if options.bundles:
        lines.append(f"Each bundle ({listed(options.bundles)}) was chosen and counted as one.")
    if options.priors:
        lines.append(f"Prior importances were given ({_by_name(options.priors)}; otherwise 1).")
    if isinstance(options.class_weight, Mapping):
        lines.append(f"Classes were weighted ({_by_name(options.class_weight)}).")
    elif options.class_weight:
        lines.append("Classes were weighted equally, whatever their sizes.")
    return lines


def _size_rule(options: FitOptions) -> str:
    if options.max_features:
        return f"The panel's size was set to {options.max_features} beforehand."
    within = "one standard error" if options.tolerance is None else f"{100 * options.tolerance:g}%"
    return (
        f"The panel's size was the smallest within {within} of the best Matthews correlation "
        f"coefficient (MCC) in an inner cross-validation of up to {INNER_FOLDS} folds."
    )


def nested_methods(outcome: Outcome, summary: Summary) -> str:
    """Describe a nested study."""
    options, path = outcome.data.options, outcome.final.path
    counts, rank = path["prototypes_per_class"], len(outcome.final.saved.model.omega)
    groups = summary["groups"]
    lines = [
        f"A panel was selected from {counted(summary['features'], 'feature')}, measured in "
        f"{summary['samples']:,} samples of {len(summary['classes'])} classes, by {_METHOD}.",
        *_preprocessing(options, summary, bool(outcome.table.levels)),
        "Features were ranked by how far they part the classes, and the best were searched by "
        f"stepwise {'elimination' if max(counts) > 1 else 'addition'} for a panel of each size, on "
        "which GMLVQ was then trained; this search takes the place of the paper's rising penalty.",
        *_constraints(options),
        _size_rule(options),
        f"Performance was estimated by {_design(outcome.settings)}, with preprocessing, tuning, "
        "selection and the calibration of probabilities repeated inside each training part.",
        f"None of the {groups:,} groups of samples was split between folds." if groups else "",
        f"The 95% intervals come from {DRAWS:,} draws of a Bayesian bootstrap over "
        f"{'groups' if groups else 'samples'}, widened {CROSS_VALIDATED:g}-fold since folds share "
        "training data.",
        "Each batch was also left out in turn, and a signal had to hold within batches."
        if summary["batches"]
        else "",
        "GMLVQ on all features, and panels of equal size from L1-logistic regression and from "
        "random-forest elimination, were scored on the same folds.",
        "Stability is the index of Nogueira, Sechidis and Brown over the folds' panels.",
        f"The final model was fitted on all samples, with {_prototypes(counts)}, a mapping of rank "
        f"{rank} and a regularisation of {path['regularization']:.2g}.",
    ]
    return " ".join(filter(None, lines))


def paper_methods(settings: Settings) -> str:
    """Describe a run of the paper's protocol."""
    priors, stop = settings.paper.priors, settings.tipping.stop_at
    plan = settings.paper
    test = settings.tipping
    rank = "full rank" if plan.rank is None else f"rank at most {plan.rank}"
    batches = "the full batch" if plan.batch_size is None else f"batches of {plan.batch_size}"
    lines = [
        f"Each data set was analysed by {_METHOD}, in {_design(settings)}.",
        "Features were standardised within each training part.",
        f"The model had {_prototypes(plan.prototypes_per_class)} and "
        f"{'a diagonal Ω' if plan.diagonal else f'an Ω of {rank}'}, and was trained on {batches} "
        f"at a learning rate of {plan.learning_rate:g} (slope {plan.slope:g}, regularisation "
        f"{plan.regularization:g}).",
        f"The sparseness vector s started from priors ({_by_name(priors)})." if priors else "",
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
