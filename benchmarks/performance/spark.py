"""Time `refresh --engine spark` on a local master against `load ehr` and `refresh`."""

import argparse
import secrets
import tempfile
from pathlib import Path

import duckdb

from benchmarks.support.harness import print_table, run_cli, run_python

DIFFERENCE = """
    SELECT max(greatest(abs(a.effect - b.effect), abs(a.std_error - b.std_error))),
        count(*) FILTER (a.status <> b.status OR a.sign <> b.sign)
    FROM local_run.results.drug_effect AS a
    JOIN spark_run.results.drug_effect AS b USING (drug, lab)"""


def compare_engines(patients: int, seed: int) -> list[object]:
    with tempfile.TemporaryDirectory() as directory, duckdb.connect() as connection:
        local_path, spark_path, records = (
            Path(directory, name) for name in ("local_run.duckdb", "spark_run.duckdb", "records")
        )
        run_python("-m", "benchmarks.support.inputs", directory, patients, 392, seed)
        local_seconds = (
            run_cli(local_path, "load", "ehr", records).seconds
            + run_cli(local_path, "refresh").seconds
        )
        spark_seconds = run_cli(
            spark_path, "refresh", "--engine", "spark", "--records", records
        ).seconds
        connection.execute(f"ATTACH '{local_path}' (READ_ONLY); ATTACH '{spark_path}' (READ_ONLY)")
        return [
            patients,
            local_seconds,
            spark_seconds,
            spark_seconds / local_seconds,
            *connection.execute(DIFFERENCE).fetchall()[0],
        ]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, nargs="+", default=[92_000, 276_000])
    seed = secrets.randbelow(10**6)
    header = ["Patients", "One machine, s", "Spark, s", "Ratio", "Max difference", "Other statuses"]
    print_table(
        header,
        (compare_engines(patients, seed) for patients in parser.parse_args(arguments).patients),
    )
