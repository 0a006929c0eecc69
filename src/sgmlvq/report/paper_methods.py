"""The methods paragraph of the paper's protocol."""

from collections.abc import Mapping
from typing import Any

import yaml

from sgmlvq.config.run import Settings
from sgmlvq.report.methods import METHOD, by_name, design, prototypes


def settings_in_words(keys: Mapping[str, Any]) -> str:
    """Return some settings on one line, as they are written in a configuration."""
    text = yaml.safe_dump(dict(keys), default_flow_style=True, allow_unicode=True, sort_keys=False)
    return " ".join(text.split())[1:-1]


def paper_methods(settings: Settings) -> str:
    """Describe a run of the paper's protocol."""
    plan, test = settings.paper, settings.tipping
    priors, stop = plan.priors, test.stop_at
    rank = "full rank" if plan.rank is None else f"rank at most {plan.rank}"
    batches = "the full batch" if plan.batch_size is None else f"batches of {plan.batch_size}"
    own = {name: keys for name in settings.datasets if (keys := settings.paper_keys(name))}
    required = any("required" in keys for keys in own.values())
    last = "one feature, or only the required ones, were" if required else "one feature was"
    lines = [
        f"Each data set was analysed by {METHOD}, in {design(settings)}.",
        "Features were standardised within each training fold.",
        f"The model had {prototypes(plan.prototypes_per_class)} and "
        f"{'a diagonal Ω' if plan.diagonal else f'an Ω of {rank}'}, and was trained on {batches} "
        f"at a learning rate of {plan.learning_rate:g} (slope {plan.slope:g}, regularisation "
        f"{plan.regularization:g}).",
        f"Where a data set has these features, the sparseness vector s started from priors "
        f"({by_name(priors)})."
        if priors
        else "",
        f"In phase 1, GMLVQ ran until its cost converged, for at most {plan.max_epochs} epochs; "
        f"the mean validation MCC of its last {test.window} epochs is oMCC.",
        "In phase 2, Ω was frozen and the sparseness vector s was trained until MCC converged.",
        f"In phase 3, the weight γ of a smooth l0 penalty ({plan.penalty}, width "
        f"{plan.l0_width:g}) rose by {plan.gamma_step:g} an epoch until "
        + (f"{last} left." if stop is None else f"D{stop:g} was crossed."),
        f"The tipping points {', '.join(f'D{level:g}' for level in test.levels)} are the first "
        f"windows of {test.window} epochs in which the validation MCC was more than that "
        f"percentage below oMCC, by a one-sided Welch test at α = {test.alpha:g}.",
        *(f"{name} had settings of its own ({settings_in_words(own[name])})." for name in own),
        *(
            f"The folds of {name} were given with the data."
            for name in settings.datasets
            if name in settings.tables and settings.tables[name].fold_column
        ),
    ]
    return " ".join(filter(None, lines))
