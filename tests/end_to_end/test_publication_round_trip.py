"""`load effects` reads the output of `publish`."""

import pandas as pd
import pytest

COLUMNS = (
    "drug, lab, sign, effect, std_error, ci_low, ci_high, p_value, q_value, n_patients, status"
)


@pytest.mark.parametrize("file_type", ["duckdb", "parquet", "csv"])
def test_publication_loads_unchanged(demo, cli, tmp_path, file_type):
    published = tmp_path / f"site.{file_type}"
    demo("publish", published)
    cli("load", "effects", published)
    cli("refresh")
    for query in (
        f"SELECT {COLUMNS} FROM results.drug_effect WHERE n_patients > 10 ORDER BY drug, lab",
        "SELECT drug, n_prescriptions FROM results.drug_use ORDER BY drug",
    ):
        expected = demo.fetch_frame(query)
        assert len(expected) > 10
        for column in expected.columns.intersection(["n_patients", "n_prescriptions"]):
            expected[column] = ((expected[column] + 2) // 5 * 5).clip(lower=15)
        pd.testing.assert_frame_equal(cli.fetch_frame(query), expected)


def test_load_effects_reads_escaped_names_and_suppressed_cells(cli, write_lines):
    header = "drug,lab,sign,effect,std_error,n_patients,status"
    write_lines(
        header, "'=a,ldl,-1,-9,1,50,ok", "b,ldl,0,,,,suppressed", name="results.drug_effect.csv"
    )
    use = write_lines("drug,n_prescriptions,n_patients", "'=a,90,", name="results.drug_use.csv")
    cli("load", "effects", use.parent)
    cli("refresh")
    rows = cli.fetch_rows("SELECT drug, sign, status FROM results.drug_effect ORDER BY drug")
    assert rows == [("=a", -1, "ok"), ("b", 0, "suppressed")]
    assert cli.fetch_rows("SELECT drug, n_prescriptions FROM results.drug_use") == [("=a", 90)]


def test_load_effects_rejects_empty_and_truncated_databases(
    cli, copy_database, empty_database, tmp_path
):
    assert "has no table results.drug_effect" in cli.assert_fails("load", "effects", tmp_path)
    source_cli = copy_database(empty_database)
    assert "no usable effect" in cli.assert_fails("load", "effects", source_cli.path)
    source_cli.path.write_bytes(source_cli.path.read_bytes()[:20_000])
    assert "cannot be read" in cli.assert_fails("load", "effects", source_cli.path)
