"""Concurrent access to one database file."""

import errno
import os
import stat
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

from pyrepurpose.warehouse.connection import create_temp_directory

CLIENT_PROGRAM = """
import sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read")
for line in sys.stdin:
    print(connection.execute(line).fetchall(), flush=True)
"""
WRITER_PROGRAM = """
import pathlib, sys
from pyrepurpose.warehouse.connection import open_for_write
with open_for_write(pathlib.Path(sys.argv[1])):
    for line in sys.stdin:
        print("holding", flush=True)
"""
STATE_QUERY = "SELECT run_id, (SELECT max(effect) FROM results.drug_effect) FROM meta.current_run"


@contextmanager
def start_subprocess(code, *arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code, *arguments], **pipes) as process:

        def send_query(query):
            print(query, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        send_query.process = process
        assert send_query("SELECT 1")
        yield send_query


def test_open_reader_keeps_snapshot_during_refresh(refreshed_cli, export_directories):
    with start_subprocess(CLIENT_PROGRAM, refreshed_cli.path, "read") as send_query:
        before = send_query(STATE_QUERY)
        refreshed_cli("load", "ehr", export_directories[1])
        refreshed_cli("refresh")
        assert send_query(STATE_QUERY) == before
    with start_subprocess(CLIENT_PROGRAM, refreshed_cli.path, "read") as send_query:
        assert send_query(STATE_QUERY) == str(refreshed_cli.fetch_rows(STATE_QUERY)) != before


def test_writer_lock_rejects_concurrent_writer_until_killed(refreshed_cli, export_directories):
    with start_subprocess(WRITER_PROGRAM, refreshed_cli.path) as send_query:
        assert "Another pyrepurpose command" in refreshed_cli.assert_fails(
            "load", "ehr", export_directories[1]
        )
        send_query.process.kill()
    refreshed_cli("load", "ehr", export_directories[1])
    assert list(refreshed_cli.path.parent.iterdir()) == [refreshed_cli.path]


def test_writer_preserves_commits_in_foreign_wal(refreshed_cli, export_directories):
    with start_subprocess(CLIENT_PROGRAM, refreshed_cli.path, "write") as send_query:
        send_query("CREATE TABLE results.notes AS SELECT 'keep' AS note")
        send_query("CREATE VIEW main.mine AS SELECT count(*) AS n FROM ehr.drug_era")
        assert "open for writing" in refreshed_cli.assert_fails(
            "load", "ehr", export_directories[1]
        )
        send_query("INSERT INTO results.notes VALUES ('this too')")
        send_query("UPDATE meta.definitions SET definitions_hash = 'as after an upgrade'")
        send_query.process.kill()
    assert refreshed_cli.path.with_suffix(".duckdb.wal").exists()
    refreshed_cli("load", "ehr", export_directories[1])
    refreshed_cli("refresh")
    assert refreshed_cli.fetch_rows("FROM results.notes") == [("keep",), ("this too",)]
    assert refreshed_cli.fetch_rows("FROM mine") == refreshed_cli.fetch_rows(
        "SELECT count(*) FROM ehr.drug_era"
    )


def test_writer_blocks_commits_to_original_file(refreshed_cli):
    with (
        start_subprocess(WRITER_PROGRAM, refreshed_cli.path),
        pytest.raises(duckdb.IOException, match="lock"),
    ):
        duckdb.connect(refreshed_cli.path)


def test_writer_uses_owner_only_mode_and_preserves_wider_mode(refreshed_cli, export_directories):
    assert stat.S_IMODE(refreshed_cli.path.stat().st_mode) == 0o600
    refreshed_cli.path.chmod(0o640)
    with refreshed_cli.open_for_write() as connection:
        assert create_temp_directory(connection).is_relative_to(refreshed_cli.path.parent)
        for path in set(refreshed_cli.path.parent.iterdir()) - {refreshed_cli.path}:
            assert path.stat().st_mode & 0o077 == 0
    refreshed_cli("load", "ehr", export_directories[1])
    assert stat.S_IMODE(refreshed_cli.path.stat().st_mode) == 0o640


def test_writer_preserves_symbolic_link(refreshed_cli, create_cli, export_directories):
    linked = create_cli()
    linked.path.symlink_to(refreshed_cli.path)
    linked("load", "ehr", export_directories[1])
    assert linked.path.is_symlink()
    assert refreshed_cli.fetch_rows("SELECT is_stale FROM meta.current_run") == [(True,)]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM results.drug_effect",
        "SELECT 1; DROP TABLE paper.score",
        "COPY ehr.measurement TO '{out}'",
        "EXPLAIN ANALYZE COPY ehr.measurement TO '{out}'",
        "ATTACH '{out}' AS other",
        "EXPORT DATABASE '{out}'",
        "EXPLAIN ANALYZE EXPORT DATABASE '{out}'",
        "FROM enable_logging(storage = 'file', storage_path = '{out}')",
        "SELECT CAST(2147483647 AS INTEGER) + 1",
        "SELECT no_such_column FROM results.drug_effect",
    ],
)
def test_sql_command_rejects_writes(refreshed_cli, tmp_path, query):
    assert refreshed_cli.assert_fails("sql", query.format(out=tmp_path / "out")).startswith(
        "Error: "
    )
    assert not (tmp_path / "out").exists()


def test_sql_command_escapes_formulas_and_control_characters(refreshed_cli):
    query = "SELECT '=1+1' AS a, -2 AS b, chr(27) || '[2J' AS c"
    assert (
        refreshed_cli("sql", query, "--format", "csv")
        .stdout.splitlines()[1]
        .startswith("'=1+1,-2,")
    )
    assert "\x1b" not in refreshed_cli("sql", query).stdout
    assert refreshed_cli("sql", query, "--format", "json").json == [
        {"a": "=1+1", "b": -2, "c": "\x1b[2J"}
    ]


def test_stat_error_does_not_replace_database(refreshed_cli, export_directories, monkeypatch):
    before, real_stat = refreshed_cli.path.read_bytes(), os.stat
    failures = [OSError(errno.ESTALE, "Stale file handle")]

    def raise_once_when_locked(path, **options):
        if (
            path == refreshed_cli.path
            and failures
            and refreshed_cli.path.with_suffix(".duckdb.lock").exists()
        ):
            raise failures.pop()
        return real_stat(path, **options)

    monkeypatch.setattr(os, "stat", raise_once_when_locked)
    assert "Stale file handle" in refreshed_cli.assert_fails("load", "ehr", export_directories[1])
    assert refreshed_cli.path.read_bytes() == before
