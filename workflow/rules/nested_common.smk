# The lists of files and the settings that the rules in nested.smk use.

from dataclasses import replace

from sgmlvq.runs.folder import ALWAYS_DRAWN, FOLD_FILES, STUDY_FIGURES

CHECKED = STUDY / "checks.json"

# A small table's fold takes less time than starting a process, so one job fits a whole repeat.
JOB_FOLDS = FOLDS if needs.all_small() else ["{fold}"]
FIT_LOG = "fit-repeat-{repeat}" + ("" if needs.all_small() else "-fold-{fold}")


def study_options(wildcards):
    return plain(settings.study(plan.dataset(wildcards)))


def first_repeat(wildcards):
    """Return the settings with one repeat, so that adding repeats does not run the check again."""
    return settings_text(replace(settings, repeats=1), (plan.dataset(wildcards),))


def fits_of(name):
    """Return the files that a data set's summary is made from."""
    patterns = [CHECKED, STUDY / "model.json", STUDY / "path.json"]
    patterns += [FOLD / file for file in FOLD_FILES]
    if name in settings.tables and settings.tables[name].batch:
        patterns.append(STUDY / "folds/batches.json")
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
