"""Write-protected, corrupt and unusually named database files."""

import duckdb
import pytest

from pyrepurpose.outputs.queries import evaluation

HEADER_BYTES, BLOCK_BYTES = 3 * 4096, 256 * 1024


def assert_reports_corruption(cli, *arguments):
    message = cli.assert_fails(*arguments).splitlines()[-1]
    assert message.startswith(f"Error: {cli.path} ")
    assert "corrupt" in message
    assert "backup" in message


def invert_byte(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0xFF
    path.write_bytes(content)


def test_write_protected_database_is_readable_but_not_replaced(refreshed_cli, export_directories):
    refreshed_cli.path.chmod(0o444)
    for command in (
        ["load", "ehr", export_directories[1]],
        ["unload", "ehr"],
        ["refresh", "--set", "seed=3"],
    ):
        assert "write-protected" in refreshed_cli.assert_fails(*command)
    assert "drug effects" in refreshed_cli("status").stdout


@pytest.mark.parametrize("offset", [9, 13, 100, 4200, 8300, HEADER_BYTES + 100])
def test_corrupt_header_or_catalog_is_reported(refreshed_cli, offset):
    invert_byte(refreshed_cli.path, offset)
    assert_reports_corruption(refreshed_cli, "status")


@pytest.mark.parametrize("fraction", [0.001, 0.4, 0.8])
def test_truncated_database_is_reported(refreshed_cli, fraction):
    content = refreshed_cli.path.read_bytes()
    refreshed_cli.path.write_bytes(content[: int(len(content) * fraction)])
    assert_reports_corruption(refreshed_cli, "unload", "ehr")


def test_corrupt_block_found_mid_query_is_reported(refreshed_cli):
    [(block_id,)] = refreshed_cli.fetch_rows(
        "SELECT max(block_id) FROM pragma_storage_info('ehr.lab_result') "
        "WHERE column_name = 'value'"
    )
    invert_byte(refreshed_cli.path, HEADER_BYTES + block_id * BLOCK_BYTES + 100)
    query = "SELECT sum(value) FROM ehr.lab_result"
    for command in (["sql", query], ["status"], ["refresh"], ["unload", "ehr"]):
        assert_reports_corruption(refreshed_cli, *command)


def test_corrupt_input_is_not_attributed_to_the_database(refreshed_cli, tmp_path):
    export = tmp_path / "export.duckdb"
    with duckdb.connect(export) as connection:
        connection.execute("CREATE TABLE labs AS SELECT 1 AS patient_id")
    invert_byte(export, HEADER_BYTES + 100)
    assert str(refreshed_cli.path) not in refreshed_cli.assert_fails("load", "ehr", export)


@pytest.mark.parametrize(
    "relative_path", ["what?.duckdb", "a?b=c/x.duckdb", "it's [1] 50% #*{é};a=b/x[1]*'\".duckdb"]
)
def test_special_characters_in_path(cli, export_directories, tmp_path, relative_path):
    cli.path = tmp_path / relative_path
    cli.path.parent.mkdir(exist_ok=True)
    cli("load", "ehr", export_directories[0])
    cli("refresh")
    cli("publish", output := cli.path.with_name("out?.duckdb"))
    cli("unload", "ehr")
    assert set(tmp_path.rglob("*")) == {cli.path, cli.path.parent, output} - {tmp_path}


def test_error_after_commit_does_not_claim_unchanged_database(refreshed_cli, monkeypatch):
    def raise_error(*_):
        raise OSError("disk failure")

    monkeypatch.setattr(evaluation, "_select_references", raise_error)
    after_commit, without_commit = (refreshed_cli.invoke("evaluate").stderr for _ in range(2))
    assert "unchanged" not in after_commit
    assert "was updated before this error" in after_commit
    assert "The database is unchanged" in without_commit
