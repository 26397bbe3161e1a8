"""The views that merge prescriptions into eras, and time results relative to them."""

from datetime import datetime, timedelta

import duckdb
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.warehouse.definitions import load_views
from pyrepurpose.warehouse.sql import execute, fetch_rows

DAY_ZERO = datetime(2020, 1, 1)
ERAS_QUERY = "SELECT patient_id, started_at, ended_at FROM ehr.drug_era ORDER BY ALL"
CREATE_INPUT_TABLES = """
    CREATE SCHEMA ehr; CREATE SCHEMA meta; CREATE SCHEMA model;
    CREATE TABLE meta.setting AS SELECT 'era_gap_days' AS key, $gap_days AS value;
    CREATE TABLE ehr.prescription (patient_key INT, drug TEXT, started_at TIMESTAMP,
        days_supply DOUBLE, ended_at TIMESTAMP, started_at_offset INT, ended_at_offset INT,
        started_at_has_time BOOL DEFAULT false, ended_at_has_time BOOL DEFAULT false,
        refills INT, status TEXT, taken_until DATE);
    INSERT INTO ehr.prescription (patient_key, drug, started_at, days_supply)
    SELECT 1, 'x', unnest($start_times), unnest($supplies)"""


def to_day_offsets(rows):
    return [(key, *((time - DAY_ZERO).days for time in times)) for key, *times in rows]


def test_era_gap_follows_prescription_length_unless_set(load_ldl_records):
    spans = [("a", 0, 30), ("a", 60, 30), ("a", 121, 30), ("c", 5, None)]
    spans += [("b", 0, 3), ("b", 6, 3), ("b", 13, 3)]
    prescriptions = [(patient, "metformin", *span) for patient, *span in spans]
    cli = load_ldl_records([("a", 0, 100)], prescriptions)
    monthly_eras = [("a", 0, 90), ("a", 121, 151)]
    eras = to_day_offsets(cli.fetch_rows(ERAS_QUERY))
    assert eras == [*monthly_eras, ("b", 0, 9), ("b", 13, 16), ("c", 5, 35)]

    cli("refresh", "--set", "era_gap_days=30", "--set", "default_supply_days=7")
    eras = to_day_offsets(cli.fetch_rows(ERAS_QUERY))
    assert eras == [*monthly_eras, ("b", 0, 16), ("c", 5, 12)]


def test_exposure_excludes_start_day_and_includes_end_day(load_ldl_records):
    results = [("a", day, 100) for day in (9, 10, 11, 20, 21)]
    cli = load_ldl_records(results, [("a", "metformin", 10, 10)])
    exposed = cli.fetch_rows("SELECT drug, measured_at FROM model.exposure ORDER BY ALL")
    assert to_day_offsets(exposed) == [("metformin", 11), ("metformin", 20)]


def test_draw_timing_follows_ended_era_until_day_90_or_next_look_back(load_ldl_records):
    results = [("a", day, 100) for day in (10, 11, 90, 91)] + [("b", day, 100) for day in (40, 41)]
    starts = [("a", 0), ("b", 0), ("b", 160)]
    cli = load_ldl_records(results, [(patient, "metformin", day, 10) for patient, day in starts])
    assert cli.fetch_rows(
        "SELECT patient_id, days_from_start, stopped FROM model.draw_timing "
        "JOIN ehr.patient USING (patient_key) ORDER BY patient_id, measured_at"
    ) == [("a", 10, False), ("a", 11, True), ("a", 90, True), ("b", 40, True), ("b", -119, False)]


def test_simultaneous_results_are_averaged_before_demeaning(load_ldl_records):
    results = [("a", 0, 100), ("a", 0, 120), ("a", 5, 90)]
    cli = load_ldl_records(results, [("a", "metformin", 1, 9)])
    query = "SELECT demeaned_value FROM model.demeaned_result ORDER BY measured_at"
    assert cli.fetch_rows(query) == [(10,), (-10,)]


@given(
    spans=st.lists(st.tuples(st.integers(0, 120), st.integers(0, 40)), min_size=1, max_size=9),
    gap_days=st.integers(0, 30),
)
def test_eras_match_reference_interval_merge(spans, gap_days):
    expected = []
    for start, length in sorted(spans):
        if expected and start - expected[-1][2] <= gap_days:
            expected[-1] = (1, expected[-1][1], max(expected[-1][2], start + length))
        else:
            expected.append((1, start, start + length))

    connection = duckdb.connect()
    execute(
        connection,
        CREATE_INPUT_TABLES,
        gap_days=str(gap_days),
        start_times=[DAY_ZERO + timedelta(start) for start, _ in spans],
        supplies=[length for _, length in spans],
    )
    for name in ("prescription_period", "local_era", "era"):
        execute(connection, load_views()[f"model.{name}"].sql)
    query = "SELECT patient_key, started_at, ended_at FROM model.era ORDER BY ALL"
    assert to_day_offsets(fetch_rows(connection, query)) == expected
