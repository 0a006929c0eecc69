"""How the audit recomputes a study of an earlier format: by the rules of that format."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sgmlvq.checks.finding import Finding
from sgmlvq.core.state import Array, FloatArray
from sgmlvq.errors import InputError
from sgmlvq.formats import VERSION
from sgmlvq.io.files import read_json, reading
from sgmlvq.model.data import LabelledData
from sgmlvq.model.frozen import Model
from sgmlvq.names import words_of
from sgmlvq.preprocessing.log import Log
from sgmlvq.preprocessing.normalise import MEDIAN_RATIO
from sgmlvq.preprocessing.pipeline import apply_steps, fit_steps
from sgmlvq.preprocessing.scaler import fit_scaler
from sgmlvq.stats.clinical import predictive_values
from sgmlvq.stats.intervals import CROSS_VALIDATED, Bootstrap, HeldOut
from sgmlvq.study.baselines import ALL_FEATURES
from sgmlvq.study.comparison import curve
from sgmlvq.study.outcome import Outcome
from sgmlvq.table import Table

_CLINICAL_WORD = re.compile(r"(.* )?(age|sex|gender|bmi|weight|height|smoker|smoking)( .*)?")


class Format2(Outcome):
    """A study of release 0.2."""

    # A marker's test took the samples of one group and different classes for independent ones.
    compares_within_groups = False

    @cached_property
    def table(self) -> Table:
        """The table. Any name with a word such as `age` in it made a column clinical."""
        table = self.study.table
        named = (name for name in table.features if _CLINICAL_WORD.fullmatch(words_of(name)))
        return replace(table, clinical=(*table.clinical, *named))

    @cached_property
    def findings(self) -> list[Finding]:
        """Nothing: no check could void a study."""
        return []

    def no_call(self, model: Model, rows: Array) -> list[str]:
        """Return no reason: every held-out sample was called, even one without any value."""
        return [""] * len(rows)

    def as_stored(self, summary: dict[str, Any]) -> dict[str, Any]:
        """Take the study's own prevalence as certain, and word the median ratio as it was."""
        if "prevalence" in summary:
            positive = self.data.classes.index(summary["positive"])
            summary |= predictive_values(
                self.held_out(), self.bootstrap, positive, summary["prevalence"]
            )
        if equation := summary.get("equation"):
            old = "median of value / reference value"
            equation["lines"] = [line.replace(MEDIAN_RATIO, old) for line in equation["lines"]]
        return summary


class _Format1Bootstrap(Bootstrap):
    """It merged no groups, drew in portions, and ranked the imagined samples as certain."""

    resolution = 2**40

    def _portion(self, samples: int, draws: int) -> int:
        return max(1, 2_000_000 // samples)

    def _imagined(self, held: HeldOut, repeat: int) -> FloatArray:
        return np.asarray(np.eye(len(held.classes))[np.unique(held.labels)])


class Format1(Format2):
    """A study of release 0.1."""

    @cached_property
    def bootstrap(self) -> Bootstrap:
        """The weights behind the headline scores."""
        return _Format1Bootstrap(self.held_out(), CROSS_VALIDATED, self.final.saved.positive)

    @cached_property
    def prepared(self) -> LabelledData:
        """The data after its only step, the logarithm, which came after imputation."""
        data, table = self.data, self.table
        rows, every = np.arange(len(table.samples)), np.arange(len(table.features))
        usable = every[(table.n_levels == 0) & ~data.mostly_missing(rows, every)]
        scaler, values = fit_scaler(table, rows, usable, data.options)[0], table.block(rows, every)
        own = values[:, scaler.column_to_feature]
        own = np.where(own == -np.inf, scaler.low, np.where(np.isnan(own), scaler.fill, own))
        values[:, scaler.column_to_feature] = own
        steps = fit_steps(table, rows, data.options, [Log])
        return replace(data, table=apply_steps(steps, replace(table, values=values)), steps=steps)

    def scored(self, logits: FloatArray, called: Array | None = None) -> HeldOut:
        """Rank the samples by their probabilities, and not by their log odds."""
        return replace(super().scored(logits, called), log_odds=None)

    def stored_baselines(self, folder: Path) -> dict[str, Any]:
        """List the three baselines that every run had. Their calls stand in for log odds."""
        stored = super().stored_baselines(folder)
        n_classes = len(self.data.classes)

        def log_odds(predicted: list[int]) -> FloatArray:
            return np.asarray(np.eye(n_classes)[predicted].T[int(n_classes == 2) :])

        for name in "l1_logistic", "random_forest":
            for panel in stored[name].values():
                panel["log_odds"] = log_odds(panel["predicted"])
        return stored | {
            "baselines": [ALL_FEATURES, "l1_logistic", "random_forest"],
            f"{ALL_FEATURES}_log_odds": log_odds(stored[ALL_FEATURES]),
            "added_value": None,
        }

    def as_stored(self, summary: dict[str, Any]) -> dict[str, Any]:
        """Score the curve with weights of its own, which knew no positive class."""
        return summary | {"curve": curve(self, _Format1Bootstrap(self.held_out(), CROSS_VALIDATED))}


def outcome_of(root: Path) -> Outcome:
    """Return the study in `root`, which follows the rules of its own format."""
    with reading(root / "path.json"):
        version = read_json(root / "path.json").get("format_version", 1)
        if version > VERSION:
            raise InputError(f"{root} was made by a later sgmlvq: upgrade to open it.")
    outcome = {1: Format1, 2: Format2}.get(version, Outcome)(root)
    outcome.version = version
    return outcome
