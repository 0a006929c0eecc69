"""The nested protocol's fits: one for each outer fold, and the final one on all samples."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.config.study import StudyOptions
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.formats import VERSION
from sgmlvq.io.files import write_csv, write_json
from sgmlvq.model.data import LabelledData, NothingUsableError
from sgmlvq.model.dense import fit_dense
from sgmlvq.model.frozen import Model
from sgmlvq.model.sparse import SparseFit, fit_sparse
from sgmlvq.prediction.predicting import class_named, logits_of, reasons_for_no_call
from sgmlvq.prediction.reference import describe
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.preprocessing.columns import only
from sgmlvq.preprocessing.pipeline import restrict_steps, steps_to_json
from sgmlvq.runs.folder import L0_FILES, planned_split, sample_names, write_split
from sgmlvq.runs.written import replacing
from sgmlvq.stats.intervals import log_odds
from sgmlvq.study.added_value import fit_added_value
from sgmlvq.study.baselines import ALL_FEATURES, BASELINES, chosen_baselines
from sgmlvq.study.feasibility import check_required
from sgmlvq.study.operating_point import learn_threshold, out_of_fold_record
from sgmlvq.study.records import fold_predictions
from sgmlvq.table import Table

#: Beside the panel, this many of the all-feature model's most relevant features are recorded.
_MOST_RELEVANT = 10


@dataclass(frozen=True)
class _Fit:
    """A tuned sparse fit, the sizes of its curve, and GMLVQ on all features if it was wanted.

    `data` has passed the preprocessing steps that the fit learned.
    """

    data: LabelledData
    sparse: SparseFit
    saved: SavedModel
    sizes: list[int]
    dense: Model | None


def _fit(
    data: LabelledData,
    rows: Array,
    seed: int,
    folder: Path,
    options: StudyOptions,
    with_dense: bool = True,
    every_size: bool = False,
    features: Array | None = None,
) -> _Fit:
    """Learn from `rows` alone, and write `model.json` and `path.json`.

    `features` is a mask of those that may be used, by default all.
    """
    prepared = data.preprocessed(rows)
    if features is not None:
        prepared = prepared.using(features)
    fit = fit_sparse(prepared, rows, seed)
    model, tuning = fit.models[fit.size], fit.tuning
    sizes = {fit.size, fit.compact_size, min(fit.models), max(fit.models), *tuning.sizes}
    sizes &= fit.models.keys()
    # A fold keeps every size, so that it can be scored at whichever the final fit chooses.
    kept = sorted(fit.models if every_size else sizes)
    prototypes = tuning.candidate.prototypes_per_class
    dense = fit_dense(prepared, rows, prototypes, seed) if with_dense else None
    reference = describe(model, data.table, rows, data.labels[rows])
    positive = class_named(data.classes, options.positive)
    out_of_fold = out_of_fold_record(data, fit, options)
    threshold = learn_threshold(data.table, out_of_fold, positive, options)
    names = only(data.table.annotations, model.features)
    saved = SavedModel(
        model, reference, positive, threshold, data.table.reading, names, data.table.design
    )
    saved.write(folder / "model.json")
    members = {name for size in kept for name in fit.models[size].features}
    path = {
        "format_version": VERSION,
        "size": fit.size,
        "compact_size": fit.compact_size,
        "selector": fit.selector,
        "methods": fit.methods,
        "tested": fit.tested and fit.tested.to_json(),
        "prototypes_per_class": prototypes,
        "regularization": fit.regularization,
        "inner": {
            "size": tuning.sizes,
            "mcc": tuning.scores.tolist(),
            "standard_error": tuning.errors.tolist(),
            "brier_skill": tuning.skill.tolist(),
        },
        "out_of_fold": out_of_fold,
        "all_features": dense and _strongest(dense, model.features),
        # Steps can name every feature of the table, so all panels share one copy of them.
        "steps": steps_to_json(restrict_steps(prepared.steps or (), members)),
        "panels": [
            {"size": k, "cost": fit.costs[k], **_without_steps(fit.models[k])} for k in kept
        ],
    }
    write_json(folder / "path.json", path)
    return _Fit(prepared, fit, saved, sorted(sizes), dense)


def _without_steps(model: Model) -> dict[str, Any]:
    return {key: value for key, value in model.to_json().items() if key != "steps"}


def _strongest(dense: Model, panel: tuple[str, ...]) -> dict[str, Any]:
    """Return the most relevant columns of Ω, scaled so that the whole of Λ has trace one."""
    ranked = (dense.features[j] for j in np.argsort(-dense.relevances(), kind="stable"))
    chosen = {*panel, *[name for name in ranked if name not in panel][:_MOST_RELEVANT]}
    sources = [dense.features[source] for source in dense.preprocessing.column_to_feature]
    columns = [j for j, name in enumerate(sources) if name in chosen]
    names = dense.preprocessing.column_names()
    return {
        "usable": len(dense.features),
        "features": [sources[j] for j in columns],
        "columns": [names[j] for j in columns],
        "omega": (dense.omega[:, columns] / np.linalg.norm(dense.omega)).tolist(),
    }


def _baselines(
    table: Table, names: list[str], fit: _Fit, train: Array, test: Array, seed: int
) -> dict[str, Any]:
    """Return each baseline's panels and held-out predictions. It gets as many columns as ours."""
    data = fit.data
    stored: dict[str, Any] = {"classes": data.classes, "baselines": names}
    if fit.dense:
        logits = logits_of(fit.dense, table, test)
        stored[ALL_FEATURES] = (logits - fit.dense.intercepts).argmax(axis=1).tolist()
        stored[f"{ALL_FEATURES}_log_odds"] = _stored_log_odds(logits)
    if not (selecting := [baseline for baseline in BASELINES if baseline.name in names]):
        return stored
    training = data.training_set(train)
    values = np.ascontiguousarray(training.samples.values[:, : len(train)].T)
    held = np.vstack(list(data.held_out(training, test)))
    column_to_feature = training.scaler.column_to_feature
    del training  # a second copy of a wide table would double the job's memory
    widths = {size: max(fit.sparse.models[size].omega.shape[1], 1) for size in fit.sizes}
    sizes = list(dict.fromkeys([widths[fit.sparse.size], *widths.values()]))
    weights = data.weights(train) / data.weights(train).mean()

    def described(columns: Array, model: Any) -> dict[str, Any]:
        features = np.unique(column_to_feature[columns])
        groups = np.unique(data.feature_groups.of_feature[features])
        logits = np.log(model.predict_proba(held[:, columns]).clip(1e-300))
        return {
            "panel": [table.features[feature] for feature in features],
            "cost": float(data.constraints.costs[groups].sum()),
            "predicted": logits.argmax(axis=1).tolist(),
            "log_odds": _stored_log_odds(logits),
        }

    for baseline in selecting:
        panels = baseline.fit(values, data.labels[train], weights, sizes, seed)
        stored[baseline.name] = {size: described(*panels[width]) for size, width in widths.items()}
    return stored


