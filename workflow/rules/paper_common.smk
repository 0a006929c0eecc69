# The lists of files and the settings that the rules in paper.smk use.

from sgmlvq.config.checking import part
from sgmlvq.config.l0 import TippingTest

TEST = plain(part(TippingTest, settings.tipping))
FOLD_FILES = [
    FOLD / file
    for file in ("split.json", "preprocessing.json", "trace.csv", "path.npz", "tipping.json")
]


def training(wildcards):
    stop, dataset = settings.tipping.stop_at, CATALOGUE.get(wildcards.dataset)
    return {
        "paper": plain(settings.paper),
        "stand_in": dataset and dataset.stand_in,
        "stop": None if stop is None else {**TEST, "levels": [stop]},
    }


def figure_design(wildcards):
    return {
        "title": title(settings, wildcards.dataset),
        "repeats": settings.n_repeats,
        "folds": settings.folds,
        "window": settings.tipping.window,
    }


def results_of(name):
    """Return the files of a data set that the provenance lists, and those of the whole run."""
    patterns = [
        *TABLE,
        STUDY / "folds/repeat-{repeat}/splits.json",
        *FOLD_FILES,
        OUT / "figures/{dataset}",
        *(OUT / file for file in ("table1.csv", "table1.md", "table1.tex", "runs.csv")),
        *(OUT / file for file in ("settings.yaml", "report.html")),
    ]
    return list(dict.fromkeys(expand(patterns, dataset=name, repeat=REPEATS, fold=FOLDS)))


def shown(path):
    """Mark a table for Snakemake's own report."""
    return report(path, "../captions/table.rst", category="Tables", labels={"file": path.name})
