"""Open a format 10 database, built from the released migrations with rows in every table."""

import duckdb
import pytest

from pyrepurpose.warehouse import settings
from pyrepurpose.warehouse.definitions import append_comment_statements
from pyrepurpose.warehouse.migrations import list_migrations
from pyrepurpose.warehouse.sql import fetch_rows
from pyrepurpose.warehouse.tables import insert_rows

RELEASED_FORMAT = 10
SAMPLE_VALUES = {"VARCHAR": "sample", "BOOLEAN": "true", "TIMESTAMP": "2020-01-02 03:04:05"}
RELEASED_ROWS = {
    "meta.definitions": [("released",)],
    "meta.view_input": [("meta.current_run", "relation", "meta.run")],
    "meta.setting": [("era_gap_days", "14.0", "30.0", ""), ("seed", "0", "0", "")],
    "meta.run": [(1, "refresh", "2020-01-01", 1, "0.1.0", 0, "{}", "{}")],
    "meta.stage_run": [(1, "drug effects", 1, None, '{"the program": "released"}')],
    "meta.stage_state": [("results.drug_effect", "drug effects", "refresh", "current", None)],
    "meta.input_file": [
        (kind, name, f"/exports/{kind}.csv", 1, "0" * 64)
        for kind, name in [
            ("ehr", "north site"),
            ("effects", "trial"),
            ("controls", "default"),
            ("nhanes", "default"),
        ]
    ],
    "meta.outdated_load": [("effects", "trial")],
    "ehr.patient": [(1, "north site", "north site:7", 1950, "female")],
    "ehr.lab_result": [(1, "ldl", "2020-01-01", 90.5), (1, "ldl", "2020-02-01 08:30:00", 80)],
    "ehr.prescription": [
        (1, "aspirin", "2020-01-10", None, None),
        (1, "aspirin", "2020-03-10 09:00:00", "2020-04-10", 30),
    ],
    "vocab.drug_name": [("ASA 81", "aspirin", "synonym")],
    "nhanes.question": [("my disease", "MCQ999", "1 3", "2", False, "user")],
    "vocab.lab": [("my_test", "Mine", "g", 0, 9, 1, 1, False, "user")],
    "vocab.lab_code": [("name", "mine", "my_test", None, "user")],
}
# Each version installs its own rows of these.
REINSTALLED_TABLES = {"meta.definitions", "meta.view_input", "meta.setting", "meta.stage_state"}
REPEATED_LOADS = ["load controls", "load effects --name trial", "load ehr --name 'north site'"]
COLUMNS = """
    SELECT schema_name || '.' || table_name, list((column_name, data_type) ORDER BY column_index)
    FROM duckdb_columns() WHERE NOT internal GROUP BY ALL"""


def build_released_file(path, overrides):
    """Write the file, and return a query for each table's released columns with its rows."""
    released = {n: file for n, file in list_migrations().items() if n <= RELEASED_FORMAT}
    table_rows = RELEASED_ROWS | overrides
    table_rows["meta.migration"] = [(n, file.stem, "0.1.0") for n, file in released.items()]
    with duckdb.connect(path, config={"storage_compatibility_version": "v1.2.0"}) as connection:
        connection.begin()
        for file in released.values():
            connection.execute(append_comment_statements(file.read_text(encoding="utf-8")))
        connection.execute("CREATE TABLE results.notes (note VARCHAR, priority INTEGER)")
        queries = []
        for table, columns in fetch_rows(connection, COLUMNS):
            sample = [SAMPLE_VALUES.get(data_type, "1") for _, data_type in columns]
            insert_rows(connection, table, table_rows.get(table, [sample]))
            if table not in REINSTALLED_TABLES:
                column_list = ", ".join(f'"{name}"' for name, _ in columns)
                queries.append(f"SELECT {column_list} FROM {table}")
        connection.execute("CREATE VIEW meta.current_run AS SELECT run_id FROM meta.run")
        connection.execute("CREATE VIEW main.first_note AS SELECT min(note) FROM results.notes")
        connection.commit()
        return {
            query: fetch_rows(connection, query) for query in [*queries, "FROM main.first_note"]
        }


@pytest.fixture(scope="module")
def migrated(create_cli):
    cli = create_cli()
    expected_rows = build_released_file(cli.path, {})
    cli("settings")
    return cli, expected_rows


@pytest.fixture
def cli(create_cli):
    """A runner whose database does not exist yet."""
    return create_cli()


def test_every_released_row_and_value_survives(migrated):
    cli, expected_rows = migrated
    with duckdb.connect(cli.path, read_only=True) as connection:
        for query, expected in expected_rows.items():
            assert expected, query
            assert set(expected) <= set(fetch_rows(connection, query)), query
        checksums = dict(
            fetch_rows(connection, "SELECT number, length(checksum) FROM meta.migration")
        )
        assert checksums == dict.fromkeys(list_migrations(), 64)
        assert fetch_rows(connection, "SELECT tags['storage_version'] FROM duckdb_databases()")[
            0
        ] == ("v1.2.0+",)


def test_user_setting_survives(migrated):
    [(value,)] = migrated[0].fetch_rows("SELECT value FROM meta.setting WHERE key = 'era_gap_days'")
    assert float(value) == 14


def test_results_are_stale_and_name_the_loads_to_repeat(migrated, tmp_path):
    cli, _ = migrated
    [(is_stale, view_reason)] = cli.fetch_rows("SELECT is_stale, reason FROM meta.freshness")
    status = cli("status", "--format", "json").json
    [stage] = [stage for stage in status["stages"] if stage["stage"] == "drug effects"]
    assert (is_stale, stage["state"]) == (True, "stale")
    assert [load["kind"] for load in status["load_again"]] == ["controls", "effects", "ehr"]
    for message in (view_reason, stage["reason"], cli.assert_fails("publish", tmp_path / "out")):
        assert all(f"{command}`" in message for command in REPEATED_LOADS)


def test_released_demo_asks_for_the_demo_command(cli):
    build_released_file(cli.path, {"meta.run": [(1, "demo", "2020-01-01", 1, "", 0, "", "")]})
    [(reason,)] = cli.fetch_rows("SELECT reason FROM meta.freshness")
    assert reason.endswith("so `demo` must be run again")


def test_write_protected_released_file_is_not_migrated(cli):
    build_released_file(cli.path, {})
    cli.path.chmod(0o400)
    [message] = cli.assert_fails("status").splitlines()
    assert "write-protected, and this version must migrate it" in message


def test_changed_default_is_reported_and_the_earlier_value_can_be_set(cli):
    build_released_file(cli.path, {"meta.setting": [("era_gap_days", "30.0", "30.0", "")]})
    assert "refresh --set era_gap_days=30.0" in cli("settings").stderr
    query = "SELECT value FROM meta.setting WHERE key = 'era_gap_days'"
    assert cli.fetch_rows(query) == [("auto",)]
    with cli.open_for_write() as connection:
        settings.store_settings(connection, {"era_gap_days": "30.0"})
        connection.execute("UPDATE meta.definitions SET definitions_hash = 'another version'")
    assert cli.fetch_rows(query) == [("30.0",)]
