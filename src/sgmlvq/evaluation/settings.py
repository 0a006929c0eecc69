"""`settings.yaml`: the effective settings of a run, as a configuration that repeats it."""

from pathlib import Path, PurePath
from typing import Any

import yaml

from sgmlvq.config.checking import plain
from sgmlvq.config.run import Settings
from sgmlvq.errors import InputError
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.io.files import DamagedError

FILE = "settings.yaml"


def settings_text(settings: Settings, names: tuple[str, ...]) -> str:
    """Return the settings that concern these data sets, without any folder's name."""
    whole: dict[str, Any] = plain(settings)
    whole |= {"datasets": list(names), "nested": plain(settings.study(names[0]))}
    sections = ("paper", "tipping") if settings.protocol == "paper" else ("nested",)
    content = {key: whole[key] for key in ("protocol", "datasets", "repeats", "folds", "seed")}
    content |= {key: whole[key] for key in sections} | {"tables": {}}
    for name in filter(settings.tables.__contains__, names):
        table = {"data": settings.tables[name].data, **plain(settings.reading(name))}
        files = {key: PurePath(table[key]).name for key in ("data", "samples") if table[key]}
        content["tables"][name] = table | files
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)


def read_settings(folder: Path) -> Settings:
    """Return the settings that the run in `folder` saved."""
    try:
        return Settings.of(yaml.safe_load((folder / FILE).read_bytes()))
    except yaml.YAMLError:
        raise DamagedError(folder / FILE, "it is not YAML") from None
    except InputError as error:
        raise DamagedError(folder / FILE, str(error).rstrip(".")) from None


def title(settings: Settings, name: str) -> str:
    """Return what tables and figures call a data set."""
    return name if name in settings.tables else CATALOGUE[name].title
