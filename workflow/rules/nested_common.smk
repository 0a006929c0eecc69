# The lists of files and the settings that the rules in nested.smk use.

from dataclasses import replace

from sgmlvq.runs.folder import ALWAYS_DRAWN, FOLD_FILES, L0_FILES, STUDY_FIGURES

CHECKED = STUDY / "checks.json"

# A small table's fold takes less time than starting a process, so one job fits a whole repeat.
JOB_FOLDS = FOLDS if needs.all_small() else ["{fold}"]
FIT_LOG = "fit-repeat-{repeat}" + ("" if needs.all_small() else "-fold-{fold}")


def fit_settings(name):
    """Return the settings without those that no fit depends on, so that they rerun none."""
    options = settings.study(name)
    unused = {"permutations": 0, "learning_curve": False}
    unused |= {} if options.confirmed_only else {"fdr": type(options).fdr}
    tables = {name: replace(settings.tables[name], **unused)} if name in settings.tables else {}
    return replace(settings, repeats=1, nested=replace(settings.nested, **unused), tables=tables)


def study_options(wildcards):
    name = plan.dataset(wildcards)
    return plain(fit_settings(name).study(name))


def first_repeat(wildcards):
    name = plan.dataset(wildcards)
    return settings_text(fit_settings(name), (name,))


def lost(files):
    return lambda wildcards: guard.lacks(plan.root(plan.dataset(wildcards)), files)


def several_tables(name):
    return settings.tables[name].several if name in settings.tables else []


def refits_in_job(wildcards):
    """Return how many fits a job of the rule `refit` has."""
    each = 2 * len(several_tables(plan.dataset(wildcards))) if wildcards.kind == "tables" else 3
    return each * len(FOLDS)


def fits_of(name):
    """Return the files that a data set's summary is made from."""
    patterns = [CHECKED, STUDY / "model.json", STUDY / "path.json"]
    patterns += [FOLD / file for file in FOLD_FILES]
    if name in settings.tables and settings.tables[name].batch not in (None, "none"):
        patterns.append(STUDY / "folds/batches.json")
    options = settings.study(name)
    patterns += [STUDY / f"permutations/{number}.json" for number in range(options.permutations)]
    if options.learning_curve:
        patterns.append(STUDY / "folds/repeat-{repeat}/learning_curve.json")
    for table in several_tables(name):
        patterns += [STUDY / "without" / table / file for file in FOLD_FILES[:2]]
        patterns.append(STUDY / "folds/repeat-{repeat}/tables.json")
    return list(dict.fromkeys(expand(patterns, dataset=name, repeat=REPEATS, fold=FOLDS)))


def results_of(name):
    """Return the files that every study has, all of which its provenance lists."""
    patterns = [
        *TABLE,
        STUDY / "folds/repeat-{repeat}/splits.json",
        *(STUDY / file for file in ("settings.yaml", "summary.json", "panel.csv")),
        *(STUDY / file for file in ("predictions.csv", "report.html")),
        *figure_files(STUDY / "figures", STUDY_FIGURES[:ALWAYS_DRAWN]),
    ]
    return [*dict.fromkeys(expand(patterns, dataset=name, repeat=REPEATS)), *fits_of(name)]


def shown(path, caption, category="Tables"):
    """Mark an output for Snakemake's own report."""
    where = {"category": category, "subcategory": DATASET or "nested"}
    return report(path, f"../captions/{caption}.rst", labels={"file": path.name}, **where)
