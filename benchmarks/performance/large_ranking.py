"""Rank 5,000 drugs by 5,000 diseases from loaded similarities, then read the results."""

import argparse
import secrets
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.support.harness import print_table, run_cli
from benchmarks.support.latency import measure_latencies
from pyrepurpose.simulation.knowledge import write_knowledge
from pyrepurpose.warehouse.connection import open_read_only
from pyrepurpose.warehouse.sql import fetch_rows


def measure_ranking(
    directory: Path, size: int, source_count: int, seed: int
) -> Iterator[tuple[object, ...]]:
    database = directory / "large.duckdb"
    drugs, diseases = (
        [f"{prefix} {index}" for index in range(size)] for prefix in ("compound", "illness")
    )
    # A subprocess keeps the simulation's memory out of each command's peak.
    with ProcessPoolExecutor(1) as executor:
        options = {"source_count": source_count, "seed": seed}
        files = executor.submit(write_knowledge, directory, drugs, diseases, **options).result()
    loads = [run_cli(database, "load", "indications", files.indications)]
    for entity, paths in (
        ("drugs", files.drug_similarities),
        ("diseases", files.disease_similarities),
    ):
        for name, path in paths.items():
            loads.append(
                run_cli(database, "load", "similarity", path, "--of", entity, "--name", name)
            )
    yield "all loads", sum(load.seconds for load in loads), max(load.peak_gb for load in loads)
    refresh = run_cli(database, "refresh")
    yield f"refresh ({refresh.cpu_seconds:.0f} CPU s)", refresh.seconds, refresh.peak_gb
    with open_read_only(database) as connection:
        stages = fetch_rows(
            connection, "SELECT 'of it, ' || stage, seconds, '' FROM meta.stage_run"
        )
    yield from (stage for stage in stages if stage[1] > 1)
    yield from measure_latencies(database, diseases[size // 2])


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=5000, help="drugs, and diseases")
    parser.add_argument("--sources", type=int, choices=(1, 2, 3), default=3, help="on each side")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--directory", type=Path, help="keep the files here")
    options = parser.parse_args(arguments)
    print(f"Seed {options.seed}.")
    with tempfile.TemporaryDirectory() as temp_directory:
        directory = options.directory or Path(temp_directory)
        rows = measure_ranking(directory, options.size, options.sources, options.seed)
        print_table(("Work", "Seconds", "Peak GB"), rows)
