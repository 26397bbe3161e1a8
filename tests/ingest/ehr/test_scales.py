"""Values on another scale than their unit states, and values without a unit."""

from datetime import date, timedelta

import numpy as np
import pytest

from tests.support.ehr import LAB_HEADER

SCALE_REASON = "on another scale than its unit"


def format_cohort(test, unit, values, prefix="p"):
    """Return CSV rows for `values`, an array of patients by visits."""
    return "".join(
        f"{prefix}{patient},{date(2015, 1, 1) + timedelta(30 * visit)},{test},{value:.4g},{unit}\n"
        for (patient, visit), value in np.ndenumerate(values)
        if not np.isnan(value)
    )


def draw_values(median, between_sd, within_sd, seed=0):
    rng = np.random.default_rng(seed)
    return median * np.exp(
        rng.normal(0, between_sd, (200, 1)) + rng.normal(0, within_sd, (200, 10))
    )


@pytest.mark.parametrize(
    ("case", "effect", "sign", "dropped"),
    [("flagged-values", 0.5, 1, {}), ("mislabelled-unit", -0.18, -1, {SCALE_REASON: 78})],
)
def test_case_recovers_effect(cli, cases, fetch_records, case, effect, sign, dropped):
    cli("load", "ehr", cases / case)
    assert fetch_records(cli)[2] == dropped
    cli("refresh")
    assert cli.fetch_rows("SELECT effect, sign FROM results.drug_effect") == [
        (pytest.approx(effect, abs=0.04), sign)
    ]


def test_unitless_values_on_another_scale_are_dropped(cli, cases, fetch_records):
    cli("load", "ehr", cases / "unitless-other-scale")
    results, _, dropped = fetch_records(cli)
    assert sorted(row[3] for row in results) == [22, 41, 63, 90]
    assert dropped == {"no unit": 4}


def test_unitless_values_are_kept_only_on_standard_scale(cli, write_csv_export, fetch_records):
    values = {"Glucose": (85, 99, 140), "Cholesterol": (4.1, 5.2, 6), "Neutrophils": (55, 60, 70)}
    values["Creatinine"] = (0.8, 1.1, 1.2, 90)  # two units, mixed
    lines = [f"1,2020-01-01,{test},{value},\n" for test in values for value in values[test]]
    cli("load", "ehr", write_csv_export(LAB_HEADER + "".join(lines)))
    results, _, dropped = fetch_records(cli)
    assert [row[1] for row in results] == ["glucose"] * 3
    assert dropped == {"no unit": 10}


@pytest.mark.parametrize("spike_count", [1, 30])
def test_true_extremes_are_kept(cli, write_export, fetch_records, spike_count):
    labs = LAB_HEADER
    for test, unit, median, extreme in [
        ("Creatinine", "mg/dL", 1.2, 12),
        ("Creatinine", "umol/L", 100, 1060),
        ("Glucose", "mg/dL", 100, 900),
        ("Glucose", "mmol/L", 5.5, 50),
        ("CRP", "mg/L", 30, 300),
        ("CRP", "mg/dL", 3, 30),
        ("Platelets", "10*3/uL", 150, 15),
        ("ALT", "U/L", 50, 3000),
        ("Haemoglobin", "g/L", 130, 35),
        ("Bilirubin", "mg/dL", 0.7, 30),
    ]:
        values = draw_values(median, 0.1, 0.05)
        values[:spike_count, 4] = extreme
        labs += format_cohort(test, unit, values)
    cli("load", "ehr", write_export({"labs.csv": labs}))
    assert fetch_records(cli)[2] == {}


def test_extreme_value_is_kept_only_near_patient_baseline(cli, write_export, fetch_records):
    labs = LAB_HEADER + "".join(
        format_cohort("Haemoglobin", "g/dL", np.array([values]), prefix)
        for prefix, values in {"a": [13, 1.3, 14], "b": [1.8, 2.4, 9, 11, 12], "c": [1.4]}.items()
    )
    cli("load", "ehr", write_export({"labs.csv": labs}))
    results, _, dropped = fetch_records(cli)
    assert sorted(row[3] for row in results) == [1.8, 2.4, 9, 11, 12, 13, 14]
    assert dropped == {SCALE_REASON: 2}


def test_mislabeled_rows_are_dropped(cli, write_export):
    """Values of the last visit are mislabelled, for some patients or for all rows of a unit."""
    labs = LAB_HEADER
    for test, unit, wrong_unit, median, factor, patient_count in [
        ("Bilirubin", "mg/dL", "mg/dL", 0.6, 17.1, 60),
        ("Glucose", "mg/dL", "mg/dL", 150, 1 / 18, 60),
        ("Calcium", "mg/dL", "mg/dL", 9.4, 1 / 2, 60),
        ("Creatinine", "umol/L", "umol/L", 400, 1 / 88.4, 60),
        ("CRP", "mg/L", "mg/dL", 5, 1, 200),
        ("Phosphate", "mg/dL", "MG/DL", 3.6, 1 / 3.1, 200),
    ]:
        values = draw_values(median, 0.05 if test == "Calcium" else 0.2, 0.04)
        mislabeled = np.full_like(values, np.nan)
        mislabeled[:patient_count, -1] = factor * values[:patient_count, -1]
        labs += format_cohort(test, unit, values[:, :-1])
        labs += format_cohort(test, wrong_unit, mislabeled)
    labs += format_cohort("Urea nitrogen", "mg/dL", draw_values(5, 0.3, 0.1))
    cli("load", "ehr", write_export({"labs.csv": labs}))
    kept = dict(cli.fetch_rows("SELECT lab, count(*) FROM ehr.lab_result GROUP BY lab"))
    expected = ["bilirubin", "glucose", "calcium", "creatinine", "crp", "phosphate"]
    assert kept == dict.fromkeys(expected, 1800)


@pytest.mark.parametrize(("birth_year", "expected_count"), [(2020, 30), (1960, 0)])
def test_scale_rule_exempts_newborns(cli, write_export, birth_year, expected_count):
    labs = "".join(
        f"{index},2020-03-01,total bilirubin,{10 + index / 10},mg/dL\n" for index in range(30)
    )
    patients = "".join(f"{index},{birth_year}\n" for index in range(30))
    files = {"labs.csv": LAB_HEADER + labs, "patients.csv": f"patient_id,birth_year\n{patients}"}
    cli("load", "ehr", write_export(files), "--partial")
    assert cli.fetch_rows("SELECT count(*) FROM ehr.lab_result") == [(expected_count,)]
