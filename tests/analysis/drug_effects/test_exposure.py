"""Which results count as exposed: precision of times, lengths, statuses and reversals."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

LAB_HEADER = "patient_id,date,time,test,value,unit\n"
PRESCRIPTION_HEADER = "patient_id,drug,start_date,end_date,days_supply,refills,status\n"
ERA_DAYS_QUERY = (
    "SELECT drug, date_diff('day', started_at, ended_at) FROM ehr.drug_era ORDER BY ALL"
)
EXPOSED_QUERY = "SELECT CAST(measured_at AS VARCHAR) FROM model.exposure ORDER BY ALL"
DROPPED_QUERY = (
    "SELECT reason, n_rows FROM meta.attrition WHERE step = 'prescriptions' AND outcome = 'dropped'"
)

# By patient: end, supply, refills and status of a start on 2020-01-01, and the era's days.
LENGTH_CASES = {
    "early-stop": ("2020-01-11,30,5,", 10),
    "end-of-first-fill": ("2020-01-30,30,2,", 90),
    "stopped-after-first-fill": ("2020-01-31,30,2,Discontinued", 30),
    "end-after-supply": ("2020-03-01,30,,completed", 60),
    "active": (",,,Active", 366),
    "inactive": (",,,Inactive", 30),
    "active-with-supply": (",10,,active", 10),
    "ongoing-end": ("ongoing,,,", 366),
    "open-end": ("9999-12-31,,,", 366),
    "on-hold": (",30,,on-hold", None),
    "error": (",30,,entered-in-error", None),
    "not-given": (",30,,Not Given", None),
    "voided": (",30,,VOIDED", None),
}
# By patient: start, end and result time, and whether the result is exposed.
TIMING_CASES = {
    "date-only-start": ("2020-01-02", "2020-01-04", "2020-01-02 23:00", False),
    "date-only-end": ("2020-01-02", "2020-01-04", "2020-01-04T23:00:00-08:00", True),
    "placeholder": (
        "2020-01-02T00:00:00-05:00",
        "2020-01-04T23:59:59-05:00",
        "2020-01-02 09:00",
        False,
    ),
    "date-only-result-start": ("2020-01-02 08:00", "2020-01-04 08:00", "2020-01-02", False),
    "date-only-result-end": ("2020-01-02 08:00", "2020-01-04 08:00", "2020-01-04", True),
    "timed-end": ("2020-01-02 08:00", "2020-01-04 08:00", "2020-01-04 09:00", False),
    "instants": ("2020-01-02T10:00:00Z", "2020-01-04", "2020-01-02T06:00:00-05:00", True),
    "local-times": ("2020-01-02 10:00", "2020-01-04", "2020-01-02T06:00:00-05:00", False),
    "real-midnight": ("2020-01-02 00:00", "2020-01-04 08:00", "2020-01-02 06:00", True),
}
# By cell of a time column: the loaded time of day, or None if the row is dropped.
TIME_NOTATIONS = {
    "830": "08:30",
    "1630": "16:30",
    "8 pm": "20:00",
    "0.354166667": "08:30",
    "1899-12-30 07:15:00": "07:15",
    "unknown": "00:00",
    "25:99": None,
}
OTHER_PRESCRIPTIONS = """real-midnight,aspirin,2019-01-02 09:00,2019-01-03 09:00,,,
real-midnight,aspirin,2019-02-02 09:00,2019-02-03 09:00,,,
reversed,metformin,2020-01-01,,30,,
reversed,metformin,2020-02-01,,30,,
reversed,metformin,2020-02-05,,-30,,
rebilled,metformin,2020-01-01,,30,,Paid
rebilled,metformin,2020-01-01,,30,,Reversed
rebilled,metformin,2020-01-01,,30,,Paid
"""


@pytest.fixture(scope="module")
def example_records(create_cli, tmp_path_factory):
    directory, cli = tmp_path_factory.mktemp("exposure"), create_cli()
    times = dict.fromkeys(LENGTH_CASES, "2021-01-01,")
    times |= {patient: f"{row[2]}," for patient, row in TIMING_CASES.items()}
    times |= {f"time {cell}": f"2020-01-01,{cell}" for cell in TIME_NOTATIONS}
    labs = [f"{patient},{time},ldl,100,mg/dL\n" for patient, time in times.items()]
    rows = [f"{patient},metformin,2020-01-01,{row[0]}\n" for patient, row in LENGTH_CASES.items()]
    rows += [f"{patient},metformin,{row[0]},{row[1]},,,\n" for patient, row in TIMING_CASES.items()]
    (directory / "labs.csv").write_text(LAB_HEADER + "".join(labs))
    (directory / "prescriptions.csv").write_text(
        PRESCRIPTION_HEADER + "".join(rows) + OTHER_PRESCRIPTIONS
    )
    cli("load", "ehr", directory)
    return cli


def test_era_length_follows_end_supply_and_status(example_records):
    expected = {patient: row[1] for patient, row in LENGTH_CASES.items()}
    expected |= {"reversed": 30, "rebilled": 30}
    query = "SELECT patient_id, date_diff('day', started_at, ended_at) FROM ehr.drug_era"
    lengths = dict(example_records.fetch_rows(query))
    assert {patient: lengths.get(patient) for patient in expected} == expected
    assert dict(example_records.fetch_rows(DROPPED_QUERY)) == {
        "a reversal": 2,
        "a fill that was reversed": 2,
        "cancelled or entered in error": 2,
        "not given or not taken": 1,
        "on hold": 1,
    }


def test_times_are_compared_at_shared_precision(example_records):
    query = "SELECT patient_id FROM model.exposure JOIN ehr.patient USING (patient_key)"
    exposed = {patient for (patient,) in example_records.fetch_rows(query)}
    expected = {patient: row[3] for patient, row in TIMING_CASES.items()}
    assert {patient: patient in exposed for patient in TIMING_CASES} == expected


def test_time_column_accepts_common_notations(example_records):
    query = "SELECT patient_id, strftime(measured_at, '%H:%M') FROM ehr.measurement"
    times = dict(example_records.fetch_rows(query))
    assert {cell: times.get(f"time {cell}") for cell in TIME_NOTATIONS} == TIME_NOTATIONS


@pytest.mark.parametrize(
    ("case", "query", "expected"),
    [
        ("last-day-unexposed", EXPOSED_QUERY, [("2140-05-03 06:00:00",), ("2140-05-04 06:00:00",)]),
        ("time-zone", "SELECT days_from_start FROM model.draw_timing", [(-1,)]),
        ("time-column", EXPOSED_QUERY, [("2020-01-15 16:30:00",)]),
        ("supply-ignored", ERA_DAYS_QUERY, [("lisinopril", 180), ("metformin", 90)]),
        ("unread-supply-column", ERA_DAYS_QUERY, [("metformin", 90)]),
        ("negative-supply", ERA_DAYS_QUERY, [("lisinopril", 30)]),
        ("cancelled-rows", ERA_DAYS_QUERY, [("aspirin", 92)]),
        ("ignored-columns", ERA_DAYS_QUERY, [("warfarin", 882)]),
        (
            "omop-datetime-placeholder",
            "SELECT min(measured_at), count(*) FROM ehr.measurement",
            [(datetime(2021, 3, 10, 8, 30), 3)],
        ),
    ],
)
def test_case_has_expected_exposure(cli, cases, case, query, expected):
    cli("load", "ehr", cases / case)
    assert cli.fetch_rows(query) == expected


@pytest.mark.parametrize(
    ("case", "effect", "tolerance"),
    [("same-day-result", 0, 0.6), ("era-gap", -0.5, 0.06), ("end-column-ignored", 0.5, 0.06)],
)
def test_case_has_expected_effect(cli, cases, case, effect, tolerance):
    cli("load", "ehr", cases / case)
    cli("refresh")
    expected = [(pytest.approx(effect, abs=tolerance),)]
    assert cli.fetch_rows("SELECT effect FROM results.drug_effect") == expected


def test_load_reports_prescriptions_with_default_length(cli, tmp_path):
    rows = (
        "a,metformin,2020-01-01,,,,\nb,metformin,2020-01-01,,9,,\nc,aspirin,2020-01-01,,,,active\n"
    )
    (tmp_path / "prescriptions.csv").write_text(PRESCRIPTION_HEADER + rows)
    assert "1 of 3 prescriptions have no end or supply" in cli("load", "ehr", tmp_path).stderr


@pytest.fixture(scope="module")
def fit_with_suffixes(create_cli, tmp_path_factory, cases):
    """Fit a cohort with repeated results on some days, after appending a suffix to each date."""
    labs = pd.read_csv(cases / "same-day-result" / "labs.csv")
    labs = pd.concat([labs, labs[::3].assign(value=labs["value"] + 0.25)])
    directory, cli = tmp_path_factory.mktemp("suffixes"), create_cli()
    (cases / "same-day-result" / "prescriptions.csv").copy_into(directory)

    def fit(create_suffix):
        dates = [date[:10] + create_suffix() for date in labs["date"]]
        labs.assign(date=dates).to_csv(directory / "labs.csv", index=False)
        cli("load", "ehr", directory)
        cli("refresh")
        tables = ("results.drug_effect", "paper.drug_effect", "results.drug_effect_course")
        return [cli.fetch_rows(f"FROM {table} ORDER BY ALL") for table in tables]

    return fit, fit(str)


@settings(max_examples=2, deadline=None, derandomize=True, phases=[Phase.explicit, Phase.generate])
@given(seed=st.integers(0, 2**32), offset=st.sampled_from(["", "Z", "+05:30", "+14:00"]))
@example(seed=1, offset="-08:00")
def test_result_times_change_no_effect_with_date_only_prescriptions(
    fit_with_suffixes, seed, offset
):
    fit, expected = fit_with_suffixes
    rng = np.random.default_rng(seed)
    assert all(expected)
    assert fit(lambda: f"T{rng.integers(24):02}:{rng.integers(60):02}:00{offset}") == expected
