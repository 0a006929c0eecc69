"""What a job asks of a cluster, from the size of its table."""

from dataclasses import dataclass
from math import ceil


@dataclass(frozen=True)
class Need:
    """Memory in MB and time in minutes: a fixed part, and a part for each million cells."""

    memory: float
    memory_by_cells: float
    minutes: float
    minutes_by_cells: float

    def mem_mb(self, cells: int, attempt: int) -> int:
        """Return the memory, doubled with each retry."""
        return ceil((self.memory + self.memory_by_cells * cells / 1e6) * 2.0 ** (attempt - 1))

    def runtime(self, cells: int, attempt: int) -> int:
        """Return the minutes, doubled with each retry."""
        return ceil((self.minutes + self.minutes_by_cells * cells / 1e6) * 2.0 ** (attempt - 1))


NEEDS = {
    "light": Need(400, 10, 1, 0.02),
    "reading": Need(600, 60, 5, 0.1),
    "training": Need(1000, 100, 2, 1),
    "reporting": Need(900, 40, 10, 0.5),
}
#: Folds of tables up to this many cells take seconds, and are sent to a cluster in groups.
SHORT = 2_000_000
