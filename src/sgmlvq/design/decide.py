"""The one step in which a study decides its groups and batches, and what is no measurement.

`Table.design` is its record. `sgmlvq.design.kinds` has the part on the kind of values.
"""

import math
import re
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sgmlvq.core.state import Array
from sgmlvq.design.kinds import with_kinds
from sgmlvq.errors import UndecidedError
from sgmlvq.names import LABEL_WORDS, Index, counted, flag, listed, split_lists, words_of
from sgmlvq.options import FitOptions, ReadOptions
from sgmlvq.stats.codes import cross_table, numbered
from sgmlvq.stats.copies import copies
from sgmlvq.stats.design import goes_with_class
from sgmlvq.table import Decision, Table


def with_design(table: Table, reading: ReadOptions, fitting: FitOptions) -> Table:
    """Decide whatever the settings leave open.

    Parameters
    ----------
    table : Table
        As the reader gives it. Without labels, only what needs none is decided.
    reading, fitting : ReadOptions, FitOptions

    Returns
    -------
    Table
        With its groups, batches and kinds of values, and without the columns that are no
        measurements. Where the table cannot tell, `design` has a decision without a value.
    """
    table = without_non_measurements(table, fitting)
    table = with_groups(table, reading)
    table = with_batches(table, reading, fitting)
    table = with_kinds(table, reading, fitting)
    # Prediction scores new samples by the same columns, where a table has them.
    inferred = {role: name for role in ("group", "batch") if (name := table.decision(role))}
    return replace(table, candidates=None, reading=table.reading | {"inferred": inferred})


def stops(table: Table) -> list[Decision]:
    """Return the questions that the table leaves open."""
    return [decision for decision in table.design if decision["value"] is None]


def refuse_undecided(table: Table) -> None:
    """Raise `UndecidedError` if a study of this table could give a false finding."""
    for stop in stops(table):
        raise UndecidedError(stop["reason"], stop["flags"])


#: What the design has in place of a column's name, where the values themselves gave the groups.
COPIES = "copies"


def with_groups(table: Table, reading: ReadOptions) -> Table:
    """Join the samples of one subject, and any copies, into groups."""
    if reading.group == "none":
        return table
    groups = np.arange(len(table.values)) if table.groups is None else numbered(table.groups)
    subjects = {} if table.groups else table.candidate_texts(batches=False)
    links = {name: _alike(texts) for name, texts in subjects.items()}
    links[COPIES], why = copies(table.values, numbered(table.labels)), {}
    for name, pairs in links.items():
        joined = _joined(groups, pairs)
        if fewer := int(groups.max() - joined.max()):
            groups, where = joined, "the sample names show" if "(*)" in name else f"{name!r} shows"
            why[name] = f"{where} that some samples come from the same subject"
            if name == COPIES:
                why[name] = f"{counted(fewer, 'sample')} repeated another, exactly or nearly"
    if not why:
        return table
    because = " and ".join(why.values())
    if reading.group is None or table.paired:
        reason = (
            f"The scores would be too high, because {because}. A model would be tested on what it "
            "had learned."
        )
        ways = [flag("group", "auto")] * (not table.paired)
        return table.decided("group", None, reason, *ways, flag("group", "none"))
    names, columns = np.array(table.groups or table.samples), [n for n in why if n in subjects]
    if columns:
        own = subjects[columns[0]]
        names = np.where(own == "", np.char.add("sample ", names), own)
    firsts = np.unique(groups, return_index=True)[1]
    table = replace(table, groups=tuple(names[firsts][groups].tolist()))
    reason = (
        f"The samples form {counted(len(firsts), 'group')}, because {because}. A model is never "
        "tested on a group that it was trained on."
    )
    return table.decided("group", " + ".join(why), reason, flag("group", "none"))


def _alike(texts: Array) -> Array:
    """Return pairs of rows that link all samples with the same text. An empty one links none."""
    firsts, members = np.unique(texts, return_index=True, return_inverse=True)[1:]
    rows = np.flatnonzero(texts != "")
    return np.column_stack([rows, firsts[members][rows]])


def _joined(groups: Array, pairs: Array) -> Array:
    """Return the groups after joining those that a pair of rows links."""
    size = int(groups.max()) + 1
    links = coo_array((np.ones(len(pairs)), tuple(groups[pairs].T)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][groups], np.intp)


_UNKNOWN = "unknown"


