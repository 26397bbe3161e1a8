"""Columns that hold either times of day or timestamps."""

import pytest


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("start_time,stop_time", "2020-01-02 08:00,2020-01-05 09:00", (2, 5, None)),
        ("order_date,start_time,end_time", "2020-01-01,2020-01-02 08:00,2020-01-05", (2, 5, None)),
        ("fill_date,fill_time", "2020-01-02,08:00", (2, None, "08:00")),
    ],
)
def test_time_column_role_follows_content(stage_export, write_export, header, row, expected):
    path = write_export({"prescriptions.csv": f"patient_id,drug,{header}\n1,metformin,{row}\n"})
    query = "SELECT day(start_date), day(end_date), start_time FROM raw_prescriptions"
    assert stage_export(path, query) == [expected]
