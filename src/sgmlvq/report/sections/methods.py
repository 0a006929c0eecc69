"""A methods paragraph, written from the settings that the study really had."""

from collections.abc import Mapping

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.gmlvq import DESCRIPTION
from sgmlvq.evaluation.baselines import title_of
from sgmlvq.evaluation.clinical_words import threshold_method
from sgmlvq.evaluation.intervals import CROSS_VALIDATED, DRAWS
from sgmlvq.evaluation.nested.outcome import Outcome
from sgmlvq.evaluation.nested.schema import Summary
from sgmlvq.evaluation.nested.verdict import scored_sizes
from sgmlvq.model.panel_size import NEARLY, describe
from sgmlvq.names import counted, listed
from sgmlvq.report.methods import METHOD, by_name, design, prototypes
from sgmlvq.report.section import Results, Section
from sgmlvq.selection.path import selector_named


def _preprocessing(outcome: Outcome, summary: Summary) -> list[str]:
    options, categories = outcome.data.options, outcome.table.levels
    lines = [step.describe() for step in outcome.prepared.steps or ()]
    lines.append("Measurements were standardised.")
    if categories:
        lines.append("Each categorical feature was one-hot encoded, and counted as one feature.")
    if summary["missing"]:
        lines.append(
            f"Features missing in more than {options.max_missing:.0%} of every class were left "
            f"out, and other missing values were replaced by the feature's {options.impute}."
        )
    if summary["missingness"]["below_detection"]:
        lines.append(
            "Values below an unknown detection limit were set to half the lowest measured value."
        )
    return lines


def _constraints(options: FitOptions) -> list[str]:
    lines = []
    if options.required:
        lines.append(f"Every panel had to contain {listed(options.required)}.")
    if options.costs:
        lines.append(
            f"Features were weighed against their costs ({by_name(options.costs)}; any other "
            "costs 1, or nothing if it is required)."
        )
    if options.budget is not None:
        lines.append(f"A panel could cost at most {options.budget:g}.")
    if options.bundles:
        lines.append(f"Each bundle ({listed(options.bundles)}) was chosen and counted as one.")
    if options.priors:
        lines.append(f"Prior importances were given ({by_name(options.priors)}; otherwise 1).")
    if isinstance(options.class_weight, Mapping):
        lines.append(f"Classes were weighted ({by_name(options.class_weight)}).")
    elif options.class_weight:
        lines.append("Classes were weighted equally, whatever their sizes.")
    return lines


def _added_value(summary: Summary) -> list[str]:
    if (added := summary["added_value"]) is None:
        return []
    lines = [
        f"The added value over {listed([*added['covariates'], *added['required']])} was the gain "
        "in held-out AUC on the same folds, with a paired interval."
    ]
    if added["covariates"]:
        lines.append(
            "Covariates were combined with the panel by logistic regression on its inner "
            "out-of-fold log odds (pre-validation)."
        )
    return lines


def _values(results: Results) -> dict[str, str]:
    outcome, summary = results.outcome, results.summary
    options, path = outcome.data.options, outcome.final.path
    counts, rank = path["prototypes_per_class"], len(outcome.final.saved.model.omega)
    groups = summary["groups"]
    folds = design(outcome.settings)
    if outcome.table.folds:
        folds = f"cross-validation over {outcome.settings.folds} folds given with the data"
    lines = [
        f"A panel was selected from {counted(summary['features'], 'feature')}, measured in "
        f"{summary['samples']:,} samples of {len(summary['classes'])} classes, by {METHOD}.",
        *_preprocessing(outcome, summary),
        selector_named(path["selector"]).describe(options),
        DESCRIPTION if path["selector"] != "l0" or options.l0.refit else "",
        *_constraints(options),
        describe(options),
        f"A smaller panel counted as nearly as good if its inner Brier skill score was at most "
        f"{NEARLY:g} lower."
        if summary["compact_size"] < summary["size"]
        else "",
        *threshold_method(summary),
        f"Performance was estimated by {folds}, with preprocessing, tuning, "
        "selection and the calibration of probabilities repeated inside each training fold.",
        scored_sizes(summary),
        f"None of the {groups:,} groups of samples was split between folds." if groups else "",
        f"The 95% intervals come from {DRAWS:,} draws of a Bayesian bootstrap over "
        f"{'groups' if groups else 'samples'}, widened {CROSS_VALIDATED:g}-fold since folds share "
        "training data.",
        "Each batch was also left out in turn, and the MCC had to exceed chance within batches."
        if summary["batches"]
        else "",
        f"The baselines ({', '.join(map(title_of, summary['baselines']))}) were scored on the same "
        "folds, after the same preprocessing and with equal panel sizes where they select "
        "features, and compared by paired intervals."
        if summary["baselines"]
        else "",
        *_added_value(summary),
        "The stability of the folds' panels was measured by the index of Nogueira, Sechidis and "
        "Brown.",
        f"The final model was fitted on all samples, with {prototypes(counts)}, a mapping of rank "
        f"{rank} and a regularisation of {path['regularization']:.2g}.",
    ]
    return {"text": " ".join(filter(None, lines))}


SECTION = Section("methods", "Methods", "{{ parts.methods(text) }}", values=_values)