def with_batches(table: Table, reading: ReadOptions, fitting: FitOptions) -> Table:
    """Take as the batch every candidate that goes with the class, or else the coarsest one."""
    if reading.batch == "none":
        return table
    named = {
        name: np.where(texts == "", _UNKNOWN, texts)
        for name, texts in table.candidate_texts(batches=True).items()
        if len(set(texts) - {""}) > 1
    }
    named = dict(sorted(named.items(), key=lambda entry: len(set(entry[1]))))
    # A model can learn who was measured, just as it can learn where.
    measured = {
        f"{name}:*": np.where(np.isin(table.samples, absent), f"lacks {name}", f"has {name}")
        for name, absent in table.lacking.items()
    }
    batches: Array | None = None if table.batches is None else np.array(table.batches)
    chosen = []
    for name, texts in (named | measured).items() if table.labels else ():
        if goes_with_class(numbered(table.labels), texts, batches):
            chosen.append(name)
            batches = texts if batches is None else np.char.add(np.char.add(batches, " / "), texts)
    what = " and ".join(
        f"having the table {name[:-2]!r}" if name in measured else repr(name) for name in chosen
    )
    if chosen and (reading.batch is None or (fitting.correct_batches and table.batches)):
        reason = (
            f"The class goes together with {what}, which the settings do not treat as a batch. "
            "A model could then score well by recognising the batch alone."
        )
        way = flag("batch", chosen[0] if chosen[0] in named else "auto")
        return table.decided("batch", None, reason, way, flag("batch", "none"))
    if chosen:
        reason = (
            f"The class goes together with {what}, so that counts as the batch, and the scores "
            "compare samples only within a batch."
        )
    elif named and reading.batch == "auto":
        chosen = list(named)[:1]
        batches, reason = named[chosen[0]], f"{chosen[0]!r} is the batch, because of its name."
    else:
        return table
    table = replace(table, batches=tuple(np.asarray(batches).tolist()))
    return table.decided("batch", " + ".join(chosen), reason, flag("batch", "none"))


_FOLLOW_UP = re.compile(
    r"(.* )?(fu|f u|follow ?up|surv(ival)?|os|pfs|dfs|rfs|dss|efs|dmfs|event|censor(ing)?) ?"
    r"(time|duration|days?|weeks|months?|years?)( .*)?|follow ?up|(overall )?survival|tte"
    r"|(time|days|weeks|months|years) (to|until|of) (death|event|last|relapse|recurrence"
    r"|progression|follow).*"
)
_TIME = re.compile(r"(time|duration|days|weeks|months|years)( (in )?(days|weeks|months|years))?")
_EVENT = re.compile(
    r"\b(status|event|outcome|death|dead|died|deceased|alive|censor\w*|cens|relapse\w*|recur\w*"
    r"|progress\w*|surviv\w*|mortality|vital|os|pfs|dfs|rfs)\b"
)
#: A name made of these words alone says which class a sample is in.
_OF_A_LABEL = {
    *LABEL_WORDS, "dx", "disease", "health", "state", "phenotype", "case", "control", "category",
    "type", "sample", "patient", "clinical", "final", "code", "name", "text", "bin", "binary",
    "num", "numeric", "is", "has",
}  # fmt: skip
#: Levels that say so too, whatever the classes are called.
_HEALTHY = {"healthy", "control", "controls", "ctrl", "case", "cases"}
#: Two unrelated columns can share these.
_ANSWERS = {"yes", "no", "true", "false", "pos", "neg", "positive", "negative", "high", "low"}
#: A category with a telling name may disagree with the label in this share of what guessing does.
_NEARLY = 0.25


def without_non_measurements(table: Table, fitting: FitOptions) -> Table:
    """Set aside follow-up times and restatements of the label. Stop at any other exact match."""
    if not table.labels or len(set(table.labels)) < 2:
        return table
    index, labels = Index(table.features), numbered(table.labels)
    asked = {
        table.features[j] for name in split_lists(fitting.required) for j in index.select(name)
    }
    asked.update(table.clinical)
    aside = {name: why for name, why in _follow_up_times(table).items() if name not in asked}
    suspects = [name for name in _few_levels(table, labels.max() + 1) if name not in asked]
    for name in suspects:
        errors, surprise = _agreement(table.values[:, table.positions[name]], labels)
        if (
            errors <= _NEARLY
            and surprise > math.log(20)
            and _restates(table, _bare(table, name), table.levels.get(name, ()))
        ):
            aside[name] = f"{name!r} was set aside, because it restates the label."
        elif errors == 0 and surprise > math.log(1000 * len(suspects)):
            reason = (
                f"The column {name!r} matches the label exactly. It could be a batch such as a "
                "scanner, a consequence of the diagnosis, or a true marker such as a mutation."
            )
            ways = (flag(setting, name) for setting in ("batch", "drop", "keep"))
            table = table.decided("keep", None, reason, *ways)
    for name, reason in aside.items():
        table = table.decided("drop", name, reason, flag("keep", name))
    if aside:
        table = table.take(None, [name for name in table.features if name not in aside])
    return _noting_separators(_without_label_as_batch(table))


