"""Which batches the samples were measured in, and whether those go together with the class."""

from dataclasses import replace

import numpy as np

from sgmlvq.config.fitting import FitOptions
from sgmlvq.config.reading import ReadOptions
from sgmlvq.core.state import Array
from sgmlvq.names import flag
from sgmlvq.stats.codes import numbered
from sgmlvq.stats.design import goes_with_class
from sgmlvq.table import Table

_UNKNOWN = "unknown"


def with_batches(table: Table, reading: ReadOptions, fitting: FitOptions) -> Table:
    """Take as the batch every candidate that goes with the class, or else the coarsest one."""
    if reading.batch == "none":
        return table
    named = {
        name: np.where(texts == "", _UNKNOWN, texts)
        for name, texts in table.candidate_texts(batches=True).items()
        if len(set(texts) - {""}) > 1
    }
    named = dict(sorted(named.items(), key=lambda entry: len(set(entry[1]))))
    # A model can learn who was measured, just as it can learn where.
    measured = {
        f"{name}:*": np.where(np.isin(table.samples, absent), f"lacks {name}", f"has {name}")
        for name, absent in table.lacking.items()
    }
    batches: Array | None = None if table.batches is None else np.array(table.batches)
    chosen = []
    for name, texts in (named | measured).items() if table.labels else ():
        if goes_with_class(numbered(table.labels), texts, batches):
            chosen.append(name)
            batches = texts if batches is None else np.char.add(np.char.add(batches, " / "), texts)
    what = " and ".join(
        f"having the table {name[:-2]!r}" if name in measured else repr(name) for name in chosen
    )
    if chosen and (reading.batch is None or (fitting.correct_batches and table.batches)):
        reason = (
            f"The class goes together with {what}, which the settings do not treat as a batch. "
            "A model could then score well by recognising the batch alone."
        )
        way = flag("batch", chosen[0] if chosen[0] in named else "auto")
        return table.decided("batch", None, reason, way, flag("batch", "none"))
    if chosen:
        reason = (
            f"The class goes together with {what}, so that counts as the batch, and the scores "
            "compare samples only within a batch."
        )
    elif named and reading.batch == "auto":
        chosen = list(named)[:1]
        batches, reason = named[chosen[0]], f"{chosen[0]!r} is the batch, because of its name."
    else:
        return table
    table = replace(table, batches=tuple(np.asarray(batches).tolist()))
    return table.decided("batch", " + ".join(chosen), reason, flag("batch", "none"))
