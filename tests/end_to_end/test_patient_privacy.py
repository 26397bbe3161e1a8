"""No command prints a patient id, even for malformed input."""

import gzip
import json
import re

import pytest

from tests.support.publish import CANARY

LAB_HEADER = "patient_id,date,test,value,unit\n"
LAB_ROWS = "".join(
    f"{CANARY}{index},2020-01-{index + 10},glucose,{90 + index},mg/dL\n" for index in range(15)
)
PRESCRIPTIONS = "patient_id,drug,start_date\n" + f"{CANARY}1,metformin,2020-01-01\n"
CONFLICTING_PATIENTS = f"patient_id,birth_year,sex\n{CANARY}1,1950,F\n{CANARY}1,{CANARY},{CANARY}\n"
OBSERVATION = json.dumps(
    {
        "resourceType": "Observation",
        "subject": {"reference": f"Patient/{CANARY}1"},
        "code": {"text": "glucose"},
        "effectiveDateTime": "2020-01-10",
        "valueQuantity": {"value": 90, "unit": "mg/dL"},
    }
)
BUNDLE_PREFIX = f'{{"resourceType": "Bundle", "entry": [{{"resource": {OBSERVATION}'


def build_export(text):
    return {"labs.csv": text, "prescriptions.csv": PRESCRIPTIONS}


def build_swapped_export(column_name):
    """Return an export whose header swaps `column_name` and patient_id."""
    return build_export(
        LAB_HEADER.replace("patient_id", "@")
        .replace(column_name, "patient_id")
        .replace("@", column_name)
        + LAB_ROWS
    )


MALFORMED_EXPORTS = {
    "no header": build_export(LAB_ROWS),
    "unknown column names": build_export("a,b,c,d,e\n" + LAB_ROWS),
    "one column per patient": build_export(f"test,{CANARY}1,{CANARY}2\nglucose,90,91\n"),
    **{
        f"ids under {column_name}": build_swapped_export(column_name)
        for column_name in ("date", "test", "value", "unit")
    },
    "ids under drug": {
        "labs.csv": LAB_HEADER + LAB_ROWS,
        "prescriptions.csv": PRESCRIPTIONS.replace("patient_id,drug", "drug,patient_id"),
    },
    "a shifted row": build_export(LAB_HEADER + LAB_ROWS + f"1,2020-01-01,{CANARY}1,90,{CANARY}1\n"),
    "a long row": build_export(
        LAB_HEADER + LAB_ROWS + f"{CANARY}1,2020-01-01,glucose,9,mg/dL,{CANARY},x\n" + LAB_ROWS
    ),
    "an unclosed quote": build_export(
        LAB_HEADER + LAB_ROWS + f'"{CANARY}1,2020-01-01,glucose,90,mg/dL\n' + LAB_ROWS
    ),
    "invalid bytes": build_export(
        (LAB_HEADER + LAB_ROWS * 500).encode() + CANARY.encode() + b"\xff\x00\x81,1,2,3,4\n"
    ),
    "truncated gzip": {"labs.csv.gz": gzip.compress((LAB_HEADER + LAB_ROWS * 500).encode())[:-30]},
    "text as parquet": {"labs.parquet": LAB_HEADER + LAB_ROWS},
    "contradicting patients": build_export(LAB_HEADER + LAB_ROWS)
    | {"patients.csv": CONFLICTING_PATIENTS},
    "omop without a header": {"measurement.csv": LAB_ROWS, "person.csv": f"{CANARY}1,8507,1950\n"},
    "broken json": {"Observation.ndjson": f"{OBSERVATION}\n{OBSERVATION[:-40]}\n{OBSERVATION}\n"},
    "json of another shape": {"Observation.ndjson": OBSERVATION.replace("90", f'["{CANARY}"]')},
    "a broken bundle named by its patient": {
        "other.json": BUNDLE_PREFIX + "}]}",
        f"{CANARY}1.json": BUNDLE_PREFIX,
    },
}


def collect_output(cli, *arguments):
    result = cli.invoke(*arguments)
    return result.stdout + result.stderr


@pytest.mark.parametrize("files", MALFORMED_EXPORTS.values(), ids=MALFORMED_EXPORTS)
def test_invalid_export_message_contains_no_patient_id(cli, tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    message = collect_output(cli, "load", "ehr", tmp_path)
    assert "Error" in message or "kept" in message
    assert CANARY not in message.lower()


@pytest.mark.parametrize(
    "text", [LAB_HEADER + LAB_ROWS, LAB_ROWS], ids=["records", "without a header"]
)
@pytest.mark.parametrize(
    "command", ["effects", "indications", "controls", "terms", "similarity --of drugs --name x"]
)
def test_other_loaders_reject_records_without_patient_id(cli, tmp_path, command, text):
    (path := tmp_path / "labs.csv").write_text(text)
    assert CANARY not in cli.assert_fails("load", *command.split(), path).lower()


def test_routine_commands_log_no_patient_id(sensitive_database):
    log = sensitive_database.log
    for command in (
        ["status"],
        ["top", "type 2 diabetes"],
        ["explain", "zyx ask", "stroke"],
        ["sql", "SELECT CAST(patient_id AS INTEGER) FROM ehr.patient"],
        ["sql", "SELECT strptime(patient_id, '%Y') FROM ehr.patient"],
    ):
        log += collect_output(sensitive_database.cli, *command)
    assert "kept" in log
    assert not re.search(rf"{CANARY}\d", log)
