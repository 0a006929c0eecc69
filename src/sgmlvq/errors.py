"""The one error that means "the user can mend this"."""


class InputError(ValueError):
    """Bad data or settings. The message names the cause, and is shown without a traceback."""
