"""A sign of 0 is `ok` only when the interval excludes effects beyond the margin."""

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.analysis.equivalence import classify_valid_estimates
from pyrepurpose.core.resources import MIGRATION_DIRECTORY

# The default margin for LDL is 3.5 mg/dL. Values: effect, std_error, ci_low, ci_high, sign, status.
ESTIMATES = {
    "narrow": ("0.5,1,,,,", 0, "ok"),
    "wide": ("0.5,10,,,,", 0, "inconclusive"),
    "offset": ("-1.9,1.5,,,,", 0, "inconclusive"),
    "bare": ("0,,,,,", 0, "inconclusive"),
    "degenerate": ("0,0,0,0,,", 0, "inconclusive"),
    "released": ("2,9,-16,20,0,ok", 0, "inconclusive"),
    "declined": ("30,2,,,,inconclusive", 0, "inconclusive"),
    "significant": ("-30,2,,,,", -1, "ok"),
    "confounded": ("0.5,1,,,,does not last", 0, "does not last"),
}


@pytest.fixture(scope="module")
def evaluated_cli(create_cli, tmp_path_factory):
    directory, cli = tmp_path_factory.mktemp("inconclusive"), create_cli()
    lines = [f"{drug},ldl,{values}" for drug, (values, *_) in ESTIMATES.items()]
    header = "drug,lab,effect,std_error,ci_low,ci_high,sign,status"
    (directory / "effects.csv").write_text("\n".join([header, *lines]))
    controls = [f"{drug},ldl,{int(drug == 'offset')}" for drug in ESTIMATES]
    (directory / "controls.csv").write_text("\n".join(["drug,lab,direction", *controls]))
    cli("load", "effects", directory / "effects.csv")
    cli("load", "controls", directory / "controls.csv")
    cli("refresh")
    cli("evaluate")
    return cli


@pytest.mark.parametrize("drug", ESTIMATES)
def test_loaded_effect_has_expected_sign_and_status(evaluated_cli, drug):
    query = f"SELECT sign, status FROM results.drug_effect WHERE drug = '{drug}'"
    assert evaluated_cli.fetch_rows(query) == [ESTIMATES[drug][1:]]


def test_inconclusive_control_is_neither_right_nor_withheld(evaluated_cli):
    query = "SELECT drug, outcome FROM results.control_pair WHERE method = 'default'"
    outcomes = dict(evaluated_cli.fetch_rows(query))
    expected = {"narrow": "right", "wide": "inconclusive", "offset": "missed"}
    assert {drug: outcomes[drug] for drug in expected} == expected


def test_calibration_uses_inconclusive_controls(evaluated_cli):
    controls = evaluated_cli.fetch_rows(
        "SELECT drug FROM model.standardised_effect WHERE is_negative_control"
    )
    assert ("wide",) in controls
    assert ("confounded",) not in controls


@given(st.floats(-5, 5), st.floats(0.01, 5), st.floats(0.01, 5))
def test_zero_sign_is_ok_only_within_margin(effect, half_width, margin):
    bounds = effect - half_width, effect + half_width
    expected = "ok" if abs(effect) + half_width < margin else "inconclusive"
    assert classify_valid_estimates("ok", 0, *bounds, margin) == expected


def test_migration_withholds_unthresholded_sites():
    with duckdb.connect() as connection:
        for path in sorted(MIGRATION_DIRECTORY.glob("*.sql"))[:10]:
            connection.execute(path.read_text(encoding="utf-8"))
        connection.execute(
            "INSERT INTO knowledge.reported_effect BY NAME "
            "SELECT *, 'default' AS name, drug AS product, 'ldl' AS lab, 'ok' AS status FROM "
            "(VALUES ('raw', 'a', 9, NULL), ('zeros', 'a', 8, NULL), ('zeros', 'b', 0, NULL), "
            "('errors', 'a', 7, 1)) AS estimate (site, drug, effect, std_error)"
        )
        connection.execute(
            (MIGRATION_DIRECTORY / "013_inconclusive.sql").read_text(encoding="utf-8")
        )
        withheld = "SELECT site FROM knowledge.reported_effect WHERE status <> 'ok'"
        assert connection.execute(withheld).fetchall() == [("raw",)]
