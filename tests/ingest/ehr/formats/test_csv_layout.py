"""The `csv` layout: its column names, and CSV files or sheets."""

import csv

import numpy as np
import openpyxl
import pytest

from pyrepurpose.ingest.ehr.formats.csv_layout import LABS, PRESCRIPTIONS
from pyrepurpose.readers.columns import find_columns
from tests.support.ehr import LABS_CSV, PRESCRIPTIONS_CSV

# Each source name is followed by the column that it maps to, if any.
PRESCRIPTION_HEADERS = [
    "PATID=patient_id RAW_RX_MED_NAME=drug RX_ORDER_DATE RX_START_DATE=start_date RX_QUANTITY "
    "RX_DAYS_SUPPLY=days_supply RX_REFILLS=refills RXNORM_CUI=rxnorm RX_END_DATE=end_date",
    "ORDER_MED_ID PAT_ID=patient_id MEDICATION_ID DESCRIPTION=drug ORDERING_DATE=start_date "
    "DISCON_TIME=end_date ORDER_STATUS_NAME=status MED_ROUTE_NAME=route",
    "order_id person_id=patient_id order_mnemonic=drug current_start_dt_tm=start_date "
    "stop_dt=end_date order_status=status stop_reason",
    "ENROLID=patient_id NDCNUM=drug SVCDATE=start_date DAYSUPP=days_supply refill_number",
    "id=patient_id drug=drug start_time=start_date end_time=end_date",
    "id=patient_id drug=drug StartDt=start_date StopTime=end_time StopDt=end_date",
]
LAB_HEADERS = [
    "PATID=patient_id LAB_ORDER_DATE RESULT_DATE SPECIMEN_DATE=date SPECIMEN_TIME=time "
    "RAW_LAB_NAME=test LAB_LOINC=code RESULT_NUM=value RESULT_UNIT=unit SPECIMEN_SOURCE=specimen",
    "lab_id mrn=patient_id result_date coll_dttm=date test_nm=test rslt_val=value uom=unit "
    "specimen_id specimen_type_name=specimen marital_status",
    "id=patient_id time=date loinc_cd=test value=value units=unit",
]


@pytest.mark.parametrize(
    ("table", "annotated_header"),
    [(PRESCRIPTIONS, header) for header in PRESCRIPTION_HEADERS]
    + [(LABS, header) for header in LAB_HEADERS],
)
def test_source_names_match_columns(table, annotated_header):
    pairs = [item.partition("=")[::2] for item in annotated_header.split()]
    expected = {name: index for index, (_, name) in enumerate(pairs) if name}
    assert find_columns([source_name for source_name, _ in pairs], table.columns) == expected


@pytest.fixture(scope="module")
def csv_records(load_export, write_csv_export, fetch_records):
    return fetch_records(load_export(write_csv_export()))


def test_csv_files_load_in_standard_units_by_ingredient(csv_records):
    long_id = "12345678901234567890"
    assert csv_records == (
        [
            ("007", "glucose", "2020-01-13 00:00:00", 101.5),
            ("007", "glucose", "2020-02-01 00:00:00", 99.088),
            (long_id, "creatinine", "2020-03-04 00:00:00", 1),
            (long_id, "platelets", "2020-03-04 00:00:00", 1234),
        ],
        [
            ("007", "metformin", "2020-01-20 00:00:00", None, 30),
            (long_id, "hydrochlorothiazide", "2020-03-01 00:00:00", None, 90),
            (long_id, "lisinopril", "2020-03-01 00:00:00", None, 90),
        ],
        {},
    )


def test_workbook_equals_csv_files(cli, csv_records, fetch_records, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About this export"])
    for name, text in (
        ("Lab results", LABS_CSV),
        ("Medications", PRESCRIPTIONS_CSV),
    ):
        sheet = workbook.create_sheet(name)
        sheet.append([f"{name} for the first quarter"])
        header, *rows = csv.reader(text.splitlines())
        sheet.append(header)
        for row in rows:
            row[3] = float(row[3])
            date_index = 1 if "date" in header else 2
            row[date_index] = np.datetime64(row[date_index]).item()
            sheet.append(row)
    workbook.save(tmp_path / "site.xlsx")
    cli("load", "ehr", tmp_path / "site.xlsx")
    assert fetch_records(cli) == csv_records
