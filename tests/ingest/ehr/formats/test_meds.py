"""MEDS events of the reference converters. Each scenario is one subject of a single export."""

from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

COLLECTED, RESULT = "LAB//SPECIMEN_COLLECTED//50931//STAT", "LAB//RESULT//50931//mg/dL"
START, END = (f"MEDICATION//{boundary}//Warfarin//00056017275" for boundary in ("START", "END"))
METADATA = {
    RESULT: ("Glucose", ["LOINC/2345-7"]),
    "LAB//220621//mg/dL": ("Glucose (serum)", ["LOINC/2345-7"]),
    "INFUSION_START//221794": ("Furosemide (Lasix)", ["RxNorm/4603"]),
    "INFUSION_END//221794": ("Furosemide (Lasix)", ["RxNorm/4603"]),
    "RxNorm//1191//start": ("metformin", None),  # as an RxNorm id, 1191 is aspirin
    "RxNorm//1191//end": ("metformin", None),
}
ORIGIN = datetime(2020, 1, 1, 1)
EXPOSURE = {"table_name": "drug_exposure"}

# An event is (hours after ORIGIN, code, value or other columns). Expected rows are in hours too.
RESULT_SCENARIOS = {
    "overlapping": (
        [(0, COLLECTED), (1, COLLECTED), (2, RESULT, 90), (3, RESULT, 95)],
        [(0, 90), (1, 95)],
    ),
    "missing result": (
        [(0, COLLECTED), (24, COLLECTED), (26, RESULT, 90), (48, COLLECTED), (50, RESULT, 95)],
        [(24, 90), (48, 95)],
    ),
    "repeated result": ([(0, COLLECTED), (2, RESULT, 90), (3, RESULT, 95)], [(0, 90), (0, 95)]),
    "no collection": ([(2, RESULT, 90)], [(2, 90)]),
    "bedside": ([(0, "LAB//220621//mg/dL", 90)], []),
    "unit concept": ([(0, "LOINC//2345-7", {"numeric_value": 90, "unit": "8840"})], [(0, 90)]),
}
PRESCRIPTION_SCENARIOS = {
    "dose in order": (
        [(0, START), (5, "MEDICATION//Coumadin//Administered//UNK"), (48, END)],
        [("warfarin", 0, 48, None)],
    ),
    "dose without order": (
        [(0, START), (5, "MEDICATION//Aspirin//Administered//00904404073"), (48, END)],
        [("aspirin", 5, None, 1), ("warfarin", 0, 48, None)],
    ),
    "dose not given": (
        [(5, "MEDICATION//Aspirin//Not Given"), (6, "MEDICATION//Aspirin//UNK")],
        [],
    ),
    "infusion": (
        [(0, "INFUSION_START//221794"), (6, "INFUSION_END//221794")],
        [("furosemide", 0, 6, None)],
    ),
    "concept id": (
        [(0, "RxNorm//1191//start", EXPOSURE), (48, "RxNorm//1191//end", EXPOSURE)],
        [("metformin", 0, 48, None)],
    ),
    "allergy": (
        [(0, "RxNorm//6809", {"table_name": "observation"}), (0, "ALLERGY//RxNorm//6809")],
        [],
    ),
}
SCENARIOS = RESULT_SCENARIOS | PRESCRIPTION_SCENARIOS


def make_event(subject_id, hours, code, columns=None):
    columns = columns if isinstance(columns, dict) else {"numeric_value": columns}
    event = {"subject_id": subject_id, "time": ORIGIN + timedelta(hours=hours), "code": code}
    return event | dict.fromkeys(["numeric_value", "unit", "table_name"]) | columns


def select_hours(column):
    return f"date_diff('hour', TIMESTAMP '{ORIGIN}', {column})"


@pytest.fixture(scope="module")
def scenarios(load_export, tmp_path_factory):
    directory = tmp_path_factory.mktemp("meds")
    events = [
        make_event(subject_id, *event)
        for subject_id, (scenario_events, _) in enumerate(SCENARIOS.values())
        for event in scenario_events
    ]
    codes = [{"code": c, "description": d, "parent_codes": p} for c, (d, p) in METADATA.items()]
    for name, table in {"data/0.parquet": events, "metadata/codes.parquet": codes}.items():
        (directory / name).parent.mkdir()
        pq.write_table(pa.Table.from_pylist(table), directory / name)
    return load_export(directory)


@pytest.mark.parametrize("name", RESULT_SCENARIOS)
def test_result_events_give_expected_rows(scenarios, name):
    query = (
        f"SELECT {select_hours('measured_at')}, value FROM ehr.measurement "
        f"WHERE patient_id = '{list(SCENARIOS).index(name)}' ORDER BY ALL"
    )
    assert scenarios.fetch_rows(query) == SCENARIOS[name][1]


@pytest.mark.parametrize("name", PRESCRIPTION_SCENARIOS)
def test_drug_events_give_expected_rows(scenarios, name):
    query = (
        f"SELECT drug, {select_hours('started_at')}, {select_hours('ended_at')}, days_supply "
        "FROM ehr.prescription JOIN ehr.patient USING (patient_key) "
        f"WHERE patient_id = '{list(SCENARIOS).index(name)}' ORDER BY ALL"
    )
    assert scenarios.fetch_rows(query) == SCENARIOS[name][1]


def test_every_event_is_counted_once(scenarios):
    query = "SELECT sum(n_rows) FROM meta.attrition WHERE outcome = 'read' AND step <> 'patients'"
    assert scenarios.fetch_rows(query) == [(sum(len(events) for events, _ in SCENARIOS.values()),)]


def test_results_are_dated_by_collection(cli, cases, fetch_records):
    cli("load", "ehr", cases / "meds-current")
    expected = [("1", "glucose", f"2150-01-0{day} 06:00:00", 100 + day) for day in range(1, 5)]
    assert fetch_records(cli)[0] == expected


def test_code_metadata_is_used_and_unmatched_stop_is_ignored(cli, fetch_records, tmp_path):
    events = [
        ("2020-01-01", "LAB//local9//mg/dL", 99.0),
        ("2020-01-02", "MEDICATION//STOP//Heparin", None),
        ("2020-02-01", "MEDICATION//START//Heparin", None),
        ("2020-02-05", "MEDICATION//STOP//Heparin", None),
        ("2020-03-01", "MEDICATION//START//Heparin", None),
    ]
    times, codes, values = zip(*events, strict=True)
    for directory in ("data/train", "metadata"):
        (tmp_path / directory).mkdir(parents=True)
    columns = {"subject_id": [1] * 5, "time": np.array(times, "datetime64[us]"), "code": codes}
    pq.write_table(pa.table(columns | {"numeric_value": values}), tmp_path / "data/train/0.parquet")
    code_metadata = {"code": codes[:1], "parent_codes": [["LOINC/2345-7"]]}
    pq.write_table(pa.table(code_metadata), tmp_path / "metadata/codes.parquet")
    cli("load", "ehr", tmp_path)
    results, prescriptions, _ = fetch_records(cli)
    assert results == [("1", "glucose", "2020-01-01 00:00:00", 99)]
    assert [row[2:4] for row in prescriptions] == [
        ("2020-02-01 00:00:00", "2020-02-05 00:00:00"),
        ("2020-03-01 00:00:00", None),
    ]
