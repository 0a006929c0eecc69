"""Studies with their figures and page, each built once."""

from dataclasses import replace

import numpy as np
import pytest
from support import as_csv, command, nested_report, nested_study, paper_report, paper_study, planted

#: Only a model with several prototypes a class has every section and chart.
CURVED = {"prototypes_per_class": 2, "selector": "forward"}


def _reported(factory, made, **nested):
    root = factory.mktemp("nested")
    nested_study(root, made, nested={"baselines": "all", **nested})
    nested_report(root)
    return root


@pytest.fixture(scope="session")
def hostile_names():
    return (
        "=1+1", "<b>", "$x_1$", "{fold}", "{{ 7 * 7 }}", "../a", "IL-1β", "白细胞介素",
        "</script><img src=x onerror=alert(1)>", "a protein with a very long name " * 4 + "2",
    )  # fmt: skip


@pytest.fixture(scope="session")
def hostile(tmp_path_factory, hostile_names):
    """Three classes and a panel of all features, with names that beg to be interpreted."""
    made = planted(60, len(hostile_names), 5, shift=2.5)
    made.values[::3, 5:] += 2.5
    labels = ("_<i>" if row % 3 == 0 else ("$a^$", "'\"&amp;")[row % 2] for row in range(60))
    made = replace(made, features=hostile_names, labels=tuple(labels))
    made = replace(
        made, notes=("Set aside as text: '<u>'; --keep brings it back.",), warnings=("<s>!",)
    )
    return _reported(tmp_path_factory, made, max_features=len(hostile_names), **CURVED)


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    """CRP has gaps and a dear twin, IL6 follows the site, and a category is required."""
    made, rng = planted(90, 6, 2, 2.5), np.random.default_rng(1)
    values, sites = made.values, np.arange(90) // 45
    values[:, 0] = 1000 + 100 * values[:, 0]
    values[:, 1] += 1.5 * sites
    values[:, 2] = values[:, 0] + rng.normal(0, 40, 90)
    values[:, 3] = rng.integers(0, 2, 90)
    values[:12:2, 0], values[10:, 4], values[:3, 5] = np.nan, np.nan, -np.inf
    made = replace(
        made,
        features=("CRP", "IL6", "twin", "sex", "rare", "noise"),
        annotations={"CRP": "C-reactive protein", "twin": "<a twin>"},
        levels={"sex": ("female", "male")},
        batches=tuple(("north", "south")[site] for site in sites),
    )
    options = {"costs": {"twin": 50}, "required": ["sex"], "positive": "case", "impute": "minimum"}
    return _reported(tmp_path_factory, made, max_features=3, **options, **CURVED)


@pytest.fixture(scope="session")
def noise(tmp_path_factory):
    return _reported(tmp_path_factory, planted(40, 8, markers=0))


@pytest.fixture(scope="session")
def paper(tmp_path_factory):
    root = tmp_path_factory.mktemp("paper")
    paper_study(root, planted(), paper={"gamma_step": 0.002}, tipping={"levels": [0, 7]})
    paper_report(root)
    return root


@pytest.fixture(scope="session")
def validation(tmp_path_factory):
    """The validation report of a model with a threshold, on a cohort in which f1 has shifted."""
    root = tmp_path_factory.mktemp("validation")
    old, new = (replace(planted(100, 2, 2, 1.2, seed), features=("<b>", "f1")) for seed in (0, 1))
    new.values[:, 1] += 2
    options = {"baselines": "none", "max_features": 2, "positive": "case", "specificity": 0.9}
    nested_study(root / "study", replace(old, annotations={"f1": "<i>glucose"}), nested=options)
    flags = "--label", "status", "--summary", root / "new.json", "--report", root / "report.html"
    command("predict", root / "study", as_csv(new, root / "new.csv"), *flags)
    return root
