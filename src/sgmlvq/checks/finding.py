"""What a check says about a table."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """A sentence or two for the user, which name the cause and the remedy.

    Attributes
    ----------
    level : a `note` cannot change a study's conclusion, and a `warning` can. After a `void`
        finding, no score means anything, and the study presents no panel.
    features : if there are any, the finding is only a note unless the panel has one of them.
    """

    text: str
    level: Literal["note", "warning", "void"] = "warning"
    features: tuple[str, ...] = ()
