"""The ranking of the shared public data: its cost, precision against SIDER and `evaluate`."""

import argparse
import shutil
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.accuracy.lab_score import RANKINGS, compute_metrics, fetch_product_scores
from benchmarks.support.harness import SHARED_DIRECTORY, print_table, run_cli
from benchmarks.support.latency import measure_latencies
from pyrepurpose.warehouse.connection import open_for_write, open_read_only
from pyrepurpose.warehouse.sql import execute, fetch_rows, quote_identifier

CANDIDATE_QUERIES = {
    "Candidate": "SELECT drug, disease, score FROM results.candidate",
    "Candidate, known pairs removed": "SELECT drug, disease, score FROM results.candidate "
    "WHERE NOT known",
    "Known pairs first, the rest at random": "SELECT drug, disease, CAST(known AS INTEGER) "
    "AS score FROM results.candidate",
}
HELD_OUT_SETTING = "leave_out_diseases=alzheimer disease;systemic lupus erythematosus"
HELD_OUT_QUERY = (
    "SELECT disease, rank, drug, known FROM results.leave_disease_out "
    "WHERE rank <= 10 OR known ORDER BY disease, rank, drug"
)


def build_database(database: Path) -> None:
    data_directory = SHARED_DIRECTORY / "data"
    counts = ("--counts", data_directory / "ccmdr/GENNME_STAT_mapped.csv")
    run_cli(database, "load", "knowledge", data_directory / "knowledge")
    run_cli(database, "load", "nhanes", data_directory / "nhanes")
    run_cli(database, "load", "effects", data_directory / "ccmdr/DrugEffect.csv", *counts)
    run_cli(database, "refresh")


def report_cost(database: Path) -> None:
    with open_for_write(database) as connection:
        for table in ("ddr_score", "candidate", "score_cluster"):
            execute(connection, "DELETE FROM results.$table", table=quote_identifier(table))
    measurement = run_cli(database, "refresh")
    label = f"refresh of the ranking ({measurement.cpu_seconds:.0f} CPU s)"
    row = (label, measurement.seconds, measurement.peak_gb)
    print_table(
        ("Work", "Seconds", "Peak GB"), [row, *measure_latencies(database, "type 2 diabetes")]
    )


def report_precision(database: Path) -> None:
    positives = pd.read_csv(SHARED_DIRECTORY / "reference/sider_gold.csv")[["drug", "disease"]]
    scores = {
        name: fetch_product_scores(database, query)
        for name, query in (CANDIDATE_QUERIES | RANKINGS).items()
    }
    print_table(
        ("Ranking", "Diseases", "P@5", "P@20", "AUC"),
        (
            [name, *compute_metrics(frame, positives)]
            for name, frame in scores.items()
            if frame["score"].notna().any()  # prescription counts are optional
        ),
    )


def report_evaluation(database: Path) -> None:
    measurement = run_cli(database, "evaluate", "--set", HELD_OUT_SETTING)
    print(
        f"\nevaluate: {measurement.seconds:.0f} s, {measurement.cpu_seconds:.0f} CPU s, "
        f"{measurement.peak_gb:.1f} GB"
    )
    print(measurement.output)
    with open_read_only(database) as connection:
        print_table(("Left out", "Rank", "Drug", "Known"), fetch_rows(connection, HELD_OUT_QUERY))


def main(arguments: list[str]) -> None:
    parts = {"cost": report_cost, "precision": report_precision, "evaluation": report_evaluation}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--db", type=Path, help="start from a copy of this refreshed database")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as directory:
        database = Path(directory, "real.duckdb")
        shutil.copyfile(options.db, database) if options.db else build_database(database)
        for part in options.parts:
            parts[part](database)
