"""The run that a file belongs to: its protection from overwriting, and its scores."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from sgmlvq.errors import InputError
from sgmlvq.io.files import checksum, read_json
from sgmlvq.prediction.saved import SavedModel
from sgmlvq.runs import provenance, settings
from sgmlvq.runs.folder import Study
from sgmlvq.table import Table

#: What a run keeps in its folder. An unfinished run has no list of its files yet.
_OWN = (
    "summary.json", "panel.csv", "predictions.csv", "model.json", "path.json", "report.html",
    settings.FILE, provenance.FILE, "data", "figures", "folds", "logs", ".sgmlvq",
    "checks.json", "permutations", "without", ".written",
)  # fmt: skip


def run_that_owns(path: Path) -> Path | None:
    """Return the folder of the run that `path` is a file of. A user's own file there is not."""
    path = path.resolve()
    for root in path.parents:
        if not (root / settings.FILE).is_file():
            continue
        top = path.relative_to(root).parts[0].casefold()
        if top in _OWN and (root / "folds").is_dir() and (root / top == path or path.exists()):
            return root
        with suppress(OSError, InputError):
            if path in provenance.recorded_checksums(root):
                return root
    return None


def run_that_read(path: Path, model: Path) -> Path | None:
    """Return the folder of the run that made `model`, if that run has read the file `path`.

    A file that was moved since is known by its content, and one that was edited by its place.
    """
    for root in model.resolve().parents if path.is_file() else ():
        with suppress(OSError, InputError):
            inputs = provenance.recorded_inputs(root)
            places = {Path(name).resolve() for name in inputs}
            return root if path.resolve() in places or checksum(path) in inputs.values() else None
    return None


def training_table(model: Path, saved: SavedModel) -> Table | None:
    """Return the table that the file `model` was trained on, if it still lies in its run."""
    for root in model.resolve().parents[:3]:
        with suppress(OSError, InputError):
            table = Study(root).table
            sizes = dict(zip(saved.model.classes, saved.training.class_sizes, strict=True))
            if Counter(table.labels) == sizes and {*saved.model.features} <= {*table.features}:
                return table
    return None


def cross_validated(model: Path, saved: SavedModel) -> dict[str, Any] | None:
    """Return the `summary.json` beside the file `model`, if it is from that model's study."""
    with suppress(OSError, InputError, KeyError, TypeError):
        found = read_json(model.resolve().with_name("summary.json"))
        sizes = dict(zip(saved.model.classes, saved.training.class_sizes, strict=True))
        relevances = dict(zip(saved.model.features, saved.model.relevances(), strict=True))
        same_model = found["classes"] == sizes and all(
            abs(m["relevance"] - relevances[m["feature"]]) < 1e-6 for m in found["markers"]
        )
        point = found.get("operating_point")
        threshold = saved.threshold and saved.threshold.log_odds
        if same_model and ((point and point["log_odds"]) == threshold or found["mcc"] is None):
            return dict(found)
    return None
