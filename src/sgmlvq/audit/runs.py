"""The audit of whole runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np

from sgmlvq.audit import paper
from sgmlvq.audit.agreement import expect_rows
from sgmlvq.audit.study import (
    check_batch_fits,
    check_findings,
    check_fit,
    check_fold,
    check_further_fits,
    check_summary,
)
from sgmlvq.config.run import Settings
from sgmlvq.errors import InputError, refusal
from sgmlvq.formats.rules import outcome_of
from sgmlvq.io.files import read_csv, reading
from sgmlvq.names import counted
from sgmlvq.paper.scenarios import run_files, study_of, trained_by, training_of
from sgmlvq.runs import provenance
from sgmlvq.runs.settings import FILE, read_settings
from sgmlvq.study.summary import overview


@dataclass
class Audit:
    """What was checked, and what disagrees."""

    checked: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def step(self) -> Iterator[None]:
        """Note a problem, and go on to the next step."""
        try:
            yield
        except FileNotFoundError as error:
            self.problems.append(f"{error.filename} is missing.")
        except (InputError, OSError) as error:
            self.problems.append(refusal(error))


def audit(folder: Path) -> Audit:
    """Audit the run in `folder`, and each nested study under it."""
    result = Audit()
    candidates = (folder, *sorted(folder.glob("nested/*")))
    roots = [c for c in candidates if (c / FILE).exists() or (c / provenance.FILE).exists()]
    if not roots:
        raise InputError(f"{folder} holds no finished run of sgmlvq: it has no {FILE}.")
    for root in roots:
        with result.step():
            settings = read_settings(root)
            recompute = _recompute_nested if settings.protocol == "nested" else _recompute_paper
            recompute(root, settings, result)
        with result.step():
            checksums = provenance.recorded_checksums(root)
            result.problems += [f"{path} is missing." for path in checksums if not path.exists()]
            changed = provenance.changed(checksums)
            result.problems += [f"{path} has changed since the run made it." for path in changed]
            result.checked.append(
                f"{root}: {len(checksums):,} files have their recorded checksums."
            )
    if (table := folder / "nested" / "overview.csv").exists():
        with result.step(), reading(table):
            names = [row["dataset"] for row in read_csv(table)]
            expect_rows(table, overview(table.parent / name / "summary.json" for name in names))
            result.checked.append(f"{table} agrees with the summaries.")
    result.problems = list(dict.fromkeys(result.problems))
    return result


def _folds_checked(folder: Path, settings: Settings, predicted: str) -> str:
    return (
        f"{folder}: all {counted(settings.n_repeats * settings.folds, 'fold')} are there. No "
        "sample or group is on both sides of a split, and preprocessing was learned from "
        f"training samples alone. The stored models predicted {predicted} again."
    )


def _recompute_paper(root: Path, settings: Settings, result: Audit) -> None:
    earlier = len(result.problems)
    for name, scenario in product(settings.datasets, (None, *settings.scenarios)):
        study, training = study_of(root, name), training_of(settings, name, scenario)
        shared = trained_by(settings, name, scenario) != scenario
        for number, run in enumerate(run_files(root, settings, name, scenario)):
            with result.step(), reading(run.points.parent):
                if not shared:
                    paper.check_path(study, training, *divmod(number, settings.folds), run.training)
                paper.check_points(study, settings, scenario, run)
        predicted = "every epoch, and found the tipping points"
        folder = study_of(root, name, scenario).root
        result.checked.append(_folds_checked(folder, settings, predicted))
    if len(result.problems) > earlier:
        return  # Scores from faulty folds would only repeat the same problems.
    for file in paper.table_files(settings):
        with result.step(), reading(root):
            paper.check_table(root, settings, file)
    result.checked.append(
        f"{root}: {', '.join(paper.table_files(settings))} follow from the folds."
    )


def _recompute_nested(root: Path, settings: Settings, result: Audit) -> None:
    outcome, earlier = outcome_of(root), len(result.problems)
    for repeat, fold, folder in outcome.study.folds(settings.n_repeats, settings.folds):
        with result.step(), reading(folder):
            check_fold(outcome, repeat, fold)
    with result.step():
        check_fit(outcome, root, np.arange(len(outcome.table.samples)))
        if outcome.table.batches is not None:
            check_batch_fits(outcome)
        check_further_fits(outcome)
        check_findings(outcome)
    result.checked.append(_folds_checked(root, settings, "the held-out samples"))
    if len(result.problems) > earlier:
        return  # Scores from faulty folds would only repeat the same problems.
    with reading(root):
        check_summary(outcome)
    result.checked.append(
        f"{root}: summary.json, panel.csv and predictions.csv follow from the folds. The baselines "
        "and any further cross-validations were scored from their stored predictions."
    )
