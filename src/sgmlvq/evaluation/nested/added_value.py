"""Whether the selected markers add anything to the covariates and the required features."""

from typing import Any

import numpy as np

from sgmlvq.evaluation.nested.confounders import markers_following
from sgmlvq.evaluation.nested.covariates import added_value_logits, covariate_preprocessing
from sgmlvq.evaluation.nested.outcome import Outcome
from sgmlvq.evaluation.nested.schema import AddedValue

#: Each model's name in the summary, and in a fold's logits.
_MODELS = {"covariates": "known", "panel": "markers", "combined": "combined"}


def added_value(outcome: Outcome) -> dict[str, AddedValue | None]:
    """Score the known predictors, the markers, and both, with a paired interval for the gain."""
    data, covariates, final = outcome.data, outcome.table.covariates, outcome.final.saved.model
    required = [name for name in final.features if data.is_required(name)]
    if covariates is None and len(required) in (0, len(final.features)):
        return {"added_value": None}
    logits = {(fold.repeat, fold.fold): added_value_logits(data, fold) for fold in outcome.folds}

    def held_out(model: str) -> Any:
        return outcome.scored(outcome.out_of_fold(lambda f: logits[f.repeat, f.fold][model]))

    found: Any = {
        "covariates": list(covariates.features if covariates else ()),
        "required": required,
    }
    for name, model in _MODELS.items():
        scores = outcome.bootstrap.scores(held_out(model))
        found |= {f"{name}_auc": scores["auc"], f"{name}_auc_interval": scores["auc_interval"]}
    known = held_out("known")
    if found["covariates_auc"] < 0.5:
        # Cross-validation scores useless covariates below chance, which must not count as a gain.
        known = outcome.scored(np.zeros_like(known.probabilities))
    gain = outcome.bootstrap.difference(held_out("combined"), known)
    found |= {"auc_gain": gain["auc"], "auc_gain_interval": gain["auc_interval"]}
    found["following"] = _following(outcome, required)
    return {"added_value": found}


def _following(outcome: Outcome, required: list[str]) -> dict[str, list[str]]:
    """Return, for each marker, the known predictors that it is associated with within classes."""
    table, rows = outcome.table, np.arange(len(outcome.data.labels))
    sources = [(outcome.final.saved.model.preprocessing, table, required)]
    if (covariates := table.covariates) is not None:
        preprocessing = covariate_preprocessing(covariates, rows, outcome.data.options)
        sources.insert(0, (preprocessing, covariates, list(preprocessing.features)))
    found: dict[str, list[str]] = {}
    for preprocessing, source, names in sources:
        values = preprocessing.transform(source)
        for name in names:
            own = preprocessing.column_to_feature == preprocessing.features.index(name)
            for marker in markers_following(outcome, values[:, own]):
                if marker not in required:
                    found.setdefault(marker, []).append(name)
    return found
