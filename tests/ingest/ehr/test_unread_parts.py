"""Every file and sheet of an export is read, reported or rejected."""

import pandas as pd
import pytest

from pyrepurpose.core.errors import UserError
from pyrepurpose.readers.columns import ColumnSpec
from pyrepurpose.readers.table import read_table
from tests.support.ehr import LABS_CSV

LABS = ("patient_id,date,test,value,unit", "1,2020-01-15,glucose,100,mg/dL")
PRESCRIPTIONS = ("patient_id,drug,start_date", "1,metformin,2020-01-01")
LABS_TEXT = "\n".join(LABS)


def write_workbook(path, sheets):
    with pd.ExcelWriter(path) as writer:
        for name, lines in sheets.items():
            frame = pd.DataFrame([line.split(",") for line in lines])
            frame.to_excel(writer, sheet_name=name, header=False, index=False)
    return path


@pytest.mark.parametrize("name", ["labs_2021.csv.7z", "labs_2.sas7bdat", "labs_north.csv"])
def test_unread_part_is_rejected(stage_export, write_export, name):
    with pytest.raises(UserError, match=f"{name} .* part of"):
        stage_export(write_export({"labs.csv": LABS_TEXT, name: LABS_TEXT}))


@pytest.mark.parametrize("name", ["export.xlsx", "labs.xlsx", "rx.xlsx"])
def test_workbook_sheets_are_read_or_reported(stage_export, tmp_path, caplog, name):
    sheets = {"labs": LABS, "Labs (2)": LABS, "rx": PRESCRIPTIONS, "Notes": ["Made by hand"]}
    path = write_workbook(tmp_path / name, sheets)
    assert stage_export(path, "SELECT count(*) FROM raw_labs") == [(2,)]
    assert f"{name} (sheet Notes)" in caplog.text


@pytest.mark.parametrize(
    ("lines", "message"),
    [([LABS[1]] * 2, "has no header"), ([line.rsplit(",", 1)[0] for line in LABS], "'unit'")],
)
def test_incomplete_sheet_is_rejected(stage_export, tmp_path, lines, message):
    with pytest.raises(UserError, match=f"sheet b.*{message}"):
        stage_export(write_workbook(tmp_path / "labs.xlsx", {"a": LABS, "b": lines}))


def test_sheets_are_aligned_by_column(tmp_path):
    sheets = {"a": ["drug,effect", "x,1"], "b": ["se,beta,drug", "3,2,y"], "c": ["Notes"]}
    columns = [
        ColumnSpec("drug"),
        ColumnSpec("effect", ("beta",)),
        ColumnSpec("se", required=False),
    ]
    table = read_table(write_workbook(tmp_path / "effects.xlsx", sheets), columns)
    cells = [table.get_texts(column.name) for column in columns]
    assert cells == [["x", "y"], ["1", "2"], [None, "3"]]
    assert table.get_location(1).endswith("sheet b, line 2")


def test_parts_are_concatenated_and_other_files_are_reported(cli, write_export, fetch_records):
    files = dict.fromkeys(["labs_2019.csv", "labs_2020.csv", "labs_old.csv"], LABS_CSV)
    stderr = cli("load", "ehr", write_export(files)).stderr
    assert "Not read, as no table has that name: labs_old.csv" in stderr
    assert len(fetch_records(cli)[0]) == 8
