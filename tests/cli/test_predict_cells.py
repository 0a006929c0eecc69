"""A model that was trained on a file reads each new cell by itself, and loses no sample."""

import csv
import io

import numpy as np
import pytest
from support import command, final_model

from sgmlvq.options import ReadOptions, StudyOptions
from sgmlvq.read.tables import read_study

HEADER = ["id", "smoker", "CRP", "platelets", "IL6"]
PLAIN = ["N9", "current", "4.2", "2400", "-0.3"]
#: What a laboratory's export may hold in each column, whether it can be read or not.
CELLS = [
    ["never", "Current", "former ", "", "NA", "sometimes"],
    [
        "6.1",
        "9.3 H",
        "4.2 mg/L",
        "0.61 mg/dL",
        "<0.5",
        ">20",
        "<LOD",
        "",
        "QNS",
        "6,1",
        "1e1",
        "-9",
    ],
    ["2900", "2,900", "2.900", "2 900", "3100.5", "", "n/a", "clotted", "2+", "0", "12%"],
    ["0.512", "-1.2", "0,512", "1", "", "-", "hemolyzed", "1:40", "−0.7"],
]


def save(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("model"), np.random.default_rng(0)
    rows = [
        [
            f"P{row}",
            rng.choice(["never", "former", "current"]),
            f"{rng.normal(6 + 2 * (row % 2)):.2f} mg/L" if row else "-9",
            round(rng.normal(2800, 300)),
            round(rng.normal(row % 2), 3),
            ("control", "case")[row % 2],
        ]
        for row in range(80)
    ]
    path = save(folder / "train.csv", [[*HEADER, "status"], *rows])
    table = read_study(path, ReadOptions(label="status", recode=("-9=missing",)))
    options = StudyOptions(required=tuple(HEADER[1:]), max_features=4)
    final_model(table, options, folder)
    return folder


@pytest.fixture
def predict(model, tmp_path):
    def call(rows, *flags, header=HEADER):
        data = save(tmp_path / "new.csv", [header, *rows])
        result = command("predict", model, data, "--allow-shift", *flags)  # The cells are wild.
        return None if result.exit_code else list(csv.DictReader(io.StringIO(result.stdout)))

    return call


def answer(row):
    return row["predicted"], row["flags"], row["p_case"] and round(float(row["p_case"]), 10)


@pytest.mark.slow
def test_any_sample_gets_the_same_answer_alone_and_in_any_batch(predict):
    rng = np.random.default_rng(0)
    samples = [[f"N{n}", *(str(rng.choice(cells)) for cells in CELLS)] for n in range(60)]
    alone = [predict([sample]) for sample in samples]
    readable = [number for number, rows in enumerate(alone) if rows]
    assert 15 < len(readable) < len(samples)
    for attempt in range(60):
        batch = rng.choice(readable, rng.integers(2, 12), replace=False).tolist()
        if attempt % 3 == 0:  # Neighbours must not make a refused sample readable either.
            batch.insert(1, rng.choice([n for n in range(len(samples)) if n not in readable]))
        rows = predict([samples[number] for number in batch])
        expected = [answer(alone[n][0]) for n in batch] if attempt % 3 else None
        assert (rows and list(map(answer, rows))) == expected, [samples[n] for n in batch]


def test_the_model_keeps_the_units_and_recodes_of_training(predict):
    def with_crp(cell):
        rows = predict([[*PLAIN[:2], cell, *PLAIN[3:]]])
        return rows and answer(rows[0])

    assert with_crp("9.3") == with_crp("9.3 mg/L") == with_crp("9.3 H") != with_crp("")
    assert with_crp("-9") == with_crp("")
    assert with_crp("0.93 mg/dL") is None


@pytest.mark.parametrize(
    "odd",
    [
        ["N1", "current", "QNS", "QNS", "QNS"],
        ["N1", "current", "hemolyzed", "", ""],
        ["Max", "former", "7.0", "2500", "1.1"],
        ["N1", "", "", "", ""],
    ],
)
def test_there_is_a_row_out_for_each_sample_in(predict, odd):
    for rows in [odd, PLAIN], [PLAIN, odd]:
        assert [row["sample"] for row in predict(rows)] == [row[0] for row in rows]


def test_samples_without_names_are_numbered_as_in_the_file(predict):
    rows = predict([PLAIN[1:], [""] * 4, PLAIN[1:]], header=HEADER[1:])
    assert [(row["sample"], bool(row["predicted"])) for row in rows] == [
        ("1", True),
        ("2", False),
        ("3", True),
    ]
    rows = predict([["F", *PLAIN[1:]], ["M", *PLAIN[1:]]], header=["sex", *HEADER[1:]])
    assert [row["sample"] for row in rows] == ["1", "2"]


def test_where_chooses_the_samples(predict):
    rows = [[name, *PLAIN[1:], site] for name, site in zip("abc", "xyx", strict=True)]
    for condition, names in ("site=x", ["a", "c"]), ("site!=x", ["b"]):
        chosen = predict(rows, "--where", condition, header=[*HEADER, "site"])
        assert [row["sample"] for row in chosen] == names
