"""`demo`, and the replacement of its simulated data."""

import shutil

import duckdb
import pytest

from pyrepurpose.simulation.config import create_simulation_config
from pyrepurpose.simulation.demo import write_demo
from pyrepurpose.simulation.records import write_records


@pytest.fixture
def records(tmp_path):
    write_records(
        tmp_path / "records", create_simulation_config(["metformin", "aspirin"], ["ldl"]), 50
    )
    return tmp_path / "records"


def test_demo_ranks_unlisted_planted_treatments_first(demo, tmp_path):
    inputs = write_demo(tmp_path)
    planted = {
        (inputs.drugs[drug], inputs.diseases[disease])
        for drug, disease in zip(*inputs.knowledge.treats.nonzero(), strict=True)
    }
    top_pairs = demo.fetch_rows(
        "SELECT drug, disease FROM results.candidate WHERE NOT known "
        "QUALIFY row_number() OVER (PARTITION BY disease ORDER BY rank) <= 3"
    )
    assert len(top_pairs) == 3 * len(inputs.diseases)
    assert sum(pair in planted for pair in top_pairs) >= 0.9 * len(
        top_pairs
    )  # chance would give a tenth


def test_demo_results_warn_of_simulated_data(demo):
    result = demo("top", "type 2 diabetes", "--format", "json")
    assert "simulated" in result.stderr
    explanation = demo("explain", result.json[0]["drug"], "type 2 diabetes", "--format", "json")
    assert "simulated" in explanation.stderr
    assert {window["period"] for window in explanation.json["course"]} == {"before", "on drug"}


def test_real_load_erases_simulated_data_and_keeps_user_table(demo, cli, records):
    shutil.copy(demo.path, cli.path)
    with duckdb.connect(cli.path) as connection:
        connection.execute("CREATE TABLE results.notes AS SELECT 'keep' AS note")
    assert "Removed the demo" in cli("load", "ehr", records, "--name", "site").stderr
    assert cli.fetch_rows("SELECT DISTINCT kind, name FROM meta.input_file") == [("ehr", "site")]
    assert cli.fetch_rows("SELECT count(*) FROM ehr.patient") == [(50,)]
    assert (
        cli.fetch_rows("FROM results.candidate")
        == cli.fetch_rows("FROM results.disease_sign")
        == []
    )
    assert cli.fetch_rows("FROM results.notes") == [("keep",)]


def test_demo_rejects_database_with_real_data(cli, records):
    cli("load", "ehr", records)
    assert "--db demo.duckdb" in cli.assert_fails("demo")


def test_terms_keep_demo_data_and_unload_after_real_load(demo, copy_database, records, tmp_path):
    cli = copy_database(demo)
    synonyms, diseases = tmp_path / "synonyms.csv", tmp_path / "diseases.csv"
    synonyms.write_text("name,drug\nWard mix 7,furosemide\n")
    diseases.write_text("disease,name\ngout,old king's foot\n")
    cli("load", "diseases", diseases)
    assert "simulated" in cli("top", "old king's foot").stderr
    assert "`demo` must be run again" in cli("load", "terms", synonyms).stderr
    cli("load", "ehr", records)
    cli("unload", "terms", "--table", "drug_synonym")
    cli("unload", "diseases")
    for table in ("vocab.drug_synonym", "vocab.disease_name"):
        assert cli.fetch_rows(f"FROM {table} WHERE origin = 'user'") == []
