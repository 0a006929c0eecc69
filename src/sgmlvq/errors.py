"""The one error that means "the user can mend this"."""


class InputError(ValueError):
    """Bad data or settings. The message names the cause, and is shown without a traceback."""


class AbsentColumnsError(InputError):
    """A table lacks columns that a model needs."""


def refusal(error: Exception) -> str:
    """Return a user's mistake, or a refusal by the file system, as one sentence."""
    if not isinstance(error, OSError):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}."
