"""Run commands in subprocesses, measure them and print tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

if TYPE_CHECKING:
    import pandas as pd

ROOT_DIRECTORY = Path(__file__).resolve().parents[2]
SHARED_DIRECTORY = ROOT_DIRECTORY.parent / "shared"


@dataclass(frozen=True)
class ProcessMeasurement:
    """The wall time, CPU time, peak resident memory and standard output of one process."""

    seconds: float
    cpu_seconds: float
    peak_gb: float
    output: str


def run_python(*arguments: object) -> ProcessMeasurement:
    """Run Python with `arguments` in a new process, so that its startup and memory count."""
    with tempfile.TemporaryFile("w+") as stdout_file, tempfile.TemporaryFile("w+") as stderr_file:
        start_time = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(
            command, stdout=stdout_file, stderr=stderr_file, cwd=ROOT_DIRECTORY
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start_time, status
        stdout_file.seek(0), stderr_file.seek(0)
        if status:
            sys.exit(f"{' '.join(command)} failed:\n{stderr_file.read()}")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return ProcessMeasurement(
            seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9, stdout_file.read()
        )


def run_cli(database: Path, *arguments: object) -> ProcessMeasurement:
    """Run the command line with `arguments` on `database`."""
    return run_python("cli.py", "--db", database, *arguments)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each of `rows` as soon as it is computed."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def fetch_frame(database: Path, query: str) -> pd.DataFrame:
    """Return the result of `query`. Its imports are lazy, to keep the parent process small."""
    from pyrepurpose import Database

    return Database(database).query(query)


def time_query(database: Path, query: str) -> float:
    """Return the seconds that `query` takes on a new read-only connection to `database`."""
    with duckdb.connect(database, read_only=True) as connection:
        connection.execute("SET enable_progress_bar = false")
        start_time = time.perf_counter()
        connection.execute(query).fetchall()
        return time.perf_counter() - start_time
