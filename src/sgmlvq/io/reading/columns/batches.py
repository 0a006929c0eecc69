"""Find a batch that holds only one class, so that batch effects look like markers."""

import math
import re
from collections.abc import Iterable

import pandas as pd

from sgmlvq.io.reading.cells import ABSENT
from sgmlvq.io.reading.columns.roles import Roles
from sgmlvq.io.reading.grid import Grid
from sgmlvq.names import words_of

BATCH_NAME = re.compile(
    r"(.* )?(batch|plate|run|lot|site|cent(re|er)|cohort|flow ?cell|lane|slide|chip)"
    r"( ?(id|name|number|no|nr))?"
)


def confounded_batches(grid: Grid, roles: Roles, free: Iterable[int]) -> list[int]:
    """Warn of --batch, and of columns named like a batch, where they are confounded with class."""
    if "label" not in roles.texts:
        return []
    # A cheap search comes first, because `words_of` is slow on the names of a wide table.
    hint = re.compile("batch|plate|run|lot|site|cent|cohort|cell|lane|slide|chip", re.IGNORECASE)
    named = [j for j in [*free, *roles.columns.values()] if hint.search(grid.names[j])]
    named = [j for j in named if BATCH_NAME.fullmatch(words_of(grid.names[j]))][:20]
    given = [roles.columns["batch"]] if "batch" in roles.columns else []
    candidates = [j for j in dict.fromkeys(given + named) if j != roles.columns["label"]]
    found = [j for j in candidates if _confounded(grid.column(j), roles.texts["label"])]
    grid.warnings += [
        f"Class and batch cannot be told apart: the classes share no, or hardly any, value of "
        f"{grid.names[j]!r}. Any difference between them may be a batch effect, and no analysis "
        "can correct that; measure some samples of each class in the same batches."
        for j in found[:3]
    ]
    return found


def _confounded(batches: list[str], labels: list[str]) -> bool:
    samples = pd.DataFrame({"batch": batches, "label": labels}, dtype=object)
    samples = samples[~samples.batch.isin(ABSENT) & (samples.label != "")]
    mixed = samples.groupby("batch").label.transform("nunique") > 1
    n_batches, shares = samples.batch.nunique(), samples.label.value_counts(normalize=True)
    if not 2 <= n_batches <= len(samples) / 2 or mixed.groupby(samples.label).mean().max() > 0.1:
        return False
    # Require p < 0.05, where two random samples share a class with probability shares @ shares.
    return bool((len(samples) - n_batches) * -math.log(shares @ shares) > math.log(20))
