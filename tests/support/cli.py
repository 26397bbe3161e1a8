"""Run the command line in the test process."""

import contextlib
import io
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from pyrepurpose.cli.main import invoke
from pyrepurpose.warehouse.connection import open_for_write, open_read_only


@dataclass
class CommandResult:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


@dataclass
class CliRunner:
    """Runs commands against the database at `path`. Calling it asserts that they succeed."""

    path: Path

    def __call__(self, *arguments):
        result = self.invoke(*arguments)
        assert result.exit_code == 0, result.stderr
        return result

    def invoke(self, *arguments):
        stdout, stderr = io.StringIO(), io.StringIO()
        with (
            contextlib.redirect_stdout(stdout),
            contextlib.redirect_stderr(stderr),
            pytest.raises(SystemExit) as exit_info,
        ):
            invoke(["--db", str(self.path), *map(str, arguments)])
        return CommandResult(exit_info.value.code or 0, stdout.getvalue(), stderr.getvalue())

    def assert_fails(self, *arguments):
        """Assert that the command fails and leaves the file unchanged. Return its stderr."""
        original_bytes = self._read_bytes()
        result = self.invoke(*arguments)
        assert result.exit_code != 0, result.stdout
        assert self._read_bytes() == original_bytes
        return result.stderr

    def fetch_rows(self, query):
        with open_read_only(self.path) as connection:
            return connection.execute(query).fetchall()

    def fetch_frame(self, query):
        with open_read_only(self.path) as connection:
            return connection.execute(query).df()

    def open_for_write(self):
        return open_for_write(self.path)

    def _read_bytes(self):
        return self.path.read_bytes() if self.path.exists() else None


@pytest.fixture(scope="session")
def create_cli(tmp_path_factory):
    """Create a runner whose database does not exist yet, for fixtures of any scope."""
    return lambda: CliRunner(tmp_path_factory.mktemp("db") / "repurpose.duckdb")


@pytest.fixture(scope="session")
def copy_database(create_cli):
    """Create a runner on a copy of another runner's database."""

    def copy(original):
        cli = create_cli()
        shutil.copy(original.path, cli.path)
        return cli

    return copy


@pytest.fixture(scope="session")
def empty_database(create_cli):
    cli = create_cli()
    with cli.open_for_write():
        pass
    return cli


@pytest.fixture
def cli(copy_database, empty_database):
    """A runner on an empty database. Copying one is faster than migrating one."""
    return copy_database(empty_database)


@pytest.fixture(scope="session")
def demo(tmp_path_factory, worker_id):
    """A runner on the demo's database, built once for all workers. Copy it before writing."""
    base_directory = tmp_path_factory.getbasetemp()
    directory = base_directory if worker_id == "master" else base_directory.parent
    cli = CliRunner(directory / "demo.duckdb")
    with FileLock(cli.path.with_suffix(".building")):
        if not cli.path.exists():
            cli("demo")
    return cli
