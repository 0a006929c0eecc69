import pytest

from sgmlvq.errors import InputError

IN_ROWS = "gene,about,s1,s2,s3,s9\ng1,a kinase,1.5,2.5,3.5,0\ng2,a channel,4,6,5,0\n"
IN_COLUMNS = "name,g1,g2\ns1,1.5,4\ns2,2.5,6\ns3,3.5,5\ns9,0,0\n"
SHEET = "class;Sample;age;plate\nz;S3 ;70,5;B\nx;s1;50;A\ny;s2;61;A\nx;s7;33;B\n"


@pytest.fixture
def sheet(write):
    return str(write(SHEET, "sheet.csv"))


@pytest.mark.parametrize("text", [IN_ROWS, IN_COLUMNS])
def test_samples_are_joined_by_name_and_strays_reported(read, sheet, text):
    table = read(text, samples=sheet, batch="plate")
    assert (table.samples, table.labels) == (("s1", "s2", "s3"), ("x", "y", "z"))
    assert (table.features, table.batches) == (("g1", "g2"), ("A", "A", "B"))
    assert table.values.tolist() == [[1.5, 4], [2.5, 6], [3.5, 5]]
    assert "'s9'" in table.warnings[0]
    assert any("'s7'" in note for note in table.notes)


def test_a_column_of_the_sheet_is_a_feature_when_asked_for(read, sheet):
    table = read(IN_ROWS, samples=sheet, keep=("age",), drop=("g2,s9",))
    assert table.values.tolist() == [[1.5, 50], [2.5, 61], [3.5, 70.5]]
    assert not table.warnings


def test_the_tables_own_label_is_no_feature(read, sheet):
    table = read("name,g,class\ns1,1,old\ns2,2,older\n", samples=sheet)
    assert (table.features, table.labels) == (("g",), ("x", "y"))


def test_row_counters_are_never_joined(read, write):
    sheet = write(",sample,class\n0,a,x\n1,b,y\n2,c,x\n", "sheet.csv")
    with pytest.raises(InputError, match="No sample name"):
        read(",name,g\n0,p,1.5\n1,q,2.5\n2,r,0.5\n", samples=str(sheet))


def test_a_sample_with_two_labels_is_refused(read, write):
    with pytest.raises(InputError, match="'s1' twice"):
        read(IN_ROWS, samples=str(write(SHEET + "y;s1;50;A\n", "sheet.csv")))


def test_a_group_in_the_sheet_is_noticed(read, write):
    design = [["sample", "cage", "class"], *[[f"s{i}", f"c{i // 4}", i // 20] for i in range(40)]]
    text = [["gene", *(f"s{i}" for i in range(40))], ["g", *(i * 7 % 40 / 3 for i in range(40))]]
    table = read(text, samples=str(write(design, "sheet.csv")))
    assert "--group 'cage'" in table.warnings[0]
