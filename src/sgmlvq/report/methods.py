"""The phrases that both protocols' methods paragraphs use."""

from collections.abc import Iterable, Mapping

from sgmlvq import __version__
from sgmlvq.config.run import Settings
from sgmlvq.names import counted

CITATION = (
    "M. Kaden, J. Voigt, S. Saralajew and T. Villmann. Enforcing Feature Sparseness while "
    "Preserving Reliable Classification for Prototype-Based Models."
)
METHOD = (
    "sparse generalized matrix learning vector quantization (sparse GMLVQ; Kaden et al.), as "
    f"implemented in sgmlvq {__version__}"
)


def design(settings: Settings) -> str:
    """Describe the cross-validation."""
    repeats = counted(settings.n_repeats, "repeat")
    return f"{repeats} of stratified {settings.folds}-fold cross-validation (seed {settings.seed})"


def prototypes(counts: int | Iterable[int]) -> str:
    """Say how many prototypes each class has."""
    each = [counts] if isinstance(counts, int) else list(counts)
    if min(each) == max(each):
        return f"{counted(each[0], 'prototype')} per class"
    return f"{min(each)} to {max(each)} prototypes per class"


def by_name(values: Mapping[str, float], most: int = 8) -> str:
    """List the first few names with their values."""
    shown = ", ".join(f"{name} {value:g}" for name, value in list(values.items())[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")
