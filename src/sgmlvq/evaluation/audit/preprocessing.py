"""The check that stored preprocessing was learned from the training samples alone."""

from collections.abc import Iterable
from pathlib import Path

from sgmlvq.config.fitting import FitOptions
from sgmlvq.core.state import Array
from sgmlvq.evaluation.audit.agreement import expect
from sgmlvq.io.files import reading
from sgmlvq.preprocessing.pipeline import Preprocessing, apply_steps, fit_steps
from sgmlvq.preprocessing.scaler import fit_scaler
from sgmlvq.table import Table


def check_preprocessing(
    path: Path, stored: Iterable[Preprocessing], table: Table, train: Array, options: FitOptions
) -> None:
    """Learn the steps and the scaler from `train` again, and compare each of `stored` with them."""
    steps = fit_steps(table, train, options)
    prepared = apply_steps(steps, table)
    for preprocessing in stored:
        with reading(path):
            features = prepared.positions_of(preprocessing.features)
        fresh = Preprocessing.of(fit_scaler(prepared, train, features, options)[0], prepared, steps)
        expect(path, preprocessing.to_json(), fresh.to_json())
