"""Held-out samples may change nothing in a fold's files but their own predictions."""

from dataclasses import replace

import numpy as np
import pytest
from support import planted

from sgmlvq.config.study import StudyOptions
from sgmlvq.io.files import read_csv, read_json
from sgmlvq.runs.folder import FOLD_FILES, planned_split
from sgmlvq.runs.splitting import write_outer_folds
from sgmlvq.study import fits
from sgmlvq.table import Table


def only(content, kept, key=None):
    """Drop the predictions for all but the first `kept` held-out samples."""
    if isinstance(content, dict):
        return {name: only(value, kept, name) for name, value in content.items()}
    if key.endswith("log_odds"):
        return [by_class[:kept] for by_class in content]
    return content[:kept] if key in ("predicted", "all_features") else content


def leaks(folder, options):
    """Scramble half of the held-out samples, and return the files that change in other ways."""
    table, splits = planted(80, shift=1), folder / "splits.json"
    table.values[:] = np.exp(table.values)
    table.values[::7, 0] = np.nan
    table = replace(table, covariates=Table(("age",), table.values[:, :1] + 50))
    write_outer_folds(table, 2, 0, splits)
    scrambled = planned_split(table, splits, 0)[1][20:]
    values, labels = table.values.copy(), np.array(table.labels)
    values[scrambled] = np.random.default_rng(1).choice([-9, 1e-9, 99, np.nan], (20, 6))
    labels[scrambled] = "case"
    found = []
    changed = replace(table, values=values, labels=tuple(labels.tolist()))
    changed = replace(changed, covariates=Table(("age",), values[:, :1] + 50))
    for version in table, changed:
        fits.write_fold_fit(version, StudyOptions(**options), splits, 0, folder)
        content = {name: read_json(folder / name) for name in FOLD_FILES if name.endswith("json")}
        content["baselines.json"] = only(content["baselines.json"], 20)
        found.append(content | {"predictions.csv": read_csv(folder / "predictions.csv")[:20]})
    return {name for name in found[0] if found[0][name] != found[1][name]}


@pytest.mark.parametrize(
    "options", [{}, {"transform": "log", "impute": "minimum", "required": ["f5"]}]
)
def test_nothing_is_learned_from_held_out_samples(tmp_path, options):
    assert leaks(tmp_path, options) == set()


def test_the_check_sees_baselines_that_were_trained_on_held_out_samples(tmp_path, monkeypatch):
    honest = fits._baselines

    def leaky(table, names, fit, train, test, seed):
        return honest(table, names, fit, np.union1d(train, test), test, seed)

    monkeypatch.setattr(fits, "_baselines", leaky)
    assert leaks(tmp_path, {}) == {"baselines.json"}
