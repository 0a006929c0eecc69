import pytest

from sgmlvq.study.records import FoldFiles
from sgmlvq.workflow.checkpoints import write_in_turn


@pytest.mark.parametrize(("table", "fitted_again"), [("old", [1, 2]), ("new", [0, 1, 2])])
def test_a_job_takes_over_only_whole_folds_of_the_same_inputs(tmp_path, table, fitted_again):
    folds = [FoldFiles.inside(tmp_path / "repeat" / f"fold-{fold}") for fold in range(3)]
    for files in folds:
        files.model.parent.mkdir(parents=True)
    source, fitted = tmp_path / "table", []

    def fit(fold, files):
        fitted.append(fold)
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{source.read_text()} {fold}")
            if fitted == [0, 1]:
                raise KeyboardInterrupt

    source.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_in_turn(fit, folds, [source])
    source.write_text(table)
    write_in_turn(fit, folds, [source])
    assert fitted[2:] == fitted_again
    for fold, files in enumerate(folds):
        assert {file.read_text() for file in files} == {f"{table} {fold}"}
    assert len(list((tmp_path / "repeat").iterdir())) == 3
