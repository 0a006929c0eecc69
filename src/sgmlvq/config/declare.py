"""How a setting is declared: a typed field of a dataclass, with its help.

This imports no pydantic, so that `--help` and short jobs start quickly.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, TypeVar

from annotated_types import Ge, Gt, Le, Lt, MinLen

T = TypeVar("T")


@dataclass(frozen=True)
class _Before:
    """Converts a value before pydantic checks it, as `pydantic.BeforeValidator` does."""

    convert: Callable[[Any], Any]

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_before_validator_function(self.convert, handler(source))


#: A list, of which a single entry may be given alone.
Several = Annotated[
    tuple[T, ...], _Before(lambda v: [v] if isinstance(v, str | int | float) else v)
]
#: A value or nothing. Nested `--config` values arrive as text, `null` included.
Nullable = Annotated[T | None, _Before(lambda v: None if v in ("null", "None", "~") else v)]
Names = Several[str]
Count = Annotated[int, Ge(1)]
Amount = Annotated[float, Ge(0)]
Positive = Annotated[float, Gt(0)]
Share = Annotated[float, Ge(0), Le(1)]
OpenShare = Annotated[float, Gt(0), Lt(1)]
PrototypesPerClass = Count | Annotated[tuple[Count, ...], MinLen(1)]


@dataclass(frozen=True, kw_only=True)
class Section:
    """The base of a dataclass of settings. `sgmlvq.config.checking.check` makes one from input."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "allow_inf_nan": False,
        "coerce_numbers_to_str": True,
    }


def setting(default: Any, description: str, flag: str | None = None) -> Any:
    """Declare a setting.

    Parameters
    ----------
    default : object or callable
        A callable, such as `dict`, makes a new default each time. `dataclasses.MISSING` means
        that the setting must be given.
    description : str
        Whole sentences. They become the flag's help, and the comment in `config.yaml`.
    flag : str, optional
        Gives the setting a flag of its own name. The text names the flag's value, as `COL` does
        in `--label COL`; it is empty where the type lists the choices.
    """
    metadata = {"description": description, "flag": flag}
    if callable(default):
        return field(default_factory=default, metadata=metadata)
    return field(default=default, metadata=metadata)
