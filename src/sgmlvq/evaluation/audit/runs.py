"""The audit of whole runs."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sgmlvq.errors import InputError, refusal
from sgmlvq.evaluation import provenance
from sgmlvq.evaluation.audit import folds
from sgmlvq.evaluation.audit.agreement import expect_file, expect_rows
from sgmlvq.evaluation.folder import Study
from sgmlvq.evaluation.nested import summary
from sgmlvq.evaluation.nested.overview import overview
from sgmlvq.evaluation.paper import publishing
from sgmlvq.evaluation.paper.table import study_of
from sgmlvq.evaluation.settings import FILE, read_settings
from sgmlvq.io.files import read_csv, reading
from sgmlvq.names import counted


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
        raise InputError(f"{folder} holds no run of sgmlvq: it has no {FILE}.")
    for root in roots:
        with result.step():
            _recompute(root, result)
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


def _recompute(root: Path, result: Audit) -> None:
    settings, earlier = read_settings(root), len(result.problems)
    nested = settings.protocol == "nested"
    check = folds.check_nested_fold if nested else folds.check_paper_fold
    for name in settings.datasets:
        study = Study(root) if nested else study_of(root, name)
        for repeat, fold, folder in study.folds(settings.n_repeats, settings.folds):
            with result.step(), reading(folder):
                check(study, settings, repeat, fold)
        if nested:
            with result.step():
                folds.check_fit(study, settings, root, np.arange(len(study.table.samples)))
                if study.table.batches is not None:
                    folds.check_batch_fits(study, settings.study(name))
        count = counted(settings.n_repeats * settings.folds, "fold")
        again = "the held-out samples" if nested else "every epoch, and found the tipping points"
        result.checked.append(
            f"{study.root}: all {count} are there. No "
            "sample or group is on both sides of a split, and preprocessing was learned from "
            "training samples alone. "
            f"The stored models predicted {again} again."
        )
    if len(result.problems) > earlier:
        return  # scores from faulty folds would only repeat the same problems
    stage = summary if nested else publishing
    with tempfile.TemporaryDirectory() as scratch, reading(root):
        stage.publish(root, Path(scratch))
        for file in stage.FILES:
            with result.step():
                expect_file(root / file, Path(scratch) / file)
    baselines = " The baselines were scored from their stored predictions." if nested else ""
    result.checked.append(f"{root}: {', '.join(stage.FILES)} follow from the folds.{baselines}")
