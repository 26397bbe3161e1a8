import pandas as pd
import pytest
from scipy.stats import norm

from pyrepurpose.core.errors import UserError
from pyrepurpose.ingest.reported_effects.effect_file import read_effects
from pyrepurpose.terminology.labs import LabResolver
from pyrepurpose.warehouse.connection import open_read_only

EFFECTS_QUERY = "SELECT drug, lab, round(effect, 1) FROM knowledge.reported_effect ORDER BY ALL"


@pytest.fixture(scope="module")
def labs(empty_database):
    with open_read_only(empty_database.path) as connection:
        return LabResolver.from_database(connection)


@pytest.fixture
def read_lines(write_lines, labs):
    return lambda *lines: read_effects(write_lines(*lines), labs)[0]


@pytest.mark.parametrize(
    "lines",
    [
        ["drug,lab,effect", "a,ldl,-1.5", "a,hdl,0", "b,ldl,2"],
        ["Effects of 2024", "", "Test;Estimate;Drug Name", "ldl;-1,5;a", "hdl;0;a", "ldl;2;b"],
        ["Generic Name,ldl,hdl", "a,-1.5,0", "b,2,"],
        ["ldl,drug,hdl,remarks", "-1.5,a,0,checked", "2,b,,"],
        [",a,b", "ldl,-1.5,2", "hdl,0,NA"],
        [",drug,ldl,hdl", "0,a,-1.5,0", "1,b,2,"],
        ['"ldl","hdl","alt"', '"a",-1.5,0,NA', '"b",2,NA,NA'],
    ],
)
def test_long_and_matrix_layouts_give_equal_rows(read_lines, lines):
    rows = read_lines(*lines)[["product", "test", "effect"]].itertuples(index=False, name=None)
    assert sorted(rows) == [("a", "hdl", 0), ("a", "ldl", -1.5), ("b", "ldl", 2)]


def test_standard_error_is_derived_from_interval_or_p_value(read_lines):
    low, high = norm.interval(0.95, -5, 2)
    rows = read_lines(
        "drug,lab,beta,se,lower,upper,p",
        "a,ldl,-5,2,,,",
        f"b,ldl,-5,,{low},{high},",
        f"c,ldl,-5,,,,{2 * norm.sf(2.5)}",
    )
    assert rows.std_error.tolist() == pytest.approx([2, 2, 2])


def test_censored_p_values_preserve_significance(read_lines):
    rows = read_lines(
        "drug,lab,effect,p,n", "a,ldl,1,<0.05,<11", "b,ldl,1,>0.05,40", "c,ldl,1,NS,40"
    )
    assert (rows.p_value < 0.05).tolist() == [True, False, False]
    assert rows.n_patients.isna().tolist() == [True, False, False]


def test_effect_without_error_is_withheld_if_its_site_reports_errors(read_lines):
    rows = read_lines(
        "drug,lab,effect,se,site", "a,ldl,9,1,x", "b,ldl,9,,x", "b,ldl,9,,y", "c,ldl,0,,y"
    )
    assert rows.status.tolist() == ["ok", "no error or p-value", "ok", "ok"]


@pytest.mark.parametrize(
    ("lines", "expected_status"),
    [
        (["drug,lab,effect", "a,ldl,9", "b,ldl,-0.1"], "no error or p-value"),
        (["drug,lab,effect,se,p", "a,ldl,9,,", "b,ldl,-0.1,0,"], "no error or p-value"),
        (["drug,lab,effect,direction", "a,ldl,9,up", "b,ldl,-0.1,down"], "no error or p-value"),
        (["drug,ldl,hdl", "a,9,", "b,-0.1,2"], "no error or p-value"),
        (["drug,ldl,hdl", *(f"d{n},1,-1" for n in range(10))], "no error or p-value"),
        (["drug,ldl,hdl", "a,9,0", "b,-0.1,2"], "ok"),
        (["drug,lab,effect,q", "a,ldl,9,0.01"], "ok"),
        (["drug,lab,sign", "a,ldl,up"], "ok"),
    ],
)
def test_unthresholded_table_gives_no_signs(read_lines, caplog, lines, expected_status):
    assert set(read_lines(*lines).status) == {expected_status}
    assert ("get no signs" in caplog.text) == (expected_status != "ok")


