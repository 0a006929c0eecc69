import json
from dataclasses import asdict, fields

import pytest
import yaml
from support import ROOT

from sgmlvq.data.reading.options import ReadOptions
from sgmlvq.errors import InputError
from sgmlvq.running.configuration import SCHEMA, check
from sgmlvq.study.settings import Settings


def test_config_yaml_and_the_schema_hold_every_setting_at_its_default():
    written = yaml.safe_load((ROOT / "config.yaml").read_bytes())
    assert written == json.loads(json.dumps(asdict(Settings()))) | {"repeats": None}
    schema = yaml.safe_load((ROOT / SCHEMA).read_bytes())["properties"]
    assert schema.keys() == written.keys()
    for section in "paper", "tipping", "nested":
        assert schema[section]["properties"].keys() == written[section].keys()
    of_a_table = {"data", *written["nested"], *(field.name for field in fields(ReadOptions))}
    assert schema["tables"]["additionalProperties"]["properties"].keys() == of_a_table


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"repeat": 2}, "'repeat'; did you mean 'repeats'"),
        ({"paper": {"slop": 2}}, "'paper.slop'; did you mean 'slope'"),
        ({"paper": {"gamma_step": 0}}, "paper.gamma_step"),
        ({"paper": {"max_epochs": 0}}, "paper.max_epochs"),
        ({"paper": {"learning_rate": float("nan")}}, "paper.learning_rate"),
        ({"paper": {"penalty": "l1"}}, "paper.penalty.*rational.*gaussian"),
        ({"tipping": {"levels": [5, 200]}}, "tipping.levels"),
        ({"nested": {"impute": "mean"}}, "nested.impute.*median.*minimum"),
        ({"folds": "many"}, "folds"),
        ({"datasets": ["wdbc", "iris"]}, "datasets: 'iris'"),
        ({"tables": {"../a": {"data": "a", "label": "y"}}}, "tables"),
        ({"tables": {"a": {"data": "a"}}}, "tables.a: 'label' is a required"),
        ({"tables": {"wine": {"data": "a", "label": "y"}}}, "'wine' is one of the paper's"),
    ],
)
def test_a_bad_setting_is_named(config, message):
    with pytest.raises(InputError, match=message):
        check(config, ROOT)


def test_values_get_the_types_that_were_meant():
    paper = {"learning_rate": "1e-3", "rank": "null", "diagonal": "true", "patience": "7"}
    table = {"data": "a.csv", "label": 1, "classes": [0, 1], "positive": "1", "drop": "age"}
    settings = check({"paper": paper, "datasets": "a", "tables": {"a": table}}, ROOT)
    assert [settings.paper[key] for key in paper] == [0.001, None, True, 7]
    assert [settings.reading("a")[k] for k in ("label", "classes", "drop")] == [
        "1",
        ["0", "1"],
        ["age"],
    ]
    assert (settings.datasets, settings.positive("a")) == (("a",), "1")


def test_saved_settings_are_a_configuration_without_folders():
    table = {"data": "/somewhere/a.csv", "label": "y", "transform": "log"}
    config = {"protocol": "nested", "datasets": ["a", "wine"], "tables": {"a": table}}
    settings = check(config, ROOT)
    saved = check(yaml.safe_load(settings.saved(("a",))), ROOT)
    assert (saved.datasets, saved.repeats, saved.tables["a"]["data"]) == (("a",), 3, "a.csv")
    assert (saved.nested["transform"], settings.fitting("wine")["transform"]) == ("log", "none")
