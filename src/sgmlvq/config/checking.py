"""From plain values to checked settings, or to an error that names the setting."""

import difflib
from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar, cast

from sgmlvq.config.declare import Section
from sgmlvq.errors import InputError

S = TypeVar("S", bound=Section)


@cache
def adapter(section: type) -> Any:
    """Return pydantic's validator of a section, which also makes its JSON schema."""
    from pydantic import TypeAdapter

    return TypeAdapter(section)


def check(section: type[S], given: Mapping[str, Any]) -> S:
    """Return the section with the `given` values, converted to their types, over its defaults."""
    from pydantic import ValidationError

    try:
        checked: S = adapter(cast(type, section)).validate_python(given)
    except ValidationError as error:
        raise InputError(_message(section, given, error.errors())) from None
    return checked


def part(section: type[S], whole: Section) -> S:
    """Return those of the settings in `whole` that belong to one of its base classes."""
    return section(**{each.name: getattr(whole, each.name) for each in fields(section)})


def plain(settings: Section) -> dict[str, Any]:
    """Return the settings as the dictionaries and lists that YAML and JSON hold."""
    return dict(
        adapter(cast(type, type(settings))).dump_python(settings, mode="json", warnings=False)
    )


def changed(settings: Section, base: Section) -> dict[str, Any]:
    """Return, as plain values, the settings that differ from those in `base`."""
    before = plain(base)
    return {key: value for key, value in plain(settings).items() if value != before[key]}


def _keys(given: Any, location: tuple[Any, ...]) -> list[str]:
    """Return the keys in an error's location, which also names the branches of unions."""
    keys = []
    for key in location:
        if isinstance(given, Mapping) and key in given:
            keys.append(str(key))
            given = given[key]
    return keys


def _known(section: type, location: tuple[Any, ...]) -> list[str]:
    """Return the names that the section at this location has."""
    whole = schema = adapter(section).json_schema()
    for key in location:
        schema = schema.get("properties", {}).get(key) or schema["additionalProperties"]
        schema = whole["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    return list(schema["properties"])


def _message(section: type[Section], given: Mapping[str, Any], errors: list[Any]) -> str:
    first = errors[0]
    keys = _keys(given, first["loc"])
    place = ".".join(keys)
    if first["type"] in ("unexpected_keyword_argument", "invalid_key"):
        known = _known(section, first["loc"][:-1])
        close = difflib.get_close_matches(keys[-1], known, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"the keys there are {', '.join(known)}."
        return f"Unknown setting {place!r}; {hint}"
    if first["type"] == "missing":
        return f"The setting {place} lacks {first['loc'][-1]!r}, which is required."
    # A union fails once for each of its branches.
    same = (error["msg"] for error in errors if _keys(given, error["loc"]) == keys)
    wanted = " or ".join(dict.fromkeys(text.partition(" should ")[2] or text for text in same))
    return (
        f"The setting {place} must {wanted.replace('tuple', 'list')}; got {first['input']!r:.200}."
    )
