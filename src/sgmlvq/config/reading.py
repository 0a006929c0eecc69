"""The settings that say how to read a table."""

from dataclasses import dataclass
from typing import Literal

from sgmlvq.config.declare import Names, Nullable, Section, setting

Values = Literal["auto", "counts", "intensities", "logs", "ct", "mixed"]
_GROUP = (
    "The column that says which samples belong together, such as one patient's. A pattern such as "
    "'(*)_rep*' takes the group from the sample's name."
)
_BATCH = "The column of each sample's batch, plate or site."
_FOUND = " auto finds it in the table or the sheet, and none turns that off."


@dataclass(frozen=True, kw_only=True)
class CohortOptions(Section):
    """How to read any table, for training or for prediction."""

    label: str | None = setting(None, "The column, or row, that holds the classes.", "COL")
    samples: Nullable[str | tuple[str, ...]] = setting(
        None, "A sample sheet, which is joined to the table by sample name.", "SHEET"
    )
    group: Nullable[str] = setting(None, _GROUP, "COL")
    paired: Nullable[str] = setting(
        None,
        "The column of subjects who each gave samples of several classes. The model then works on "
        "differences within a subject. It implies --group.",
        "COL",
    )
    batch: Nullable[str] = setting(None, _BATCH, "COL")
    id: Nullable[str] = setting(None, "The column that names the samples.", "COL")
    long: Names = setting(
        (),
        "Read a row for each measurement, from these three columns. Technical replicates are "
        "averaged. The model keeps the columns' names.",
        "SAMPLE,FEATURE,VALUE",
    )
    drop: Names = setting((), "Columns to leave out. Patterns such as '_*' work too.", "COL")
    keep: Names = setting(
        (),
        "Columns to use although they were set aside or are in the sheet. They are never "
        "normalised. Patterns work too.",
        "COL",
    )
    classes: Names = setting((), "Use only the samples of these classes.", "CLASS")
    where: Names = setting(
        (), "Use only the samples with COL=VALUE, or with COL!=VALUE.", "COL=VALUE"
    )
    recode: Names = setting(
        (),
        "Read a word or code as a number, as low, as missing or as another word, in one column "
        "or in all. The model keeps these rules.",
        "[COL:]OLD=NEW",
    )
    subgroups: Names = setting(
        (),
        "Also give the scores for each level of these columns. A number is cut at its median, or "
        "at the values that follow it, as in age=18:65.",
        "COL[=CUTS]",
    )
    worksheet: Nullable[str] = setting(
        None, "The worksheet of a workbook. By default, the one that holds the label.", "NAME"
    )
    decimal: Nullable[Literal[".", ","]] = setting(
        None, "The decimal mark, where the file leaves it open.", ""
    )
    encoding: Nullable[str] = setting(
        None, "The text encoding, if it is neither Unicode nor Windows-1252.", "NAME"
    )

    @property
    def sheets(self) -> tuple[str, ...]:
        """The sample sheets, whether one was given or a list."""
        return (self.samples,) if isinstance(self.samples, str) else tuple(self.samples or ())


@dataclass(frozen=True, kw_only=True)
class ReadOptions(CohortOptions):
    """How to read the table of a study.

    A `group` or `batch` of None is off, as `none` is, but does not overrule a confounded design.
    """

    group: Nullable[str] = setting("auto", _GROUP + _FOUND, "COL")
    batch: Nullable[str] = setting("auto", _BATCH + _FOUND, "COL")
    values: Values | dict[str, Values] = setting(
        "auto",
        "What the values are: sequencing counts, intensities of one assay, their logarithms, qPCR "
        "cycles, or mixed measurements. auto recognises the plain cases. Of several tables, each "
        "can have its own kind.",
        "[NAME=]counts|intensities|logs|ct|mixed",
    )
    covariates: Names = setting(
        (),
        "Columns of the table or the sheet that are already known to matter, such as age. The "
        "study tests what the panel adds to them.",
        "COL",
    )
    scale: Names = setting(
        (), "Columns to normalise although their names, such as AGE, sound clinical.", "COL"
    )
    fold_column: Nullable[str] = setting(
        None, "The column that assigns each sample to an outer fold.", "COL"
    )
    annotations: Nullable[str] = setting(
        None,
        "Display names for the features: a table, a worksheet of the data's workbook, or a column "
        "of a table with features in rows.",
        "SOURCE",
    )

    @property
    def roles(self) -> dict[str, str]:
        """The columns that have a role, by the flag that names them."""
        named = {"label": self.label, "group": self.group, "batch": self.batch, "id": self.id}
        named["fold-column"] = self.fold_column
        for flag in "group", "batch":
            named[flag] = None if named[flag] in ("auto", "none") else named[flag]
        return {flag: name for flag, name in named.items() if name is not None}
