"""A run's effective settings: what `config.yaml` or the flags gave, over the defaults."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path, PurePath
from typing import Any

import yaml

from sgmlvq.core.schedule import Schedule, Test
from sgmlvq.data.catalogue import CATALOGUE
from sgmlvq.data.files import DamagedError, reading
from sgmlvq.data.reading.options import ReadOptions
from sgmlvq.fitting.options import FitOptions

FILE = "settings.yaml"
REPEATS = {"paper": 10, "nested": 3}
Section = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    """The keys of `config.yaml`. Sections are plain values, since jobs receive them as such."""

    protocol: str = "paper"
    datasets: tuple[str, ...] = ("wdbc", "wine")
    repeats: int = REPEATS["paper"]
    folds: int = 5
    seed: int = 0
    out: str = "results"
    mirror: str | None = None
    paper: Section = field(default_factory=lambda: {**asdict(Schedule()), "priors": {}})
    tipping: Section = field(default_factory=lambda: {**asdict(Test()), "stop_at": None})
    nested: Section = field(default_factory=lambda: {**asdict(FitOptions()), "positive": None})
    tables: dict[str, Section] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Settings":
        """Fill in the default of each key that is absent."""
        merged = vars(cls())
        for key, value in given.items():
            if value is not None:
                merged[key] = {**merged[key], **value} if isinstance(value, Mapping) else value
        merged["repeats"] = given.get("repeats") or REPEATS[merged["protocol"]]
        return cls(**{**merged, "datasets": tuple(merged["datasets"])})

    @classmethod
    def read(cls, folder: Path) -> "Settings":
        """Return the settings that a run saved."""
        with reading(folder / FILE):
            try:
                return cls.of(yaml.safe_load((folder / FILE).read_bytes()))
            except yaml.YAMLError:
                raise DamagedError(folder / FILE, "it is not YAML") from None

    def reading(self, name: str) -> Section:
        """Return the arguments of `ReadOptions` for one of the user's tables."""
        given = self.tables[name]
        return {f.name: given.get(f.name, f.default) for f in fields(ReadOptions)}

    def fitting(self, name: str) -> Section:
        """Return the arguments of `FitOptions` for a data set."""
        return {f.name: self._own(name, f.name) for f in fields(FitOptions)}

    def positive(self, name: str) -> str | None:
        """Return the class whose detection is the aim, if one was named."""
        return self._own(name, "positive")  # type: ignore[no-any-return]

    def _own(self, name: str, key: str) -> Any:
        return self.tables.get(name, {}).get(key, self.nested[key])

    def test(self) -> Section:
        """Return the arguments of `Test`."""
        return {key: value for key, value in self.tipping.items() if key != "stop_at"}

    def title(self, name: str) -> str:
        """Return what tables and figures call a data set."""
        return name if name in self.tables else CATALOGUE[name].title

    def saved(self, names: tuple[str, ...]) -> str:
        """Return a configuration that repeats the run on these data sets, without any folder."""
        content: Section = {"protocol": self.protocol, "datasets": names}
        content |= {"repeats": self.repeats, "folds": self.folds, "seed": self.seed}
        if self.protocol == "paper":
            content |= {"paper": self.paper, "tipping": self.tipping}
        else:
            content["nested"] = {**self.fitting(names[0]), "positive": self.positive(names[0])}
        content["tables"] = {}
        for name in filter(self.tables.__contains__, names):
            table = {"data": self.tables[name]["data"], **self.reading(name)}
            files = {key: PurePath(table[key]).name for key in ("data", "samples") if table[key]}
            content["tables"][name] = table | files
        return yaml.dump(content, Dumper=_Plain, sort_keys=False, allow_unicode=True)


class _Plain(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True
