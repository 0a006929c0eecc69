"""The check that stored preprocessing was learned from the training samples alone."""

from collections.abc import Iterable
from pathlib import Path

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array
from sgmlvq.evaluation.audit.agreement import expect
from sgmlvq.io.files import reading
from sgmlvq.preprocessing.pipeline import STEPS, Preprocessing, apply_steps, fit_steps
from sgmlvq.preprocessing.scaler import fit_scaler
from sgmlvq.table import Table


def check_preprocessing(
    path: Path, stored: Iterable[Preprocessing], table: Table, train: Array, options: FitOptions
) -> None:
    """Learn the steps and the scaler from `train` again, and compare each of `stored` with them."""
    stored = list(stored)
    used = {type(step) for preprocessing in stored for step in preprocessing.steps}
    steps = fit_steps(table, train, options, filter(used.__contains__, STEPS))
    prepared = apply_steps(steps, table)
    for preprocessing in stored:
        with reading(path):
            features = prepared.positions_of(preprocessing.features)
            values = preprocessing.transform(table, train)
        if preprocessing.migrated:  # its fill values were learned before the logarithms
            moments = {"mean": values.mean(axis=0).tolist(), "scale": values.std(axis=0).tolist()}
            expect(path, moments, {"mean": [0] * values.shape[1], "scale": [1] * values.shape[1]})
            continue
        own = [step for step in steps if type(step) in map(type, preprocessing.steps)]
        fresh = Preprocessing.of(fit_scaler(prepared, train, features, options)[0], prepared, own)
        expect(path, preprocessing.to_json(), fresh.to_json())
