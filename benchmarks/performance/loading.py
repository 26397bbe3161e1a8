"""Time `load ehr` against a bare DuckDB import of the same files."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import duckdb

from benchmarks.support.harness import print_table, run_cli, run_python

_HEADER = [
    *("format", "rows", "load (s)", "bare import (s)", "ratio", "ratio of CPU time", "peak (GB)")
]
_EXPORT_PROGRAM = """
import sys
from pathlib import Path
from pyrepurpose.simulation.config import create_simulation_config
from pyrepurpose.simulation.exports import write_exports
write_exports(Path(sys.argv[1]), create_simulation_config(), int(sys.argv[2]), (sys.argv[3],))
"""
_IMPORT_PROGRAM = """
import sys
import duckdb
with duckdb.connect(sys.argv[1]) as connection:
    for number, path in enumerate(sys.argv[2:]):
        connection.execute(f"CREATE TABLE t{number} AS FROM '{path}'")
"""
_PATIENTS_FOR_A_MILLION_ROWS = 5_700


def time_loads(formats: list[str], patients: int, repeats: int) -> Iterator[list[object]]:
    """Yield a table row per format, from the fastest of `repeats` alternating runs of each side."""
    for name in formats:
        with tempfile.TemporaryDirectory() as directory_name:
            directory = Path(directory_name)
            run_python("-c", _EXPORT_PROGRAM, directory, patients, name)
            shutil.rmtree(directory / "cohort")
            files = [path for path in (directory / name).rglob("*") if path.is_file()]
            loads, imports = [], []
            for _ in range(repeats):
                for database in directory.glob("*.duckdb"):
                    database.unlink()
                imports.append(run_python("-c", _IMPORT_PROGRAM, directory / "bare.duckdb", *files))
                loads.append(run_cli(directory / "ours.duckdb", "load", "ehr", directory / name))
            with duckdb.connect(directory / "ours.duckdb", read_only=True) as connection:
                ((row_count,),) = connection.execute(
                    "SELECT sum(n_rows) FROM meta.attrition WHERE outcome = 'kept'"
                ).fetchall()
        load_seconds, import_seconds = (
            min(measurement.seconds for measurement in runs) for runs in (loads, imports)
        )
        load_cpu_seconds, import_cpu_seconds = (
            min(measurement.cpu_seconds for measurement in runs) for runs in (loads, imports)
        )
        peak_gb = max(measurement.peak_gb for measurement in loads)
        yield [
            name,
            f"{row_count:,}",
            load_seconds,
            import_seconds,
            load_seconds / import_seconds,
            load_cpu_seconds / import_cpu_seconds,
            peak_gb,
        ]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=92_000, help="for csv and omop")
    parser.add_argument("--large", nargs="*", default=["csv", "omop"], metavar="FORMAT")
    parser.add_argument(
        "--small",
        nargs="*",
        default=["mimic", "synthea", "fhir", "meds"],
        metavar="FORMAT",
        help="the formats to time at a million rows",
    )
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args(arguments)
    large = time_loads(options.large, options.patients, options.repeats)
    print_table(
        _HEADER,
        chain(large, time_loads(options.small, _PATIENTS_FOR_A_MILLION_ROWS, options.repeats)),
    )
