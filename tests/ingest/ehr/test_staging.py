"""Column matching: a column that affects the records is read or rejected."""

import logging

import pytest

from pyrepurpose.core.errors import UserError
from tests.support.ehr import LABS_CSV

LABS = ("patient_id,date,test,value,unit", "1,2020-01-15,glucose,100,mg/dL")
PRESCRIPTIONS = ("patient_id,drug,start_date", "1,metformin,2020-01-01")
TABLES = {"labs": LABS, "prescriptions": PRESCRIPTIONS}


def add_columns(table, source_names, cells):
    header, row = TABLES[table]
    return {f"{table}.csv": f"{header},{source_names}\n{row},{cells}\n"}


@pytest.mark.parametrize(
    ("case", "query", "expected"),
    [
        ("unread-supply-column", "SELECT days_supply FROM raw_prescriptions", [(90,)]),
        (
            "end-column-ignored",
            "SELECT DISTINCT date_diff('day', start_date, end_date) FROM raw_prescriptions",
            [(365,)],
        ),
        (
            "ignored-columns",
            "SELECT year(end_date), p.status, specimen FROM raw_prescriptions p, raw_labs "
            "ORDER BY 1",
            [(2020, "Cancelled", "Urine"), (2022, "Active", "Urine")],
        ),
        ("sheets", "SELECT year(date) FROM raw_labs ORDER BY 1", [(2020,), (2021,)]),
        ("zipped-part", "SELECT count(*) FROM raw_labs", [(3,)]),
    ],
)
def test_case_is_read_completely(stage_export, cases, case, query, expected):
    assert stage_export(cases / case, query) == expected


@pytest.mark.parametrize(
    ("table", "source_names", "cells", "column"),
    [
        ("prescriptions", "course_finish", "2020-06-01", "end_date"),
        ("prescriptions", "bis", "01.06.2020", "end_date"),
        ("prescriptions", "end_date,discontinued_date", "2020-06-01,2020-02-01", "end_date"),
        ("prescriptions", "tx_duration", "90", "days_supply"),
        ("prescriptions", "dauer", "90 days", "days_supply"),
        ("prescriptions", "auth_rfls", "3", "refills"),
        ("prescriptions", "state", "Cancelled", "status"),
        ("prescriptions", "status,pharmacy_status", "Active,Reversed", "status"),
        ("prescriptions", "is_cancelled", "Y", "status"),
        ("labs", "src", "Urine", "specimen"),
        ("labs", "sample_kind", "Serum", "specimen"),
    ],
)
def test_probable_column_is_rejected_until_resolved(
    stage_export, write_export, table, source_names, cells, column
):
    path, source_name = (
        write_export(add_columns(table, source_names, cells)),
        source_names.split(",")[-1],
    )
    with pytest.raises(UserError, match=f"'{source_name}' is not read.*--column {table}.{column}="):
        stage_export(path)
    stage_export(path, ignored=[source_name])
    query = f"SELECT count({column}) FROM raw_{table}"
    assert stage_export(path, query, columns=[f"{column}=none"]) == [(0,)]


def test_unrelated_columns_are_listed_as_ignored(stage_export, write_export, caplog):
    caplog.set_level(logging.INFO, "pyrepurpose")
    source_names = "order_date,dob,stop_reason,refill_number,quantity,enrollment_end,marital_status"
    files = add_columns(
        "prescriptions", source_names, "2019-12-30,1950-01-01,cost,2,30,2024-01-01,S"
    )
    files |= add_columns("labs", "specimen_id,result_date,ref_range_end", "A1,2020-01-16,110")
    stage_export(write_export(files | {"visits.csv": "a,b\n1,2\n", "Jane Doe.json": "{}"}))
    message = caplog.text
    assert f"start_date; ignored: {source_names.replace(',', ', ')}." in message
    assert "visits.csv, 1 other file" in message


def test_misspelled_source_name_is_rejected(stage_export, write_export):
    with pytest.raises(UserError, match="no table has the column 'stpo'"):
        stage_export(
            write_export(add_columns("prescriptions", "x", "1")), columns=["end_date=stpo"]
        )


def test_headerless_row_is_not_quoted(stage_export, write_export):
    with pytest.raises(UserError, match="has no column") as error:
        stage_export(write_export({"labs.csv": "PRIVATE,2020-01-15,lab,result,units\n"}))
    assert "PRIVATE" not in str(error.value)


def test_load_options_reach_reader(cli, write_csv_export, fetch_records):
    prescriptions = "patient_id,drug,start_date,bis,state\n007,metformin,2020-01-01,2020-06-01,held"
    path = write_csv_export(LABS_CSV.encode("cp1252"), prescriptions)
    assert "not a text encoding" in cli.assert_fails("load", "ehr", path, "--encoding", "hex")
    options = ["--encoding", "cp1252", "--column", "end_date=bis", "--ignore-column", "state"]
    cli("load", "ehr", path, *options)
    results, ((_, _, _, end, _),), _ = fetch_records(cli)
    assert (len(results), end[:10]) == (4, "2020-06-01")


def test_column_option_maps_source_names(cli, write_csv_export, fetch_records):
    directory = write_csv_export(LABS_CSV.replace("value", "RES_NUM").replace("patient_id", "WHO"))
    message = cli.assert_fails("load", "ehr", directory)
    assert "labs.csv has no column 'patient_id'" in message
    assert "--column labs.COLUMN=HEADING" in message
    options = ["--column", "labs.value=res num", "--column", "patient_id=WHO"]
    assert "Nearest: " in cli.assert_fails(
        "load", "ehr", directory, *options, "--column", "valeu=X"
    )
    cli("load", "ehr", directory, *options)
    assert len(fetch_records(cli)[0]) == 4
