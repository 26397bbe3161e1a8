"""The order of the stored rows, and several exports in one database."""

from tests.support.ehr import LAB_HEADER, LABS_CSV


def test_results_are_stored_in_order(cli, write_csv_export, monkeypatch):
    monkeypatch.setattr("pyrepurpose.ingest.ehr.storage._ROWS_PER_SORT", 3)
    lines = [
        f"{patient},2020-01-{day:02},{test},{value},mg/dL\n"
        for value in (90, 80)
        for day in (9, 1)
        for test in ("ldl", "glucose")
        for patient in "ba"
    ]
    cli("load", "ehr", write_csv_export(LAB_HEADER + "".join(lines)))
    rows = cli.fetch_rows("SELECT * FROM ehr.lab_result")
    assert len(rows) == 16
    assert rows == sorted(rows)


def test_unload_restores_tables_of_other_export(cli, write_csv_export):
    def fetch_tables():
        names = ("patient", "lab_result", "prescription", "export")
        return [sorted(cli.fetch_rows(f"FROM ehr.{name}"), key=str) for name in names]

    cli("load", "ehr", write_csv_export(), "--name", "north")
    expected = fetch_tables()
    directory = write_csv_export(LABS_CSV.replace("2020", "2021"))
    for _ in range(2):
        cli("load", "ehr", directory, "--name", "east", "--different-patients")
    counts = cli.fetch_rows(
        "SELECT patient_id, count(*) FROM ehr.measurement GROUP BY 1 ORDER BY 1"
    )
    assert [count for _, count in counts] == [2] * 4
    assert counts[0][0] == "east:007"
    assert "east, north" in cli.assert_fails("unload", "ehr")
    cli("unload", "ehr", "--name", "east")
    assert fetch_tables() == expected
