# The lists of files and the settings that the rules in paper.smk and scenarios.smk use.

from dataclasses import asdict

from sgmlvq.paper import scenarios
from sgmlvq.store.folder import PAPER_FIGURES

SCENARIOS = list(settings.scenarios)
SCENARIO_FOLD = OUT / "scenarios/{scenario}/{dataset}/folds/repeat-{repeat}/fold-{fold}"
PATH_FILES = {
    "split": "split.json",
    "preprocessing": "preprocessing.json",
    "trace": "trace.csv",
    "path": "path.npz",
}
RUN_FILES = {**PATH_FILES, "points": "tipping.json"}
FIGURES = figure_files(OUT / "figures/{dataset}", PAPER_FIGURES)
SENSITIVITY = [OUT / f"sensitivity.{ending}" for ending in ("csv", "png", "svg") if SCENARIOS]

PRIORS = sorted(
    {name for each in (settings, *settings.scenarios.values()) for name in each.paper.priors}
)
BUNDLES = {name: list(settings.paper_keys(name).get("bundles", ())) for name in DATASETS}
MATCHED_PRIORS = [OUT / "paper/priors.json"] if PRIORS else []


def training(wildcards):
    scenario = getattr(wildcards, "scenario", None)
    return asdict(scenarios.training_of(settings, wildcards.dataset, scenario))


def tipping_test(wildcards):
    return plain(scenarios.tipping_test(settings, getattr(wildcards, "scenario", None)))


def figure_design(wildcards):
    return {
        "title": title(settings, wildcards.dataset),
        "folds": settings.folds,
        "window": settings.tipping.window,
    }


def every_fold(files, **wildcards):
    """Return a list for each kind of file, by data set (if they are given), repeat and fold."""
    places = {**wildcards, "repeat": REPEATS, "fold": FOLDS}
    return {kind: expand(FOLD / file, **places, allow_missing=True) for kind, file in files.items()}


def tested_paths(wildcards):
    """Return the files of the training that a scenario tests, which may be another scenario's."""
    runs = scenarios.run_files(OUT, settings, wildcards.dataset, wildcards.scenario)
    return {kind: [getattr(run.training, kind) for run in runs] for kind in PATH_FILES}


def results_of(name):
    """Return the files of a data set that the provenance lists, and those of the whole run."""
    patterns = [
        *TABLE,
        STUDY / "folds/repeat-{repeat}/splits.json",
        *FIGURES,
        *(OUT / file for file in ("table1.csv", "table1.md", "table1.tex", "runs.csv")),
        *(OUT / file for file in ("settings.yaml", "report.html")),
    ]
    files = [*expand(patterns, dataset=name, repeat=REPEATS), *MATCHED_PRIORS, *SENSITIVITY]
    for scenario in (None, *SCENARIOS):
        for run in scenarios.run_files(OUT, settings, name, scenario):
            files += [*run.training, run.points]
    return list(dict.fromkeys(map(str, files)))


def shown(path):
    """Mark a table for Snakemake's own report."""
    return report(path, "../captions/table.rst", category="Tables", labels={"file": path.name})
