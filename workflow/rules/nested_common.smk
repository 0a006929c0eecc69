# The lists of files and the settings that the rules in nested.smk use.

from dataclasses import replace

CHECKED = [] if plan.flat else STUDY / ".checked"

# A small table's fold takes less time than starting a process, so one job fits a whole repeat.
JOB_FOLDS = FOLDS if needs.all_small() else ["{fold}"]
FIT_LOG = "fit-repeat-{repeat}" + ("" if needs.all_small() else "-fold-{fold}")


def folds_of_job(file):
    return expand(FOLD / file, fold=JOB_FOLDS, allow_missing=True)


def all_folds(file):
    return expand(FOLD / file, repeat=REPEATS, fold=FOLDS, allow_missing=True)


def study_options(wildcards):
    return plain(settings.study(plan.dataset(wildcards)))


def first_repeat(wildcards):
    """Return the settings with one repeat, so that adding repeats does not run the check again."""
    return settings_text(replace(settings, repeats=1), (wildcards.dataset,))


def batch_fits(name):
    has_batches = name in settings.tables and settings.tables[name].batch
    return expand(STUDY / "folds/batches.json", dataset=name) if has_batches else []


def results_of(name):
    """Return the files that a data set's provenance lists."""
    patterns = [
        *TABLE,
        STUDY / "folds/repeat-{repeat}/splits.json",
        *(FOLD / file for file in ("split.json", "model.json", "path.json")),
        *(FOLD / file for file in ("predictions.csv", "baselines.json")),
        *(STUDY / file for file in ("settings.yaml", "model.json", "path.json", "summary.json")),
        *(STUDY / file for file in ("panel.csv", "predictions.csv", "figures", "report.html")),
    ]
    files = expand(patterns, dataset=name, repeat=REPEATS, fold=FOLDS)
    return [*dict.fromkeys(files), *batch_fits(name)]


def shown(path, caption, category="Tables"):
    """Mark an output for Snakemake's own report."""
    where = {"category": category, "subcategory": DATASET or "nested"}
    return report(path, f"../captions/{caption}.rst", labels={"file": path.name}, **where)