def _stored_log_odds(logits: FloatArray) -> list[list[float]]:
    """Return a list for each class, or of two classes only the second's."""
    return log_odds(logits).T[int(logits.shape[1] == 2) :].round(5).tolist()  # type: ignore[no-any-return]


def write_fold_fit(
    table: Table, options: StudyOptions, splits: Path, fold: int, folder: Path
) -> None:
    """Fit one outer fold of the repeat whose `splits.json` is given, and write its files."""
    train, test, seed = planned_split(table, splits, fold)
    data = LabelledData.of(table, options)
    baselines = chosen_baselines(options.baselines)
    fit = _fit(data, train, seed, folder, options, ALL_FEATURES in baselines, every_size=True)
    inner = [
        {"train": sample_names(table, learned), "test": sample_names(table, held)}
        for learned, held in fit.sparse.tuning.splits
    ]
    write_split(folder / "split.json", table, train, test, seed=seed, inner=inner)
    no_call = reasons_for_no_call(fit.saved.model, table, test)
    write_csv(folder / "predictions.csv", fold_predictions(table, fit.saved, test, no_call))
    compared = _baselines(table, baselines, fit, train, test, seed)
    write_json(
        folder / "baselines.json",
        compared | {"added_value": fit_added_value(data, fit.sparse, train)},
    )


def write_final_fit(table: Table, options: StudyOptions, seed: int, folder: Path) -> None:
    """Fit the model that users keep, on all samples. An l0 penalty leaves its course there too."""
    data = LabelledData.of(table, options)
    fit = _fit(data, np.arange(len(data.labels)), seed, folder, options).sparse
    check_required(data, fit.models[fit.size].features)
    with replacing(folder, [folder / name for name in L0_FILES]) as new:
        if fit.record:
            trace = fit.record.trace_table()
            rows = (dict(zip(trace, row, strict=True)) for row in zip(*trace.values(), strict=True))
            write_csv(new / "trace.csv", rows)
            points = [point | {"window": fit.record.window} for point in fit.record.point_table()]
            write_json(new / "tipping.json", points)


def write_fit_without(
    table: Table, options: StudyOptions, seed: int, name: str, folder: Path
) -> None:
    """Fit a final model that does without one of several tables."""
    data, others = LabelledData.of(table, options), table.sources != table.tables.index(name)
    _fit(data, np.arange(len(data.labels)), seed, folder, options, False, features=others)


def write_batch_fits(table: Table, options: StudyOptions, seed: int, target: Path) -> None:
    """Fit a model without each batch, and without any group that reaches into that batch.

    A batch has no model if the other samples lack a class, or have no usable feature.
    """
    data, batches = LabelledData.of(table, options), np.array(table.batches or ())
    fits = []
    for batch in np.unique(batches).tolist():
        held = batches == batch
        related = held if data.groups is None else np.isin(data.groups, data.groups[held])
        train, model = np.flatnonzero(~related), None
        if len(np.unique(data.labels[train])) == len(data.classes):
            with suppress(NothingUsableError):
                fit = fit_sparse(data, train, seed)
                model = fit.models[fit.size].to_json()
        test = np.flatnonzero(held)
        sides = {"train": sample_names(table, train), "test": sample_names(table, test)}
        fits.append({"batch": batch, **sides, "model": model})
    write_json(target, fits)
