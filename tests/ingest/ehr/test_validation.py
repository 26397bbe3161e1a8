"""Drop reasons, abnormal flags and statuses of results."""

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.warehouse.sql import fetch_scalar, install_macros
from tests.support.ehr import LAB_HEADER, LABS_CSV

FLAG_FORMATS = [
    *("{} H", "{}H", "H {}", "{} (L)", "{}*", "*{}", "{} HH", "{} ll", "{} high", "{} crit"),
    *("{} ↑", "↓{}", "{}!", "{} [H]", "{} H*", "(H) {}", "{} Critical High", "{} - Low", "{} A"),
]
UNREADABLE = ["1+", "2-5", "1:40", "A1C", "5.4 mg", "H", "5 H 4", "2-5 H"]
CENSORED = [">6.5 H", "H >6.5", "<2 (L)"]


FILE_TEMPLATES = {
    "csv": ("labs.csv", LAB_HEADER, '{},2020-01-01,Potassium,"{}",mmol/L\n'),
    "omop": (
        "measurement.csv",
        "person_id,measurement_concept_id,measurement_date,value_as_number,value_source_value,"
        "unit_source_value\n",
        '{},3023103,2020-01-01,,"{}",mmol/L\n',
    ),
    "mimic": (
        "labevents.csv",
        "subject_id,itemid,charttime,valuenum,value,valueuom\n",
        '{},50971,2150-01-02 08:00:00,,"{}",mEq/L\n',
    ),
    "meds": (
        "events.csv",
        "subject_id,time,code,numeric_value,text_value\n",
        '{},2020-01-01 08:00:00,LAB//2823-3//mmol/L,,"{}"\n',
    ),
}


def fetch_values(cli):
    return dict(cli.fetch_rows("SELECT patient_id, round(value, 3) FROM ehr.measurement"))


@pytest.fixture(scope="module")
def macro_connection():
    with duckdb.connect() as connection:
        install_macros(connection, "numbers")
        yield connection


def test_each_dropped_row_is_counted_under_its_reason(cli, write_csv_export, fetch_records):
    drop_reasons = {
        "1,2020-01-01,Urine glucose,100,mg/dL": "unknown test",
        "1,2020-01-01,,100,mg/dL": "no test named",
        ",2020-01-01,Glucose,100,mg/dL": "no patient id",
        "1,,Glucose,100,mg/dL": "no date",
        "1,2020-02-30,Glucose,100,mg/dL": "the date cannot be read",
        "1,1900-01-01,Glucose,100,mg/dL": "an impossible date",
        "1,2020-01-01,Glucose,<20,mg/dL": "censored (such as <0.01)",
        "1,2020-01-01,Glucose,haemolysed,mg/dL": "no value",
        "1,2020-01-01,Glucose,1_0,mg/dL": "the value cannot be read",
        "1,2020-01-01,Glucose,100,stones": "unknown unit",
        "1,2020-01-01,Glucose,5.5,": "no unit",
        "1,2020-01-01,Glucose,-1,mg/dL": "an impossible value",
    }
    without_unit = "1,2020-01-01,Sodium,140,\n"
    cli("load", "ehr", write_csv_export(LABS_CSV + without_unit + "\n".join(drop_reasons)))
    results, _, dropped = fetch_records(cli)
    assert dropped == dict.fromkeys(drop_reasons.values(), 1)
    assert len(results) == 5
    totals = "SELECT outcome, sum(n_rows) FROM meta.attrition WHERE step = 'labs' GROUP BY 1"
    assert dict(cli.fetch_rows(totals)) == {"read": 17, "kept": 5, "dropped": 12}


@given(st.integers(0, 10**6), st.sampled_from(FLAG_FORMATS), st.sampled_from(".,"))
def test_flag_does_not_change_number(macro_connection, hundredths, flag_format, separator):
    cell = flag_format.format(f"{hundredths / 100:.2f}".replace(".", separator))
    query = "SELECT parse_number(normalize_number(strip_flags($cell)), $separator)"
    assert fetch_scalar(macro_connection, query, cell=cell, separator=separator) == hundredths / 100


@pytest.mark.parametrize(
    ("record_format", "number"),
    [("csv", "5.4"), ("csv", "5,4"), ("omop", "5,4"), ("mimic", "5.4"), ("meds", "5.4")],
)
def test_flagged_values_are_parsed_in_tabular_formats(
    cli, write_export, fetch_records, record_format, number
):
    cells = [flag_format.format(number) for flag_format in FLAG_FORMATS] + UNREADABLE + CENSORED
    name, header, row = FILE_TEMPLATES[record_format]
    content = header + "".join(row.format(index, cell) for index, cell in enumerate(cells))
    directory = write_export({name: content})
    if record_format == "meds":
        table = duckdb.read_csv(directory / name, dtype={"numeric_value": "FLOAT"})
        table.write_parquet(str(directory / "events.parquet"))
        (directory / name).unlink()
    cli("load", "ehr", directory, "--format", record_format)
    assert fetch_values(cli) == {str(index): 5.4 for index in range(len(FLAG_FORMATS))}
    assert fetch_records(cli)[2] == {
        "the value cannot be read": len(UNREADABLE),
        "censored (such as <0.01)": len(CENSORED),
    }


def test_flagged_value_is_parsed_in_fhir(cli, write_export):
    observation = {
        "resourceType": "Observation",
        "status": "final",
        "subject": {"reference": "Patient/1"},
        "effectiveDateTime": "2020-01-01",
        "code": {"coding": [{"system": "http://loinc.org", "code": "2823-3"}]},
        "valueString": "5.4 H",
    }
    cli("load", "ehr", write_export({"Observation.ndjson": [observation]}))
    assert fetch_values(cli) == {"1": 5.4}


def test_flagged_thousands_follow_column_decimal_separator(cli, write_export):
    labs = LAB_HEADER + 'a,2020-01-01,Platelets,"1,234 H",K/uL\nb,2020-01-01,Sodium,140.5,mmol/L\n'
    cli("load", "ehr", write_export({"labs.csv": labs}))
    assert fetch_values(cli) == {"a": 1234, "b": 140.5}


def test_cancelled_rows_are_dropped(cli, cases, fetch_records):
    cli("load", "ehr", cases / "cancelled-rows")
    assert [row[3] for row in fetch_records(cli)[0]] == [140]


def test_result_status_determines_drop(cli, write_export, fetch_records):
    cancelled = [
        *("Cancelled", "CANCELED", "entered-in-error", "In Error", "ENTERED_IN_ERROR", "Deleted"),
        *("voided", "Wrong patient", "Not Done", "Specimen rejected", "Annulé", "X", "d", "W"),
    ]
    valid = ["final", "F", "C", "P", "corrected", "amended", "Auth (Verified)", "No error", ""]
    labs = "patient_id,date,test,value,unit,status\n" + "".join(
        f"p{status},2020-01-01,Sodium,140,mmol/L,{status}\n" for status in cancelled + valid
    )
    cli("load", "ehr", write_export({"labs.csv": labs}))
    assert set(fetch_values(cli)) == {f"p{status}" for status in valid}
    assert fetch_records(cli)[2] == {"cancelled or entered in error": len(cancelled)}
