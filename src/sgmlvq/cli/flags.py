"""A command's flags, made from the declarations of its settings."""

import functools
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Annotated, Any, Literal, get_args, get_origin

import click

from sgmlvq.cli.pairs import numbers, pairs
from sgmlvq.config.declare import Section

Command = Callable[..., Any]


def _leaves(kind: Any) -> list[Any]:
    """Return the plain types within an annotation, and the values of its literals."""
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    inner = get_args(kind)[:1] if get_origin(kind) is Annotated else get_args(kind)
    return [leaf for each in inner for leaf in _leaves(each)] if inner else [kind]


def _alone_or_all(context: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> Any:
    return given[0] if len(given) == 1 else given


def _one_or_by_name(given: tuple[str, ...], flag: str) -> str | dict[str, str] | None:
    if any("=" in entry for entry in given):
        return dict(pairs((part for entry in given for part in entry.split(",")), flag))
    return given[-1] if given else None


def _option(setting: Field[Any]) -> Callable[[Command], Command]:
    flag, leaves = "--" + setting.name.replace("_", "-"), _leaves(setting.type)
    text, more = setting.metadata["description"], dict[str, Any]()
    if setting.type is bool:
        return click.option(flag, is_flag=True, default=None, help=text)
    if setting.metadata["flag"].startswith("[NAME=]"):
        more = {"multiple": True, "callback": lambda _, __, given: _one_or_by_name(given, flag)}
    elif (choices := [leaf for leaf in leaves if isinstance(leaf, str)]) and leaves[0] in choices:
        more = {"type": click.Choice(choices)}
    elif setting.default_factory is dict and float in leaves:
        text += " Repeat the flag, or give a table of names and numbers."
        more = {"multiple": True, "callback": lambda _, __, given: numbers(given, flag)}
    elif setting.default_factory is dict:
        more = {"multiple": True, "callback": lambda _, __, given: dict(pairs(given, flag))}
    elif isinstance(setting.default, tuple):
        text += " Repeat the flag for more."
        more = {"multiple": True}
    elif ... in leaves:  # one value or a list
        text += " Repeat the flag for more."
        more = {"multiple": True, "callback": _alone_or_all}
    else:  # a number that may also be a word is left to pydantic
        more = {"type": str if choices else leaves[0]}
    if isinstance(setting.default, str | int | float):
        text += f" Default: {setting.default}."
    return click.option(flag, metavar=setting.metadata["flag"] or None, help=text, **more)


def flags(section: type[Section], argument: str, *only: str) -> Callable[[Command], Command]:
    """Add a flag for each setting of `section` that declares one, or for `only` those named.

    The command gets those that the user gave as one dictionary, named `argument`.
    """
    settings = [each for each in fields(section) if each.metadata["flag"] is not None]
    settings = [each for each in settings if each.name in only or not only]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(*args: Any, **given: Any) -> Any:
            own = {each.name: given.pop(each.name) for each in settings}
            chosen = {name: value for name, value in own.items() if value not in (None, (), {})}
            return command(*args, **{argument: chosen}, **given)

        decorated: Command = gather
        for setting in reversed(settings):
            decorated = _option(setting)(decorated)
        return decorated

    return decorate
