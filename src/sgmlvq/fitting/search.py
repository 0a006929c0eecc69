"""The paths through one training part, from its screened features."""

from dataclasses import dataclass, replace

from sgmlvq.core.paths import Path
from sgmlvq.core.state import Array
from sgmlvq.fitting.screening import screen
from sgmlvq.fitting.shapes import shape_for, shortlist
from sgmlvq.fitting.task import Part, Task


@dataclass(frozen=True)
class Candidate:
    """A way to walk the path: the prototypes of each class, and whether costs order it."""

    counts: tuple[int, ...]
    thrifty: bool = True


class Search:
    """Screens `rows` once, for any number of candidates."""

    def __init__(self, task: Task, rows: Array, seed: int) -> None:
        self._task, self._rows, self._seed = task, rows, seed
        self.order = screen(task, rows)
        self._n_required = int(task.items.prices.required[self.order].sum())

    def walk(self, candidate: Candidate, largest: int = 0) -> tuple[Part, Path]:
        """Return the candidate's path, long enough for `largest` items, with its samples."""
        shape = shape_for(self._task, self._rows, candidate.counts, len(self.order))
        searched = self._n_required + shortlist(len(self._rows), shape.curved)
        part = self._task.part(self._rows, self.order[: max(searched, largest)])
        prices = replace(part.prices, thrifty=candidate.thrifty)
        return part, Path(part.samples, prices, shape, searched, self._seed)