def test_sign_matrix_has_no_sizes(read_lines):
    rows = read_lines("drug,ldl,hba1c", *(f"d{n},1,-1" for n in range(10)))
    assert rows.effect.isna().all()
    assert rows.sign.tolist() == [1, -1] * 10


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["drug,lab,size", "a,ldl,1"], "no column 'effect'"),
        (["drug,lab,effect", "a,ldl,1", "b,ldl,big"], "line 3, column effect: 'big'"),
        (["drug,lab,effect,p", "a,ldl,1,<0.01", "b,ldl,1,maybe"], "line 3, column p: 'maybe'"),
        (["drug,lab,effect,p", "a,ldl,1,3"], "line 2: a p-value"),
        (["drug,lab,effect,se", "a,ldl,1,-3"], "cannot be negative"),
        (["drug,lab,effect,lower,upper", "a,ldl,1,2,3"], "from ci_low to ci_high"),
        (["drug,lab,effect,sign", "a,ldl,1,-1"], "opposite"),
        (["ldl,hdl", "-1.5,2"], "a named row for each drug"),
        (["city,rain,sun", "a,1,2"], "not a table of drug effects"),
    ],
)
def test_invalid_file_is_rejected_with_location(read_lines, lines, message):
    with pytest.raises(UserError, match=message):
        read_lines(*lines)


def test_load_standardizes_names_and_units_and_counts_dropped_rows(cli, write_lines):
    file = write_lines(
        "drug,test,effect,unit",
        "Lipitor,LDL cholesterol,-1,mmol/L",
        "Lipitor,LDL cholesterol,-1,mmol/L",
        "Metformin HCl,4548-4,-10.929,mmol/mol",  # a difference has no shift
        "Glyburide/Metformin,glucose,-30,",
        "aspirin,moon dust,1,",
        "aspirin,ldl,1,furlongs",
    )
    cli("load", "effects", file)
    assert cli.fetch_rows(EFFECTS_QUERY) == [
        ("atorvastatin", "ldl", -38.7),
        ("glyburide/metformin", "glucose", -30),
        ("metformin", "hba1c", -1),
    ]
    dropped = "SELECT reason, n_rows FROM meta.attrition WHERE reason IS NOT NULL"
    assert dict(cli.fetch_rows(dropped)) == {
        "repeated row": 1,
        "unknown test": 1,
        "unknown unit": 1,
    }
    assert sorted(cli.fetch_rows("SELECT term FROM meta.unmapped")) == [
        ("furlongs",),
        ("moon dust",),
    ]


def test_loads_are_replaced_and_unloaded_by_name(cli, write_lines, tmp_path):
    cli("load", "effects", write_lines("drug,ldl (mmol/L)", "a,1"))
    pd.DataFrame({"drug": ["b"], "lab": "ldl", "effect": 2.0}).to_parquet(tmp_path / "b.parquet")
    cli("load", "effects", tmp_path / "b.parquet", "--name", "other")
    assert cli.fetch_rows(EFFECTS_QUERY) == [("a", "ldl", 38.7), ("b", "ldl", 2)]
    result = cli("load", "effects", write_lines("drug,lab,effect,se", "c,ldl,3,1"))
    assert "Replaced the load 'default': 1 effects" in result.stderr
    conflicting_file = write_lines("drug,lab,effect", "a,ldl,1", "a,LDL,2")
    assert "line 3: a second, different effect" in cli.assert_fails(
        "load", "effects", conflicting_file
    )
    unknown = write_lines("drug,lab,effect", "a,moon dust,1")
    assert "no usable effect" in cli.assert_fails("load", "effects", unknown)
    cli("unload", "effects", "--name", "other")
    assert cli.fetch_rows(EFFECTS_QUERY) == [("c", "ldl", 3)]
    assert "Loaded: default" in cli.assert_fails("unload", "effects", "--name", "other")
    cli("refresh")
    assert cli.fetch_rows("SELECT drug, sign FROM results.drug_effect") == [("c", 1)]
    cli("unload", "effects")
    cli("refresh")
    assert not cli.fetch_rows("FROM results.drug_effect")


def test_counts_invalidate_results_and_are_required_on_reload(cli, write_lines):
    effects = write_lines("drug,ldl,hdl", "a,3,0")
    for count in (5, 8):
        counts = write_lines("drug,n_prescriptions", f"a,{count}", name="counts.csv")
        cli("load", "effects", effects, "--counts", counts)
        state = "SELECT state FROM meta.stage_state WHERE table_name = 'results.drug_use'"
        assert cli.fetch_rows(state) == [("stale",)]
        cli("refresh")
        assert cli.fetch_rows("SELECT n_prescriptions FROM results.drug_use") == [(count,)]
    assert "Pass --counts" in cli.assert_fails("load", "effects", effects)
