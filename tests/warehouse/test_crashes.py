"""Interrupt writing commands at many points. The file must hold the whole old or new state."""

import shutil
import signal
import subprocess
import sys

import pytest

from pyrepurpose.warehouse.connection import open_read_only
from pyrepurpose.warehouse.sql import fetch_rows
from pyrepurpose.warehouse.tables import compute_content_hash
from tests.support.paths import ROOT_DIRECTORY

INTERRUPTER_PATH = ROOT_DIRECTORY / "tests/support/command_interrupter.py"
TABLES = "SELECT schema_name || '.' || table_name FROM duckdb_tables() WHERE schema_name <> 'meta'"


def read_state(cli):
    with open_read_only(cli.path) as connection:
        hashes = {
            name: compute_content_hash(connection, name)
            for (name,) in fetch_rows(connection, TABLES)
        }
        return hashes, fetch_rows(connection, "SELECT run_id, is_stale FROM meta.current_run")


@pytest.fixture(params=["load", "refresh"])
def interrupt_command(request, refreshed_cli, export_directories, tmp_path):
    """Yield a function that interrupts a command and returns (exit code, version, output)."""
    command = {
        "load": ["load", "ehr", export_directories[1]],
        "refresh": ["refresh", "--set", "lag_days=9"],
    }
    arguments = ["--db", refreshed_cli.path, *command[request.param]]
    old_file, old_state = shutil.copy2(refreshed_cli.path, tmp_path), read_state(refreshed_cli)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    log = tmp_path / "log"
    with subprocess.Popen(
        [sys.executable, INTERRUPTER_PATH, log, *arguments], **pipes
    ) as interrupter:

        def run_command(method, trigger):
            shutil.copy2(old_file, refreshed_cli.path)
            print(method, trigger, file=interrupter.stdin, flush=True)
            exit_code, seconds = interrupter.stdout.readline().split()
            return int(exit_code), float(seconds)

        exit_code, seconds = run_command("never", 0)
        new_state = read_state(refreshed_cli)
        assert exit_code == 0
        assert new_state != old_state

        def run_interrupted(method, trigger):
            exit_code, _ = run_command(
                method, trigger * seconds if method.startswith("SIG") else trigger
            )
            assert "Traceback" not in log.read_text()
            return (
                exit_code,
                ["old", "new"][[old_state, new_state].index(read_state(refreshed_cli))],
                log.read_text(),
            )

        yield run_interrupted
        assert run_command("never", 0)[0] == 0
    assert read_state(refreshed_cli) == new_state
    assert list(refreshed_cli.path.parent.iterdir()) == [
        refreshed_cli.path
    ]  # the work directory was deleted


def test_killed_writer_leaves_old_or_new_database(interrupt_command):
    outcomes = [interrupt_command("SIGKILL", step / 25)[:2] for step in range(1, 26)]
    assert outcomes.count((-signal.SIGKILL, "old")) >= 5
    assert interrupt_command("at", "os.rename")[:2] == (-signal.SIGKILL, "old")
    assert interrupt_command("after", "os.rename")[:2] == (-signal.SIGKILL, "new")


def test_signal_or_full_disk_leaves_database_unchanged(interrupt_command):
    for name, fraction in [("SIGINT", 0.2), ("SIGINT", 0.5), ("SIGTERM", 0.35)]:
        exit_code, version, _ = interrupt_command(name, fraction)
        assert version == "new" or exit_code != 0
    for spare_bytes in (-500_000, 1000):
        exit_code, version, message = interrupt_command("disk", spare_bytes)
        assert (exit_code, version) == (1, "old")
        assert "The database is unchanged" in message
