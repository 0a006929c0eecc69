"""The settings that say how to read a table."""

from dataclasses import dataclass
from typing import Literal

from sgmlvq.config.declare import Names, Nullable, Section, setting


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Section):
    """The flags that `inspect`, `run` and `predict` share, and the keys of a table."""

    label: str | None = setting(None, "The column, or row, that holds the classes.", "COL")
    samples: str | None = setting(
        None, "A sample sheet, which is joined to the table by sample name.", "SHEET"
    )
    group: str | None = setting(
        None, "The column that says which samples belong together, such as one patient's.", "COL"
    )
    batch: str | None = setting(None, "The column of each sample's batch, plate or site.", "COL")
    id: str | None = setting(None, "The column that names the samples.", "COL")
    drop: Names = setting((), "Columns to leave out.", "COL")
    keep: Names = setting(
        (), "Columns to use although they were set aside, or are in the sample sheet.", "COL"
    )
    classes: Names = setting((), "Use only the samples of these classes.", "CLASS")
    worksheet: str | None = setting(
        None, "The worksheet of a workbook. By default, the one that holds the label.", "NAME"
    )
    decimal: Nullable[Literal[".", ","]] = setting(
        None, "The decimal mark, where the file leaves it open.", ""
    )
    encoding: str | None = setting(
        None, "The text encoding, if it is neither Unicode nor Windows-1252.", "NAME"
    )
