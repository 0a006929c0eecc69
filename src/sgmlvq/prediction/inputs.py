"""Which columns a new table must have, and why."""

from sgmlvq.model.frozen import Model
from sgmlvq.names import counted, listed
from sgmlvq.preprocessing.normalise import Normalise


def normalisation_of(model: Model) -> Normalise | None:
    """Return the step that divides each sample by a size factor, if the model has one."""
    return next((step for step in model.preprocessing.steps if isinstance(step, Normalise)), None)


def needed_columns(model: Model) -> str:
    """Return a sentence that says which columns prediction needs."""
    panel, step = f"the panel's {counted(len(model.features), 'column')}", normalisation_of(model)
    if step is None:
        return f"Prediction needs only {panel}."
    if step.method == "references":
        return (
            f"Prediction needs {panel} and {listed(step.reference, 20)}, by which each sample is "
            "divided (--references)."
        )
    factor = "total" if step.method == "total" else "median ratio"
    return (
        f"Prediction needs {counted(len(model.preprocessing.inputs), 'column')}, not only the "
        f"panel, because each sample is divided by its {factor} over "
        f"{counted(len(step.reference), 'feature')} (--normalize {step.method}). To need fewer "
        "columns, train with --references A,B instead."
    )
