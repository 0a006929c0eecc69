"""What each scenario trains and tests, which ones share their training, and where their files lie.

Wherever a scenario's name is asked for, None stands for the run's own settings.
"""

from pathlib import Path

from sgmlvq.config.checking import changed, part, plain
from sgmlvq.config.l0 import Schedule, TippingTest
from sgmlvq.config.paper import Scenario
from sgmlvq.config.run import Settings
from sgmlvq.io.catalogue import CATALOGUE
from sgmlvq.paper.records import PathFiles, RunFiles
from sgmlvq.paper.training import Training
from sgmlvq.runs.folder import Folder


def scenario_of(settings: Settings, name: str | None) -> Scenario:
    """Return the settings of a scenario."""
    if name is None:
        return Scenario(paper=settings.paper, tipping=settings.tipping)
    return settings.scenarios[name]


def tipping_test(settings: Settings, name: str | None = None) -> TippingTest:
    """Return a scenario's test for tipping points."""
    return part(TippingTest, scenario_of(settings, name).tipping)


def training_of(settings: Settings, dataset: str, name: str | None = None) -> Training:
    """Return how a scenario trains on a data set.

    A table's own form of the model, such as its `rank`, overrides `paper`. A scenario overrides
    both.
    """
    scenario, table_keys = scenario_of(settings, name), settings.paper_keys(dataset)
    layers = plain(settings.paper) | table_keys | changed(scenario.paper, settings.paper)
    stop_at = scenario.tipping.stop_at
    stop = None if stop_at is None else plain(tipping_test(settings, name)) | {"levels": [stop_at]}
    return Training(
        schedule={key: layers[key] for key in plain(Schedule())},
        priors=scenario.paper.priors,
        table_keys=table_keys,
        stand_in=CATALOGUE[dataset].stand_in if dataset in CATALOGUE else None,
        stop=stop,
        unseen=scenario.unseen,
    )


def trained_by(settings: Settings, dataset: str, name: str | None) -> str | None:
    """Return whose paths a scenario tests: those of the first one that trains in the same way."""
    own, candidates = training_of(settings, dataset, name), (None, *settings.scenarios)
    return next(other for other in candidates if training_of(settings, dataset, other) == own)


def study_of(results: Path, dataset: str, name: str | None = None) -> Folder:
    """Return where a scenario's folds lie. Only the run's own folder has the table and splits."""
    return Folder(
        results / "paper" / dataset if name is None else results / "scenarios" / name / dataset
    )


def run_files(
    results: Path, settings: Settings, dataset: str, name: str | None = None
) -> list[RunFiles]:
    """Return the files of a scenario's runs on a data set, by repeat and fold."""
    trained = study_of(results, dataset, trained_by(settings, dataset, name))
    return [
        RunFiles(PathFiles.inside(trained.fold(repeat, fold)), folder / "tipping.json")
        for repeat, fold, folder in study_of(results, dataset, name).folds(
            settings.n_repeats, settings.folds
        )
    ]


def point_files(results: Path, settings: Settings, name: str | None = None) -> list[Path]:
    """Return every `tipping.json` of a scenario, by data set, repeat and fold."""
    by_dataset = (run_files(results, settings, dataset, name) for dataset in settings.datasets)
    return [run.points for runs in by_dataset for run in runs]
