"""The format of stored models and runs, and how a model of an earlier one is read."""

from collections.abc import Mapping
from math import log
from typing import Any

from sgmlvq.names import names_clinical

#: The format of new models and runs. Raise it when a release changes what a run stores or how a
#: figure is computed: the audit recomputes a run whole only if it has this format.
VERSION = 5
#: From this format on, a run's records open as a `Study`, and so give its verdict and charts.
FIRST_WITH_RECORDS = 4


def upgraded_preprocessing(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """Make a step of format 1's logarithms, which it took where a column's `floor` is positive.

    It filled in the gaps before the logarithms, so the fill values get theirs here.
    """
    columns = dict(stored["columns"])
    floors = columns.get("floor", ())
    if not any(floors):
        return stored
    for key in "low", "fill":
        pairs = zip(columns[key], floors, strict=True)
        columns[key] = [log(max(value, floor)) if floor else value for value, floor in pairs]
    names = (stored["features"][source] for source in columns["source"])
    logged = {name: floor for name, floor in zip(names, floors, strict=True) if floor}
    steps = [{"step": "log", "floors": logged}]
    return {**stored, "columns": columns, "steps": steps}


def stored_intercepts(stored: Mapping[str, Any]) -> Any:
    """Return a model's intercepts. Formats 1 to 3 had none."""
    return stored.get("intercepts", [0.0] * len(stored["classes"]))


def upgraded_model(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Fill in the keys of `model.json` that earlier formats lack, and drop their hashes."""
    # One half is a generous crowding for a continuous marker.
    training = {"crowding": [0.5] * len(stored["columns"]["source"]), "patchy": [], "sparse": []}
    unscaled = (name for step in stored.get("steps", ()) for name in step.get("unscaled", ()))
    named = (name for name in stored["features"] if names_clinical(name.rpartition(":")[2]))
    training["clinical"] = [*stored["levels"], *unscaled, *named]
    training |= stored["training"]
    for key in "names", "values", "coincidence":
        training.pop(key, None)
    absent: dict[str, Any] = {"threshold": None, "reading": None, "annotations": {}}
    return absent | dict(stored) | {"training": training}
