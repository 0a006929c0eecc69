"""The one error that means "the user can mend this"."""


class InputError(ValueError):
    """Bad data or settings. The message names the cause, and is shown without a traceback."""


class UndecidedError(InputError):
    """The table cannot tell whether a result would be true. Each of `flags` is a way to go on."""

    def __init__(self, reason: str, flags: list[str]) -> None:
        super().__init__(
            f"{reason} Run again with {' or '.join(flags)}. In a configuration, set that key for "
            "this table, under tables."
        )
        self.reason, self.flags = reason, flags


class AbsentColumnsError(InputError):
    """A table lacks columns that a model needs."""

    def __init__(self, message: str, names: list[str]) -> None:
        super().__init__(message)
        self.names = names


class AbsentTablesError(InputError):
    """Of several tables, some that a model needs were not given."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(f"The model needs the table {' and the table '.join(map(repr, names))}.")
        self.names = names


def refusal(error: Exception) -> str:
    """Return a user's mistake, or a refusal by the file system, as one sentence."""
    if not isinstance(error, OSError):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}."