def _without_label_as_batch(table: Table) -> Table:
    """A `cohort` of cases and controls is the label again, and no batch."""
    if (others := table.candidates) is None:
        return table
    labels = numbered(table.labels)
    same = [
        name
        for name, column in zip(others.features, others.values.T, strict=True)
        if len(others.levels[name]) == labels.max() + 1
        and _agreement(column, labels)[0] == 0
        and "cohort" in words_of(name)
        and _restates(table, "", others.levels[name])
    ]
    return replace(
        table, candidates=others.take(None, [n for n in others.features if n not in same])
    )


def _noting_separators(table: Table) -> Table:
    """Name the numbers whose ranges in the classes do not overlap. They stay markers."""
    labels = numbered(table.labels)
    sizes = np.bincount(labels).tolist()
    orders = math.lgamma(len(sizes) + 1) + sum(math.lgamma(size + 1) for size in sizes)
    if math.lgamma(len(labels) + 1) - orders < math.log(1e4 * len(table.features)):
        return table  # In so few samples, some feature does that by chance.
    parts = (table.values[labels == k] for k in range(len(sizes)))
    lows, highs = np.sort([(np.fmin.reduce(p), np.fmax.reduce(p)) for p in parts], axis=0).swapaxes(
        0, 1
    )
    apart = np.flatnonzero((lows[1:] > highs[:-1]).all(axis=0) & (table.n_levels == 0))
    apart = apart[
        np.isnan(table.values[:, apart]).mean(axis=0) < 0.5
    ]  # A few values prove nothing.
    note = (
        f"The classes do not overlap at all in {listed(table.features[j] for j in apart)}. If such "
        "a column defines the diagnosis, leave it out with --drop."
    )
    return replace(table, notes=(*table.notes, note)) if len(apart) else table


def _bare(table: Table, feature: str) -> str:
    """Return a feature's words, without the name of its table."""
    return words_of(feature.partition(":")[2] or feature if table.tables else feature)


def _follow_up_times(table: Table) -> dict[str, str]:
    """Return why each time to an event is set aside. A plain `time` is one only beside an event."""
    classes = set(table.labels or ())
    said = words_of(" ".join([table.reading.get("label") or "", *classes]))
    is_event = len(classes) == 2 and _EVENT.search(said) is not None
    censoring = (
        " Censoring is ignored: a patient who left the study early counts as one without the event."
    )
    # A cheap search comes first, because `words_of` is slow on the names of a wide table.
    hint = re.compile("time|dur|day|week|month|year|follow|surv|tte", re.IGNORECASE)
    words = {name: _bare(table, name) for name in filter(hint.search, table.features)}
    return {
        name: f"{name!r} was set aside, because a time of follow-up is not known in advance."
        + censoring * is_event
        for name, own in words.items()
        if name not in table.levels
        and (_FOLLOW_UP.fullmatch(own) or (is_event and _TIME.fullmatch(own)))
    }


def _few_levels(table: Table, n_classes: int) -> list[str]:
    """Return the categories, and the numbers that have no more values than there are classes."""

    def few(values: Array) -> Array:
        ordered = np.sort(values, axis=0)
        return np.asarray((ordered[1:] > ordered[:-1]).sum(axis=0) < n_classes)

    likely = np.flatnonzero(few(table.values[: 8 * n_classes]))  # It spares sorting a whole table.
    coded = {*likely[few(table.values[:, likely])], *np.flatnonzero(table.n_levels)}
    return [table.features[j] for j in sorted(coded)]


def _agreement(column: Array, labels: Array) -> tuple[float, float]:
    """Return the errors of calling the class by the level, as a share of guessing, and -log p."""
    known = ~np.isnan(column)
    if known.mean() < 0.5:
        return 1.0, 0.0
    counts, rows = cross_table(column[known], labels[known]), int(known.sum())
    wrong, guessing = rows - counts.max(axis=1).sum(), rows - counts.sum(axis=0).max()
    shares = counts.sum(axis=0) / rows
    surprise = -(rows - len(counts) - 3 * wrong) * math.log(shares @ shares)
    return (wrong / guessing if guessing else 1.0), surprise


def _restates(table: Table, name: str, levels: tuple[str, ...]) -> bool:
    """Whether a column's name or levels are in the words of the table's label."""

    def words(*texts: str) -> set[str]:
        return set(re.findall(r"[^\W\d]{2,}", words_of(" ".join(texts)))) - _ANSWERS

    own, classes = words(name), words(*set(table.labels or ()))
    telling = (classes | words(table.reading.get("label") or "")) - _OF_A_LABEL
    by_name = own & {*telling, "diagnosis", "dx"} or (own and own <= _OF_A_LABEL)
    return bool(by_name or words(*levels) & (classes | _HEALTHY))
