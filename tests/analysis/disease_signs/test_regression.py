"""The default method from CDC's layout to its estimates, against R 4.2.2 with survey 4.1.1."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.support.nhanes import generate_cycle, write_tables

# The output of svyglm.R: disease, test, difference, standard error, p-value, degrees of freedom.
R_OUTPUT = """\
heart attack,albumin,0.0309163047069,0.0199912116855,0.129314063132,43
heart attack,creatinine,0.13706283539,0.0123830379476,3.62505971802e-14,43
heart attack,ldl,28.4091140585,2.47270261067,1.08420974336e-14,43
type 2 diabetes,albumin,-0.1984764136,0.0200970824039,1.25941640032e-12,43
type 2 diabetes,creatinine,0.0198858776052,0.0115772806477,0.0930526875455,43
type 2 diabetes,ldl,4.20352348569,3.13321171743,0.186767600618,43
"""


def parse_rows(text):
    return [line.split(",") for line in text.splitlines()]


def assert_matches_r_output(actual):
    expected = parse_rows(R_OUTPUT)
    assert [list(row[:2]) for row in actual] == [row[:2] for row in expected]
    np.testing.assert_allclose(
        *(np.array([row[2:] for row in rows], float) for rows in (actual, expected)), rtol=1e-7
    )


@pytest.fixture(scope="module")
def survey_directory(tmp_path_factory):
    """Has four-year, pre-pandemic and fasting weights, a calibration and a single-PSU stratum."""
    tables = {}
    for cycle in ("1999-2000", "2001-2002", "2015-2016", "2017-2020"):
        tables |= generate_cycle(cycle)
    participants = tables["DEMO_I"]
    participants.loc[participants["SDMVSTRA"] == participants["SDMVSTRA"].max(), "SDMVPSU"] = 1
    return write_tables(tmp_path_factory.mktemp("survey"), tables, ".csv")


def test_regression_matches_svyglm(cli, survey_directory):
    cli("load", "nhanes", survey_directory)
    cli("refresh")
    estimates = cli.fetch_rows(
        "SELECT disease, lab, difference, std_error * lab_sd, p_value, degrees_of_freedom "
        "FROM results.disease_sign JOIN results.disease_sign_detail USING (disease, lab) "
        "ORDER BY 1, 2"
    )
    assert_matches_r_output(estimates)


def test_r_script_reproduces_expected_output(survey_directory):
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    script = Path(__file__).with_name("svyglm.R")
    process = subprocess.run(["Rscript", script, survey_directory], capture_output=True, text=True)
    if "no package called" in process.stderr:
        pytest.skip("needs R's survey package")
    assert_matches_r_output(parse_rows(process.stdout))
