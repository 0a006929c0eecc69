"""The nested protocol's fits: one for each outer fold, and the final one on all samples."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.config.study import StudyOptions
from sgmlvq.core.state import Array
from sgmlvq.evaluation import baselines
from sgmlvq.evaluation.folder import Study, planned_split, sample_names, write_split
from sgmlvq.evaluation.nested.feasibility import check_required
from sgmlvq.evaluation.nested.records import FitFiles, FoldFiles, fold_predictions
from sgmlvq.io.files import write_csv, write_json
from sgmlvq.model.data import LabelledData
from sgmlvq.model.dense import fit_dense
from sgmlvq.model.frozen import Model
from sgmlvq.model.sparse import SparseFit, fit_sparse
from sgmlvq.prediction.predicting import class_named
from sgmlvq.prediction.reference import describe
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.preprocessing.pipeline import restrict_steps, steps_to_json
from sgmlvq.table import Table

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
    data: LabelledData, rows: Array, seed: int, files: FitFiles | FoldFiles, positive: str | None
) -> _Fit:
    """Learn from `rows` alone, and write `model.json` and `path.json`."""
    prepared = data.preprocessed(rows)
    fit = fit_sparse(prepared, rows, seed)
    model, tuning = fit.models[fit.size], fit.tuning
    sizes = sorted({fit.size, min(fit.models), max(fit.models), *tuning.sizes} & fit.models.keys())
    dense = fit_dense(prepared, rows, tuning.candidate.prototypes_per_class, seed)
    reference = describe(model, data.table, rows, data.labels[rows], sample_names(data.table, rows))
    SavedModel(model, reference, positive).write(files.model)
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
    write_json(files.path, path)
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


def write_fold_fit(
    table: Table, options: StudyOptions, splits: Path, fold: int, files: FoldFiles
) -> None:
    """Fit one outer fold of the repeat whose `splits.json` is given, and write its files."""
    train, test, seed = planned_split(table, splits, fold)
    data = LabelledData.of(table, options)
    fit = _fit(data, train, seed, files, None)
    inner = [
        {"train": sample_names(table, learned), "test": sample_names(table, held)}
        for learned, held in fit.sparse.tuning.splits
    ]
    write_split(files.split, table, train, test, seed=seed, inner=inner)
    model = fit.sparse.models[fit.sparse.size]
    write_csv(files.predictions, fold_predictions(table, model, test))
    write_json(files.baselines, _baselines(data, fit, train, test, seed))


def write_final_fit(table: Table, options: StudyOptions, seed: int, files: FitFiles) -> None:
    """Fit the model that users keep, on all samples."""
    data = LabelledData.of(table, options)
    positive = class_named(data.classes, options.positive)
    fit = _fit(data, np.arange(len(data.labels)), seed, files, positive).sparse
    check_required(data, fit.models[fit.size].features)


def write_batch_fits(table: Table, options: StudyOptions, seed: int, target: Path) -> None:
    """Fit a model without each batch, and without any group that reaches into that batch.

    A batch has no model if the other samples lack a class.
    """
    data, batches = LabelledData.of(table, options), np.array(table.batches or ())
    fits = []
    for batch in np.unique(batches).tolist():
        held = batches == batch
        related = held if data.groups is None else np.isin(data.groups, data.groups[held])
        train, model = np.flatnonzero(~related), None
        if len(np.unique(data.labels[train])) == len(data.classes):
            fit = fit_sparse(data, train, seed)
            model = fit.models[fit.size].to_json()
        test = np.flatnonzero(held)
        sides = {"train": sample_names(table, train), "test": sample_names(table, test)}
        fits.append({"batch": batch, **sides, "model": model})
    write_json(target, fits)


def fit_fold(study: Study, repeat: int, fold: int, options: StudyOptions) -> None:
    """Fit an outer fold into its usual folder."""
    files = FoldFiles.inside(study.fold(repeat, fold))
    write_fold_fit(study.table, options, study.splits(repeat), fold, files)


def fit_final(study: Study, options: StudyOptions, seed: int, positive: str | None) -> None:
    """Fit the final model into the study's folder."""
    options = replace(options, positive=positive)
    write_final_fit(study.table, options, seed, FitFiles.inside(study.root))


def fit_without_batches(study: Study, options: StudyOptions, seed: int) -> None:
    """Fit a model without each batch into the study's folder."""
    write_batch_fits(study.table, options, seed, study.batch_fits)
