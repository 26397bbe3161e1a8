import shutil

import duckdb
import pytest

from pyrepurpose.warehouse import migrations


@pytest.fixture
def add_migration(monkeypatch, tmp_path):
    """Adds a migration, as a later release would."""

    def write_migration(sql):
        directory = shutil.copytree(migrations.MIGRATION_DIRECTORY, tmp_path / "migrations")
        (directory / "900_later.sql").write_text(sql)
        monkeypatch.setattr(migrations, "MIGRATION_DIRECTORY", directory)

    return write_migration


def test_pending_migration_applies_on_open_and_preserves_rows(refreshed_cli, add_migration):
    before = refreshed_cli.fetch_rows("FROM results.drug_effect")
    add_migration("-- Later.\nCREATE TABLE results.later (x INTEGER -- An x\n);")
    assert refreshed_cli(
        "sql", "SELECT count(*) AS n FROM results.later", "--format", "json"
    ).json == [{"n": 0}]
    assert refreshed_cli.fetch_rows("FROM results.drug_effect") == before
    assert refreshed_cli.fetch_rows(
        "SELECT comment FROM duckdb_columns() WHERE table_name = 'later'"
    ) == [("An x",)]


def test_failed_migration_leaves_file_unchanged(refreshed_cli, add_migration):
    before = refreshed_cli.path.read_bytes()
    add_migration("DELETE FROM ehr.lab_result; SELECT error('half way');")
    refreshed_cli.assert_fails("status")
    assert refreshed_cli.path.read_bytes() == before


def test_open_rejects_newer_format(refreshed_cli, export_directories):
    with duckdb.connect(refreshed_cli.path) as connection:
        connection.execute("INSERT INTO meta.migration VALUES (900, 'later', '9.0.0', '')")
    for command in (["status"], ["refresh"], ["load", "ehr", export_directories[0]]):
        assert "newer than this program: pyrepurpose 9.0.0" in refreshed_cli.assert_fails(*command)


def test_open_rejects_foreign_file(create_cli, export_directories):
    cli = create_cli()
    with duckdb.connect(cli.path) as connection:
        connection.execute("CREATE TABLE theirs AS SELECT 1")
    assert "not a pyrepurpose database" in cli.assert_fails("load", "ehr", export_directories[0])
    cli.path.write_text("drug,disease\n")
    assert "not a DuckDB file" in cli.assert_fails("load", "ehr", export_directories[0])


def test_open_reports_truncated_file(refreshed_cli):
    refreshed_cli.path.write_bytes(refreshed_cli.path.read_bytes()[:20_000])
    assert str(refreshed_cli.path) in refreshed_cli.assert_fails("status")


def test_open_rejects_missing_file_and_schema_name(create_cli, export_directories):
    cli = create_cli()
    assert "`load`" in cli.assert_fails("refresh")
    cli.path = cli.path.with_name("results.duckdb")
    assert "named like one of the database's schemas" in cli.assert_fails(
        "load", "ehr", export_directories[0]
    )


def test_open_accepts_file_renamed_to_schema_name(refreshed_cli):
    refreshed_cli.path = refreshed_cli.path.rename(refreshed_cli.path.with_name("results.duckdb"))
    refreshed_cli("refresh", "--set", "seed=4")
    assert refreshed_cli("effects", refreshed_cli.fetch_rows("FROM results.drug_use")[0][0]).stdout


def test_upgrade_preserves_renamed_bundled_disease(cli, tmp_path):
    (tmp_path / "diseases.csv").write_text("disease,name\npodagra,gout\n")
    cli("load", "diseases", tmp_path / "diseases.csv")
    with duckdb.connect(cli.path) as connection:
        connection.execute("UPDATE meta.definitions SET definitions_hash = 'earlier'")
    query = "SELECT disease FROM vocab.disease WHERE disease IN ('gout', 'podagra')"
    assert cli.fetch_rows(query) == [("podagra",)]
