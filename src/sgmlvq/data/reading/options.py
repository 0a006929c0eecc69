"""What a user can say about a table. Imports nothing heavy, so that help answers at once."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. A field, its flag and its key in `config.yaml` share one name.

    Attributes
    ----------
    label : the column (or row) that holds the classes, in the table or in the sample sheet.
    samples : the path of a sample sheet, which is joined to the table by sample name.
    group : the column that says which samples belong together. Never a feature.
    batch : the column that says where or when a sample was measured. Never a feature.
    id : the column that names the samples.
    drop : columns to leave out.
    keep : columns to use as features although they would be set aside or stand in the sheet.
    classes : the classes to use; empty means all.
    worksheet : the worksheet of a workbook; by default the one that holds the label.
    decimal : the decimal mark, "." or ","; needed only where the file leaves it open.
    encoding : the text encoding; needed only where it is neither Unicode nor Windows-1252.
    """

    label: str | None = None
    samples: str | None = None
    group: str | None = None
    batch: str | None = None
    id: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    worksheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None
