"""Checks of the design: pairs that were not declared, and what goes together with the class."""

from collections.abc import Iterator

from sgmlvq.checks.finding import Finding
from sgmlvq.config.fitting import FitOptions
from sgmlvq.names import listed
from sgmlvq.stats.codes import numbered
from sgmlvq.stats.confirmation import mostly_mixed
from sgmlvq.stats.design import confounding, unmixed_classes
from sgmlvq.table import Table


def undeclared_pairs(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Suggest --paired where most groups hold several classes."""
    if (
        table.labels
        and not table.paired
        and mostly_mixed(numbered(table.labels), numbered(table.groups))
    ):
        yield Finding(
            "Most groups hold samples of several classes. To compare them within each subject, "
            "which can reveal far weaker markers, name their column with --paired.",
            "note",
        )


def inseparable(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Find classes that share no batch with the others, so that nothing can be compared."""
    labels, classes = numbered(table.labels), table.classes
    batches = confounding(labels, numbered(table.batches)) if table.labels else None
    if batches is None or not len(alone := unmixed_classes(labels, batches)):
        return
    columns = [name for name in (table.reading.get("batch"), table.decision("batch")) if name]
    others = " Or compare only the others, with --classes." * (len(classes) - len(alone) > 1)
    yield Finding(
        "Class and batch cannot be told apart: hardly any sample of "
        f"{' or '.join(repr(classes[k]) for k in alone)} shares its {listed(columns) or 'batch'} "
        "with another class. Any difference may be a batch effect, and no analysis can correct "
        f"that. Measure some samples of each class in the same batches.{others}",
        "inseparable",
    )


def corrected_signal(table: Table, options: FitOptions) -> Iterator[Finding]:
    """Warn that correcting batches which differ in their classes removes real signal."""
    labels, batches = numbered(table.labels), numbered(table.batches)
    if options.correct_batches and table.labels and confounding(labels, batches) is not None:
        yield Finding(
            "Class and batch go together, so --correct-batches removes real signal along with each "
            "batch's offset. The scores may understate the markers."
        )
