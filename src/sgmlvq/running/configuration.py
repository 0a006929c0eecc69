"""From Snakemake's `config` to checked settings, or to an error that names the key."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from math import isfinite
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator as Validator
from jsonschema.exceptions import best_match

from sgmlvq.data.catalogue import CATALOGUE
from sgmlvq.errors import InputError
from sgmlvq.names import listed
from sgmlvq.study.settings import Settings

SCHEMA = "workflow/schemas/config.schema.yaml"


def _readings(value: Any) -> list[Any]:
    """Return what a single value may have been meant as."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return [value, str(value), [str(value)]]
    if not isinstance(value, str):
        return [value]
    meanings: list[Any] = [value, *([None] if value == "None" else [])]
    for parse in (int, float, yaml.safe_load):
        with suppress(ValueError, yaml.YAMLError):
            meanings.append(parse(value))
    return [*meanings, [value]]


def _coerced(value: Any, schema: Mapping[str, Any]) -> Any:
    """Give values the types that the schema wants: `1e-3` and `--config` values arrive as text."""
    if isinstance(value, Mapping):
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {str(key): _coerced(entry, known.get(key, other)) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_coerced(entry, schema.get("items", {})) for entry in value]
    for reading in _readings(value):
        if isinstance(reading, float) and not isfinite(reading):
            continue
        if Validator(schema).is_valid(reading):
            whole = isinstance(reading, float) and "integer" in schema.get("type", ())
            return int(reading) if whole else reading
    return str(value) if isinstance(value, float) and not isfinite(value) else value


def _complaint(error: Any) -> str:
    place = ".".join(map(str, error.absolute_path))
    if error.validator != "additionalProperties":
        return f"Bad setting {place}: {error.message}."
    known = list(error.schema["properties"])
    key = next(key for key in error.instance if key not in known)
    close = difflib.get_close_matches(key, known, 1)
    hint = f"did you mean {close[0]!r}?" if close else f"the keys there are {listed(known, 40)}."
    return f"Unknown setting {f'{place}.{key}'.lstrip('.')!r}; {hint}"


def check(config: Mapping[str, Any], home: Path) -> Settings:
    """Validate `config` against the schema of the workflow in `home`."""
    schema = yaml.safe_load((home / SCHEMA).read_bytes())
    given = _coerced(config, schema)
    if error := best_match(Validator(schema).iter_errors(given)):
        raise InputError(_complaint(error))
    settings = Settings.of(given)
    if taken := [name for name in settings.tables if name in CATALOGUE]:
        raise InputError(f"Bad setting tables: {listed(taken)} is one of the paper's; rename it.")
    known = [*CATALOGUE, *settings.tables]
    if unknown := [name for name in settings.datasets if name not in known]:
        raise InputError(f"Bad setting datasets: {listed(unknown)} is none of {listed(known, 40)}.")
    return settings
