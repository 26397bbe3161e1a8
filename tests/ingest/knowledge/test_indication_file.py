import pytest

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.knowledge.indication_file import read_indications
from pyrepurpose.readers.overrides import ColumnOverrides

EXPECTED_PAIRS = [("metformin", "type 2 diabetes")]


def write_indications(directory, column_name, first, second):
    path = directory / "indications.csv"
    path.write_text(
        f"drug,disease,{column_name}\nmetformin,type 2 diabetes,{first}\n"
        f"propranolol,asthma,{second}\n"
    )
    return path


@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
def test_contraindication_is_dropped_and_counted(cases, name):
    indications = read_indications(cases / "contraindication-rows" / name)
    assert indications.pairs == EXPECTED_PAIRS
    assert indications.dropped["not marked as a treatment"] == 1


@pytest.mark.parametrize(
    ("column_name", "first", "second"),
    [("edge", "treats", "CI_with"), ("ok", "TRUE", "FALSE"), ("fda_approval", "1", "0")],
)
def test_probable_relation_column_is_rejected_until_resolved(tmp_path, column_name, first, second):
    path = write_indications(tmp_path, column_name, first, second)
    with pytest.raises(UserError, match=f"--column relation={column_name}"):
        read_indications(path)
    assert (
        read_indications(path, ColumnOverrides({"relation": column_name})).pairs == EXPECTED_PAIRS
    )
    assert len(read_indications(path, ColumnOverrides({}, (column_name,))).pairs) == 2


def test_unknown_relation_is_rejected(tmp_path):
    path = write_indications(tmp_path, "rela", "may_treat", "studied_in")
    with pytest.raises(UserError, match=r"line 3: 'studied_in'.*--column relation=none"):
        read_indications(path)
    assert len(read_indications(path, ColumnOverrides({"relation": "none"})).pairs) == 2


def test_second_relation_column_is_rejected(tmp_path):
    path = write_indications(tmp_path, "rela,approved", "may_treat,TRUE", "may_treat,FALSE")
    with pytest.raises(UserError, match="'approved' is not read"):
        read_indications(path)


@pytest.mark.parametrize(
    "content",
    [
        "drug,disease / x,p / y,q / x,p / ,q",
        "Condition;Drug name / p;x / q;y",
        "drug,disease,label / x,p,1 / x,q,0 / y,q,yes",
        "drug,disease,relation / x,p,indication / x,q,contraindication / y,q,off-label use / y,p,",
        ",p,q / x,1, / y,0,1",
        "drug,p,q, / x,1,0, / y,0,1,",
    ],
)
def test_read_indications_accepts_every_layout(write_text_file, content):
    assert read_indications(write_text_file(content)).pairs == [("x", "p"), ("y", "q")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",p,q / x,1,0.5", "line 2, column q: 0.5 is neither 0 nor 1"),
        ("p,q,item / 1,0,x / 0,1,y / 0,1,z", "values where the labels of its rows should be"),
        (",p,q / x,maybe,0 / y,0,1", "line 2, column p: 'maybe' is not a number"),
        (",p,p / x,1,0", "duplicate label"),
        ("x,p / y,q", "no columns 'drug' and 'disease'"),
        ("drug,disease,label / x,p,1 / x,q,unclear", "line 3: 'unclear' in the column 'label'"),
        ("drug,disease,value / x,p,0.02", "line 2: '0.02'"),
    ],
)
def test_read_indications_rejects_invalid_file(write_text_file, content, message):
    with pytest.raises(UserError, match=message):
        read_indications(write_text_file(content))
