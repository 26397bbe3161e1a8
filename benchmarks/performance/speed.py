"""Time every command and the analysts' queries at each size, and the peers in the same run."""

import argparse
import json
import re
import secrets
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from math import isclose
from pathlib import Path

from benchmarks.support.harness import (
    ROOT_DIRECTORY,
    ProcessMeasurement,
    print_table,
    run_cli,
    run_python,
    time_query,
)

# Patients and drugs. The paper's scale is about 12.5 million results, 4.5 million orders.
SIZES = {"demo": None, "paper": (92_000, 392), "tenfold": (920_000, 392), "drugs": (92_000, 2000)}
DISEASE = "type 2 diabetes"
CANDIDATE_QUERY = f"FROM results.candidate WHERE disease = '{DISEASE}' AND NOT known AND rank <= 20"
REFRESH = "refresh: 35 tests, both methods"


def time_commands(
    directory: Path, database: Path, size: str, seed: int
) -> Iterator[tuple[str, ProcessMeasurement]]:
    """Yield each command's name and measurement, on simulated inputs of `size`."""

    def run_command(*arguments: object) -> ProcessMeasurement:
        return run_cli(database, *arguments)

    if counts := SIZES[size]:
        run_python("-m", "benchmarks.support.inputs", directory, *counts, seed)
        yield "load nhanes", run_command("load", "nhanes", directory / "survey")
        yield "load ehr", run_command("load", "ehr", directory / "records")
        yield REFRESH, run_command("refresh")
        run_command("load", "similarity", directory / "disease_phenotype.csv", "--of", "diseases")
        drugs = directory / "drug_chemical.csv"
        yield "load similarity", run_command("load", "similarity", drugs, "--of", "drugs")
        yield "load indications", run_command("load", "indications", directory / "indications.csv")
        yield "refresh: the ranking alone", run_command("refresh")
        yield "evaluate", run_command("evaluate")
    else:
        yield "demo", run_command("demo")
    drug = json.loads(run_command("top", DISEASE, "--format", "json").output)[0]["drug"]
    yield "refresh: nothing to do", run_command("refresh")
    for command, *arguments in [
        ("--help",),
        ("status",),
        ("top", DISEASE),
        ("explain", drug, DISEASE),
        ("effects", drug),
        ("sql", CANDIDATE_QUERY),
        ("report", directory / "report.html"),
        ("publish", directory / "published.duckdb"),
    ]:
        yield command, run_command(command, *arguments)


def time_queries(database: Path) -> dict[str, float]:
    """Return the milliseconds of each query of docs/sql.md, on a new connection."""
    page = (ROOT_DIRECTORY / "docs/sql.md").read_text(encoding="utf-8")
    queries = {"Filtered candidates": CANDIDATE_QUERY}
    queries |= dict(re.findall(r"^### (.*?)\n.*?```sql\n(.*?)```", page, re.S | re.M))
    return {title: time_query(database, query) * 1000 for title, query in queries.items()}


def compare_with_peers(
    database: Path, refresh: ProcessMeasurement
) -> list[tuple[str, float, float, float]]:
    """Return rows of (work, seconds, the peer's seconds, speedup), after checking the estimates."""
    runs = {
        name: run_python("-m", "benchmarks.support.fits", name, database)
        for name in ("product", "pyfixest", "dense_lasso")
    }
    product_fit, pyfixest_fit, lasso_fit = (
        json.loads(measurement.output) for measurement in runs.values()
    )
    for actual, expected in zip(product_fit["estimates"], pyfixest_fit["estimates"], strict=True):
        if not all(
            isclose(a, b, rel_tol=1e-6, abs_tol=1e-7) for a, b in zip(actual, expected, strict=True)
        ):
            raise SystemExit("Our estimates differ from pyfixest's.")
    comparisons = {
        "Clustered fit of the same model, a test": (product_fit["clustered"], pyfixest_fit),
        "The same, with reading the records": (
            product_fit["clustered"] + product_fit["reading"],
            pyfixest_fit,
        ),
        "With our trend and pre-start terms, twice as many, a test": (
            product_fit["default"],
            pyfixest_fit,
        ),
        "Whole refresh against one test": (refresh.seconds, pyfixest_fit),
        "Cross-validated lasso, a test": (product_fit["lasso"], lasso_fit),
    }
    print(f"pyfixest peaked at {runs['pyfixest'].peak_gb:.1f} GB.")
    return [
        (name, seconds, peer["seconds"], peer["seconds"] / seconds)
        for name, (seconds, peer) in comparisons.items()
    ]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args(arguments)
    print(f"Seed {options.seed}.")
    measurements, milliseconds = {}, {}
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as directory:
            database = Path(directory, "speed.duckdb")
            measurements[size] = dict(time_commands(Path(directory), database, size, options.seed))
            with ProcessPoolExecutor(1) as pool:  # later commands would inherit our peak memory
                milliseconds[size] = pool.submit(time_queries, database).result()
            if size == "paper":
                header = ["Work", "Our seconds", "Peer's seconds", "Times faster"]
                print_table(header, compare_with_peers(database, measurements[size][REFRESH]))
    formatted = [
        {
            name: f"{measurement.seconds:.3g} ({measurement.peak_gb:.1f})"
            for name, measurement in by_command.items()
        }
        for by_command in measurements.values()
    ]
    for title, columns in [
        ("Seconds (peak GB)", formatted),
        ("Milliseconds", milliseconds.values()),
    ]:
        names = dict.fromkeys(name for column in reversed(list(columns)) for name in column)
        print_table(
            [title, *measurements],
            ([name, *(column.get(name, "") for column in columns)] for name in names),
        )
