"""Time `load nhanes`, and the rank-sum tests against scipy over pandas."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from benchmarks.support.harness import SHARED_DIRECTORY, print_table, run_cli
from pyrepurpose.analysis.disease_signs.rank_sum import compute_rank_sum_test
from pyrepurpose.warehouse.connection import open_read_only
from pyrepurpose.warehouse.sql import Connection

KEYS = ["disease", "lab"]
RESULTS = "SELECT seqn, lab, value FROM nhanes.lab_result WHERE in_paper"
ANSWERS = "SELECT seqn, disease, is_case FROM nhanes.diagnosis WHERE in_paper"


def run_product(connection: Connection) -> pd.DataFrame:
    groups = connection.execute("FROM model.rank_sum").df()
    statistics = ("n_cases", "n_controls", "case_rank_sum", "tie_term")
    test = compute_rank_sum_test(*(groups[name].to_numpy(float) for name in statistics))
    return groups[KEYS].assign(u=test.u, p_value=test.p_value)


def run_scipy(results: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Test each pair from `results` and `answers`, which have one row per participant."""
    actual = []
    for disease, is_case in answers.items():
        cases, controls = results[is_case == 1], results[is_case == 0]
        for lab in results:
            groups = cases[lab].dropna(), controls[lab].dropna()
            u, p_value = mannwhitneyu(*groups)
            actual.append((disease, lab, min(u, len(groups[0]) * len(groups[1]) - u), p_value))
    return pd.DataFrame(actual, columns=[*KEYS, "u", "p_value"])


def time_function(function: Callable[[], pd.DataFrame]) -> tuple[tuple[float, float], pd.DataFrame]:
    """Return the wall and CPU seconds of the fastest of three calls, and the result."""
    times = []
    for _ in range(3):
        wall_start, cpu_start = time.perf_counter(), time.process_time()
        result = function()
        times.append((time.perf_counter() - wall_start, time.process_time() - cpu_start))
    return min(times), result.sort_values(KEYS)


def main(arguments: list[str]) -> None:
    argparse.ArgumentParser(description=__doc__).parse_args(arguments)
    with tempfile.TemporaryDirectory() as directory:
        database = Path(directory, "signs.duckdb")
        load = run_cli(database, "load", "nhanes", SHARED_DIRECTORY / "data/nhanes")
        with open_read_only(database) as connection:
            results = (
                connection.execute(RESULTS).df().pivot(index="seqn", columns="lab", values="value")
            )
            answers = connection.execute(ANSWERS).df().astype({"is_case": float})
            answers = answers.pivot(index="seqn", columns="disease", values="is_case")
            product_time, actual = time_function(partial(run_product, connection))
    scipy_time, expected = time_function(
        partial(run_scipy, results, answers.reindex(results.index))
    )
    np.testing.assert_array_equal(actual.u, expected.u)
    np.testing.assert_allclose(actual.p_value, expected.p_value, rtol=1e-6, atol=1e-300)
    print_table(
        ["Work", "Seconds", "CPU seconds", "Times as fast as scipy"],
        [
            ["`load nhanes`", load.seconds, load.cpu_seconds, ""],
            [f"{len(actual)} rank-sum tests", *product_time, scipy_time[0] / product_time[0]],
            ["The same, by scipy over pandas", *scipy_time, ""],
        ],
    )
