"""The latency of reading stored results."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.harness import run_cli, time_query


def measure_latencies(database: Path, disease: str) -> Iterator[tuple[object, ...]]:
    """Yield (work, seconds, peak GB) for cold commands and queries about `disease`."""
    top_measurement = run_cli(database, "top", disease, "--format", "json")
    drug = json.loads(top_measurement.output)[0]["drug"]
    for name, measurement in {
        "top": top_measurement,
        "top --drug": run_cli(database, "top", "--drug", drug),
        "explain": run_cli(database, "explain", drug, disease),
    }.items():
        yield name, measurement.seconds, measurement.peak_gb
    for column, key in (("disease", disease), ("drug", drug)):
        query = f"FROM results.candidate WHERE {column} = '{key}' ORDER BY score DESC LIMIT 20"
        yield f"query by {column}", time_query(database, query), ""
