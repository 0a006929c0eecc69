"""The nested protocol's fits: one for each outer fold, and the final one on all samples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.core.state import Array
from sgmlvq.data.files import write_csv, write_json
from sgmlvq.fitting.dense import fit_dense
from sgmlvq.fitting.model import Model
from sgmlvq.fitting.options import FitOptions
from sgmlvq.fitting.sparse import SparseFit, fit_sparse
from sgmlvq.fitting.task import Task
from sgmlvq.prediction.predicting import class_named
from sgmlvq.prediction.reference import describe
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.study import baselines
from sgmlvq.study.folder import Study, task_of
from sgmlvq.study.nested.feasibility import check_required
from sgmlvq.study.nested.records import fold_predictions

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
    study: Study, task: Task, rows: Array, seed: int, folder: Path, positive: str | None
) -> _Fit:
    """Learn from `rows` alone, and write `model.json` and `path.json`."""
    fit = fit_sparse(task, rows, seed)
    model, tuning = fit.models[fit.size], fit.tuning
    sizes = sorted({fit.size, min(fit.models), max(fit.models), *tuning.sizes} & fit.models.keys())
    dense = fit_dense(task, rows, tuning.candidate.counts, seed)
    reference = describe(model, task.frame, rows, task.labels[rows], study.names(rows))
    SavedModel(model, reference, positive).write(folder / "model.json")
    path = {
        "size": fit.size,
        "prototypes_per_class": tuning.candidate.counts,
        "regularization": fit.regularization,
        "inner": {
            "size": tuning.sizes,
            "mcc": tuning.scores.tolist(),
            "standard_error": tuning.errors.tolist(),
        },
        "all_features": _strongest(dense, model.features),
        "panels": [{"size": k, "cost": fit.costs[k], **fit.models[k].to_json()} for k in sizes],
    }
    write_json(folder / "path.json", path)
    return _Fit(fit, sizes, dense)


def _strongest(dense: Model, panel: tuple[str, ...]) -> dict[str, Any]:
    """Return the columns of Ω that matter, scaled so that the whole of Λ has trace one."""
    ranked = (dense.features[j] for j in np.argsort(-dense.relevances(), kind="stable"))
    chosen = {*panel, *[name for name in ranked if name not in panel][:_THAT_MATTER]}
    owners = [dense.features[source] for source in dense.preprocessing.scaler.source]
    columns = [j for j, name in enumerate(owners) if name in chosen]
    names = dense.preprocessing.column_names()
    return {
        "usable": len(dense.features),
        "features": [owners[j] for j in columns],
        "columns": [names[j] for j in columns],
        "omega": (dense.omega[:, columns] / np.linalg.norm(dense.omega)).tolist(),
    }


def _baselines(task: Task, fit: _Fit, train: Array, test: Array, seed: int) -> dict[str, Any]:
    """Return each rival's panels and held-out predictions. It gets as many columns as ours."""
    part, labels = task.part(train), task.labels[train]
    values = np.ascontiguousarray(part.samples.values[:, : len(train)].T)
    held = np.vstack(list(task.held_out(part, test)))
    sources = part.scaler.source
    del part
    widths = {size: fit.sparse.models[size].omega.shape[1] for size in fit.sizes}
    order = baselines.l1_order(values, labels, max(widths.values()))
    forests = baselines.forest_panels(values, labels, set(widths.values()), TREES, seed)

    def described(columns: Array, model: Any) -> dict[str, Any]:
        features = np.unique(sources[columns])
        return {
            "panel": [task.frame.features[feature] for feature in features],
            "cost": float(
                task.items.prices.costs[np.unique(task.items.of_feature[features])].sum()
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
        "classes": task.classes,
        "all_features": fit.dense.distances(task.frame, test).argmin(axis=1).tolist(),
        "l1_logistic": by_l1,
        "random_forest": by_forest,
    }


def fit_fold(study: Study, repeat: int, fold: int, options: FitOptions) -> None:
    """Fill an outer fold's folder."""
    train, test, seed = study.planned(repeat, fold)
    task, folder = task_of(study.table, options), study.fold(repeat, fold)
    fit = _fit(study, task, train, seed, folder, None)
    inner = [
        {"train": study.names(learned), "test": study.names(held)}
        for learned, held in fit.sparse.tuning.splits
    ]
    study.write_split(folder, train, test, seed=seed, inner=inner)
    model = fit.sparse.models[fit.sparse.size]
    write_csv(folder / "predictions.csv", fold_predictions(study, model, test))
    write_json(folder / "baselines.json", _baselines(task, fit, train, test, seed))


def fit_final(study: Study, options: FitOptions, seed: int, positive: str | None) -> None:
    """Fit the model that users keep, on all samples."""
    task = task_of(study.table, options)
    positive = class_named(task.classes, positive)
    fit = _fit(study, task, np.arange(len(task.labels)), seed, study.root, positive).sparse
    check_required(task, fit.models[fit.size].features)


def fit_without_batches(study: Study, options: FitOptions, seed: int) -> None:
    """Fit a model without each batch, and without any group that reaches into that batch.

    A batch has no model if the other samples lack a class.
    """
    task, batches = task_of(study.table, options), np.array(study.table.batches or ())
    fits = []
    for batch in np.unique(batches).tolist():
        held = batches == batch
        related = held if task.groups is None else np.isin(task.groups, task.groups[held])
        train, model = np.flatnonzero(~related), None
        if len(np.unique(task.labels[train])) == len(task.classes):
            fit = fit_sparse(task, train, seed)
            model = fit.models[fit.size].to_json()
        sides = {"train": study.names(train), "test": study.names(np.flatnonzero(held))}
        fits.append({"batch": batch, **sides, "model": model})
    write_json(study.batch_fits, fits)
