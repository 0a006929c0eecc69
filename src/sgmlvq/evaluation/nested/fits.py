"""The nested protocol's fits: one for each outer fold, and the final one on all samples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array
from sgmlvq.evaluation import baselines
from sgmlvq.evaluation.folder import Study
from sgmlvq.evaluation.nested.feasibility import check_required
from sgmlvq.evaluation.nested.records import fold_predictions
from sgmlvq.io.files import write_csv, write_json
from sgmlvq.model.data import LabelledData
from sgmlvq.model.dense import fit_dense
from sgmlvq.model.frozen import Model
from sgmlvq.model.sparse import SparseFit, fit_sparse
from sgmlvq.prediction.predicting import class_named
from sgmlvq.prediction.reference import describe
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.preprocessing.pipeline import restrict_steps, steps_to_json

TREES = 100
#: Beside the panel, this many of the all-feature model's most relevant features are recorded.
_THAT_MATTER = 10


@dataclass(frozen=True)
class _Fit:
    """A tuned sparse fit, the sizes that are scored, and GMLVQ on all features."""

    sparse: SparseFit
    sizes: list[int]
    dense: Model


def _fit(
    study: Study, data: LabelledData, rows: Array, seed: int, folder: Path, positive: str | None
) -> _Fit:
    """Learn from `rows` alone, and write `model.json` and `path.json`."""
    prepared = data.preprocessed(rows)
    fit = fit_sparse(prepared, rows, seed)
    model, tuning = fit.models[fit.size], fit.tuning
    sizes = sorted({fit.size, min(fit.models), max(fit.models), *tuning.sizes} & fit.models.keys())
    dense = fit_dense(prepared, rows, tuning.candidate.prototypes_per_class, seed)
    reference = describe(model, data.table, rows, data.labels[rows], study.names(rows))
    SavedModel(model, reference, positive).write(folder / "model.json")
    members = {name for size in sizes for name in fit.models[size].features}
    path = {
        "size": fit.size,
        "prototypes_per_class": tuning.candidate.prototypes_per_class,
        "regularization": fit.regularization,
        "inner": {
            "size": tuning.sizes,
            "mcc": tuning.scores.tolist(),
            "standard_error": tuning.errors.tolist(),
        },
        "all_features": _strongest(dense, model.features),
        # Steps can name every feature of the table, so all panels share one copy of them.
        "steps": steps_to_json(restrict_steps(prepared.steps or (), members)),
        "panels": [
            {"size": k, "cost": fit.costs[k], **_without_steps(fit.models[k])} for k in sizes
        ],
    }
    write_json(folder / "path.json", path)
    return _Fit(fit, sizes, dense)


def _without_steps(model: Model) -> dict[str, Any]:
    return {key: value for key, value in model.to_json().items() if key != "steps"}


def _strongest(dense: Model, panel: tuple[str, ...]) -> dict[str, Any]:
    """Return the columns of Ω that matter, scaled so that the whole of Λ has trace one."""
    ranked = (dense.features[j] for j in np.argsort(-dense.relevances(), kind="stable"))
    chosen = {*panel, *[name for name in ranked if name not in panel][:_THAT_MATTER]}
    owners = [dense.features[source] for source in dense.preprocessing.column_to_feature]
    columns = [j for j, name in enumerate(owners) if name in chosen]
    names = dense.preprocessing.column_names()
    return {
        "usable": len(dense.features),
        "features": [owners[j] for j in columns],
        "columns": [names[j] for j in columns],
        "omega": (dense.omega[:, columns] / np.linalg.norm(dense.omega)).tolist(),
    }


def _baselines(
    data: LabelledData, fit: _Fit, train: Array, test: Array, seed: int
) -> dict[str, Any]:
    """Return each rival's panels and held-out predictions. It gets as many columns as ours."""
    prepared = data.preprocessed(train)
    part, labels = prepared.training_set(train), data.labels[train]
    values = np.ascontiguousarray(part.samples.values[:, : len(train)].T)
    held = np.vstack(list(prepared.held_out(part, test)))
    sources = part.scaler.column_to_feature
    del part
    widths = {size: fit.sparse.models[size].omega.shape[1] for size in fit.sizes}
    order = baselines.l1_order(values, labels, max(widths.values()))
    forests = baselines.forest_panels(values, labels, set(widths.values()), TREES, seed)

    def described(columns: Array, model: Any) -> dict[str, Any]:
        features = np.unique(sources[columns])
        return {
            "panel": [data.table.features[feature] for feature in features],
            "cost": float(
                data.constraints.costs[np.unique(data.feature_groups.of_feature[features])].sum()
            ),
            "predicted": model.predict(held[:, columns]).tolist(),
        }

    by_l1, by_forest = {}, {}
    for size, width in widths.items():
        logistic = baselines.logistic().fit(values[:, order[:width]], labels)
        by_l1[size], by_forest[size] = (
            described(order[:width], logistic),
            described(*forests[width]),
        )
    return {
        "classes": data.classes,
        "all_features": fit.dense.distances(data.table, test).argmin(axis=1).tolist(),
        "l1_logistic": by_l1,
        "random_forest": by_forest,
    }


def fit_fold(study: Study, repeat: int, fold: int, options: FitOptions) -> None:
    """Fill an outer fold's folder."""
    train, test, seed = study.planned(repeat, fold)
    data, folder = LabelledData.of(study.table, options), study.fold(repeat, fold)
    fit = _fit(study, data, train, seed, folder, None)
    inner = [
        {"train": study.names(learned), "test": study.names(held)}
        for learned, held in fit.sparse.tuning.splits
    ]
    study.write_split(folder, train, test, seed=seed, inner=inner)
    model = fit.sparse.models[fit.sparse.size]
    write_csv(folder / "predictions.csv", fold_predictions(study, model, test))
    write_json(folder / "baselines.json", _baselines(data, fit, train, test, seed))


def fit_final(study: Study, options: FitOptions, seed: int, positive: str | None) -> None:
    """Fit the model that users keep, on all samples."""
    data = LabelledData.of(study.table, options)
    positive = class_named(data.classes, positive)
    fit = _fit(study, data, np.arange(len(data.labels)), seed, study.root, positive).sparse
    check_required(data, fit.models[fit.size].features)


def fit_without_batches(study: Study, options: FitOptions, seed: int) -> None:
    """Fit a model without each batch, and without any group that reaches into that batch.

    A batch has no model if the other samples lack a class.
    """
    data, batches = LabelledData.of(study.table, options), np.array(study.table.batches or ())
    fits = []
    for batch in np.unique(batches).tolist():
        held = batches == batch
        related = held if data.groups is None else np.isin(data.groups, data.groups[held])
        train, model = np.flatnonzero(~related), None
        if len(np.unique(data.labels[train])) == len(data.classes):
            fit = fit_sparse(data, train, seed)
            model = fit.models[fit.size].to_json()
        sides = {"train": study.names(train), "test": study.names(np.flatnonzero(held))}
        fits.append({"batch": batch, **sides, "model": model})
    write_json(study.batch_fits, fits)
